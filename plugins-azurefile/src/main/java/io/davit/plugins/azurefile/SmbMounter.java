package io.davit.plugins.azurefile;

import io.davit.api.ErrorKind;
import io.davit.api.Mounter;
import io.davit.api.ObjectRef;
import io.davit.api.Parameters;
import io.davit.api.StageRequest;
import io.davit.api.Staged;
import io.davit.api.StorageException;
import io.davit.api.Volume;
import io.davit.api.host.MountCall;
import io.davit.api.host.MountFailedException;
import io.davit.api.host.Mounts;
import io.davit.api.host.Secrets;
import io.davit.plugins.azurefile.model.ResourceGroup;
import jakarta.inject.Inject;
import java.util.List;
import java.util.Optional;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/** Mounts shares with the kernel's SMB client. */
final class SmbMounter implements Mounter {
  /** mount.cifs takes any option that starts with {@code pass} or {@code cred} for a login. */
  private static final Pattern LOGIN_OPTION = Pattern.compile("(?is)pass.*|cred.*|user(name)?=.*");

  /** mount.cifs exits with 32 whatever went wrong, and prints the system's error number. */
  private static final Pattern ERROR_NUMBER = Pattern.compile("mount error\\((\\d+)\\)");

  private final Mounts mounts;
  private final Secrets secrets;
  private final CredentialSource credentials;
  private final Connections connections;

  @Inject
  SmbMounter(
      Mounts mounts, Secrets secrets, CredentialSource credentials, Connections connections) {
    this.mounts = mounts;
    this.secrets = secrets;
    this.credentials = credentials;
    this.connections = connections;
  }

  @Override
  public void validate(Volume volume) {
    new ShareVolume(volume).path();
    refuseLogins(volume.mountOptions());
  }

  /** An in-tree volume's account is in its Secret, so only its share is known. */
  @Override
  public Optional<String> location(Volume volume) {
    ShareVolume share = new ShareVolume(volume);
    Parameters recorded = share.recorded();
    return Optional.of(
        recorded
            .find(ClassParameters.SERVER)
            .or(() -> recorded.find(ClassParameters.ACCOUNT))
            .map(server -> "//" + server + "/" + share.path())
            .orElse("share " + share.path()));
  }

  @Override
  public Staged stage(StageRequest request) {
    ShareVolume volume = new ShareVolume(request.volume());
    refuseLogins(request.mountOptions());
    Optional<ObjectRef> implied =
        hasSecret(request)
            ? Optional.empty()
            : MicrosoftVolume.of(request.volume()).flatMap(MicrosoftVolume::impliedSecret);
    AccountKey key =
        implied.map(ref -> new AccountKey(secrets.get(ref))).orElseGet(() -> key(request, volume));
    Parameters recorded = volume.recorded();
    String account = recorded.find(ClassParameters.ACCOUNT).orElseGet(key::account);
    String server = recorded.find(ClassParameters.SERVER).orElseGet(() -> host(account, recorded));
    Optional<ObjectRef> secretRef = implied.or(request::secretOrigin);
    MountCall call =
        withOptions(
                MountCall.of("cifs", "//" + server + "/" + volume.path(), request.stagingPath()),
                request)
            .withOptions("username=" + account)
            .withEnvironment("PASSWD", key.keyFor(account));
    try {
      mounts.mount(call);
    } catch (MountFailedException e) {
      throw explain(e, call, secretRef.map(ref -> "Secret " + ref).orElse("the Secret"));
    }
    return Staged.mounted();
  }

  /**
   * Returns the account key to mount with. A CSI client may hand every call the same Secret, with a
   * cloud configuration; the key is then read from Azure with that. The node's own identity is
   * never used.
   */
  private AccountKey key(StageRequest request, ShareVolume volume) {
    if (!hasSecret(request)) {
      throw ErrorKind.INVALID.error(
          "volume %s names no Secret with %s and %s to mount with",
          request.volume().name(), AccountKey.NAME, AccountKey.KEY);
    }
    return credentials.use(
        request,
        found -> {
          if (!(found instanceof CloudConfig config)) {
            return (AccountKey) found;
          }
          ResourceGroup group = config.group(volume.recorded());
          String account = volume.account();
          return AccountKey.of(account, connections.accounts(group, request).key(account));
        });
  }

  private static boolean hasSecret(StageRequest request) {
    return request.secret().filter(data -> !data.entries().isEmpty()).isPresent();
  }

  private String host(String account, Parameters recorded) {
    return AzureNames.fileHost(
        account, recorded.find(ClassParameters.SUFFIX).orElseGet(credentials::storageSuffix));
  }

  private static MountCall withOptions(MountCall bare, StageRequest request) {
    MountCall call =
        bare.withOptions(request.mountOptions())
            .withDefaultOptions("file_mode=0777", "dir_mode=0777", "mfsymlinks");
    if (!call.hasOption("acregmax") && !call.hasOption("acdirmax")) {
      call = call.withDefaultOptions("actimeo=30");
    }
    if (!call.hasOption("sharesock")) {
      // Give each volume its own connection. Sharing one, they would stall together and keep using
      // an old key's session.
      call = call.withDefaultOptions("nosharesock");
    }
    if (request.fsGroup().isPresent()) {
      call = call.withDefaultOptions("gid=" + request.fsGroup().getAsInt());
    }
    return request.readOnly() ? call.withOptions("ro") : call;
  }

  private static void refuseLogins(List<String> options) {
    for (String option : options) {
      if (LOGIN_OPTION.matcher(option).matches()) {
        throw ErrorKind.INVALID.error(
            "mount option %s is not allowed: the account and its key come from the volume's Secret",
            option.split("=", 2)[0]);
      }
    }
  }

  private static StorageException explain(MountFailedException e, MountCall call, String secret) {
    Matcher error = ERROR_NUMBER.matcher(e.output());
    String unresolved = e.output().contains("could not resolve address") ? "113" : "";
    StorageException reason =
        switch (error.find() ? error.group(1) : unresolved) {
          case "13" ->
              ErrorKind.DENIED.error(
                  "the server refused the login. Check that %s holds a current key, that the account"
                      + " has allowSharedKeyAccess on, and that its firewall and its SMB versions and ciphers let this node in",
                  secret);
          case "2" -> ErrorKind.NOT_FOUND.error("there is no such share or folder");
          case "95" ->
              ErrorKind.UNSUPPORTED.error(
                  "the account does not allow this version of SMB: remove the mount option vers, or set it to one that the account allows");
          case "101", "110", "111", "112", "113", "115" ->
              ErrorKind.UNAVAILABLE.error(
                  "the server cannot be reached. Check its name, and that TCP port 445 is open");
          default -> e;
        };
    return reason instanceof MountFailedException
        ? reason
        : reason.in("cannot mount " + call.source()).withDetail(e.output());
  }
}
