package io.davit.lab.support;

import io.davit.standin.azure.AzureStandIn;
import io.davit.standin.azure.SmbServer;
import java.nio.file.Path;
import java.util.List;
import java.util.Optional;
import java.util.stream.Stream;

/** Backs the Azure stand-in's shares with {@code lab/servers/smb.sh}. */
public final class Samba implements SmbServer {
  private static final String SCRIPT = Archive.ROOT.resolve("lab/servers/smb.sh").toString();

  private Samba() {}

  /** Starts a stand-in that the guest can reach. This JVM must be in the storage network. */
  public static AzureStandIn startAzure() {
    return AzureStandIn.start("10.78.0.1", new Samba());
  }

  /** Runs a program on the server, in the folder that holds {@code ACCOUNT/SHARE}. */
  public static Shell.Result exec(String... program) {
    return Shell.run(Stream.concat(Stream.of(SCRIPT, "exec"), Stream.of(program)).toList(), "");
  }

  @Override
  public void putAccount(String account, String key) {
    Shell.run(List.of(SCRIPT, "account", account), key).ok();
  }

  @Override
  public void putShare(String account, String share, int quotaGib) {
    Shell.run(SCRIPT, "share", account, share, String.valueOf(quotaGib)).ok();
  }

  @Override
  public Optional<Path> folder(String account, String share) {
    return Optional.of(Path.of(Shell.run(SCRIPT, "folder", account, share).ok().strip()));
  }

  @Override
  public void removeShare(String account, String share) {
    Shell.run(SCRIPT, "remove", account, share).ok();
  }
}
