package io.davit.plugins.glusterfs;

import io.davit.api.ErrorKind;
import io.davit.api.Mounter;
import io.davit.api.Names;
import io.davit.api.ObjectRef;
import io.davit.api.StageRequest;
import io.davit.api.Staged;
import io.davit.api.StorageException;
import io.davit.api.UnstageRequest;
import io.davit.api.Volume;
import io.davit.api.host.Addresses;
import io.davit.api.host.Host;
import io.davit.api.host.MountCall;
import io.davit.api.host.MountFailedException;
import io.davit.api.host.Mounts;
import jakarta.inject.Inject;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.Optional;
import java.util.regex.Pattern;

/** Mounts volumes with Gluster's FUSE client. */
record GlusterMounter(Host host, Mounts mounts, Addresses addresses) implements Mounter {
  private static final String AUTO_UNMOUNT = "auto_unmount";
  private static final String BACKUPS = "backup-volfile-servers=";
  private static final String LOG_FILE = "log-file=";

  /** The mount helper is a shell script, which would split or expand text at these. */
  private static final Pattern SPLITS = Pattern.compile("[\\s*?\\\\]");

  @Inject
  GlusterMounter {}

  @Override
  public void validate(Volume volume) {
    GlusterPath.of(volume);
    Optional<String> servers = volume.attribute(Servers.ATTRIBUTE);
    if (servers.isPresent()) {
      Servers.parse(servers.get());
    } else if (volume.attribute(Servers.ENDPOINTS).isPresent()) {
      ObjectRef.parse(volume.requiredAttribute(Servers.ENDPOINTS));
    } else {
      throw ErrorKind.INVALID.error(
          "volume %s needs the attribute \"servers\" or \"endpoints\"", volume.name());
    }
    checkOptions(volume.mountOptions());
  }

  @Override
  public Optional<String> location(Volume volume) {
    return volume
        .attribute(Servers.ATTRIBUTE)
        .or(() -> volume.attribute(Servers.ENDPOINTS).map("Endpoints "::concat))
        .map(servers -> servers + ":" + GlusterPath.of(volume));
  }

  @Override
  public Staged stage(StageRequest request) {
    List<String> all = Servers.of(request.volume(), addresses);
    List<String> servers = new ArrayList<>(Servers.mountable(all));
    all.stream()
        .filter(server -> !servers.contains(server))
        .forEach(
            server ->
                request.notice(
                    server + " is left out: the name is too long for Gluster's mount helper"));
    Collections.shuffle(servers);
    try {
      mountFrom(servers, request);
    } catch (StorageException e) {
      if (!needsCommas(servers, request) || e.kind() == ErrorKind.OUTCOME_UNKNOWN) {
        throw e;
      }
      // Clients before 8 cannot read that list, and mount from one IPv6 server only.
      try {
        mountFrom(servers.subList(0, 1), request);
      } catch (StorageException alone) {
        throw alone.kind() == ErrorKind.OUTCOME_UNKNOWN ? alone : e;
      }
    }
    return Staged.mounted();
  }

  /**
   * Before 10 the helper splits {@code backup-volfile-servers} at every colon, even in brackets. So
   * IPv6 servers go into the source instead, with commas, unless the user names the backups.
   */
  private static boolean needsCommas(List<String> servers, StageRequest request) {
    return servers.size() > 1
        && servers.stream().anyMatch(server -> server.contains(":"))
        && request.mountOptions().stream().noneMatch(option -> option.startsWith(BACKUPS));
  }

  private void mountFrom(List<String> servers, StageRequest request) {
    MountCall call = call(request, servers);
    MountLog log =
        MountLog.from(
            call.options().stream()
                .filter(option -> option.startsWith(LOG_FILE))
                .map(option -> Path.of(option.substring(LOG_FILE.length())))
                .reduce((first, second) -> second));
    try {
      mountWithFallback(call);
    } catch (MountFailedException e) {
      throw log.explain(e, GlusterPath.of(request.volume()), servers);
    }
  }

  @Override
  public void unstage(UnstageRequest request) {
    try {
      if (request.volume().isPresent()) {
        Files.deleteIfExists(logFile(request.volume().get()));
      }
    } catch (IOException e) {
      request.notice("the mount's log could not be removed: " + e);
    }
  }

  private MountCall call(StageRequest request, List<String> servers) {
    checkOptions(request.mountOptions());
    if (SPLITS.matcher(request.stagingPath().toString()).find()) {
      throw ErrorKind.UNSUPPORTED.error(
          "Gluster's mount helper cannot take the path \"%s\": use a home without blanks, '*' or '?'",
          request.stagingPath());
    }
    boolean commas = needsCommas(servers, request);
    String source =
        (commas ? String.join(",", servers) : servers.get(0))
            + ":"
            + GlusterPath.of(request.volume());
    MountCall call =
        MountCall.of("glusterfs", source, request.stagingPath())
            .withOptions(request.mountOptions())
            .withDefaultOptions("log-level=ERROR");
    if (request.readOnly()) {
      call = call.withOptions("ro");
    }
    if (servers.size() > 1 && !commas) {
      call =
          call.withDefaultOptions(BACKUPS + String.join(":", servers.subList(1, servers.size())));
    }
    Path log = logFile(request.volume());
    if (!call.hasOption("log-file") && !log.toString().matches(".*[\\s,\"].*") && empty(log)) {
      call = call.withOptions(LOG_FILE + log);
    }
    return call;
  }

  /**
   * Creates an empty log, and returns whether it could. If not, the client logs to its default
   * place.
   */
  private boolean empty(Path log) {
    try {
      Files.createDirectories(logs());
      Files.write(log, new byte[0]);
      return true;
    } catch (IOException e) {
      return false;
    }
  }

  /** Clients before 3.11 lack {@code auto_unmount}. */
  private void mountWithFallback(MountCall call) {
    try {
      mounts.mount(call.withDefaultOptions(AUTO_UNMOUNT));
    } catch (MountFailedException e) {
      boolean refused =
          e.output().contains("Invalid option " + AUTO_UNMOUNT)
              || e.output().contains("Invalid argument");
      if (!refused || call.hasOption(AUTO_UNMOUNT)) {
        throw e;
      }
      mounts.mount(call);
    }
  }

  private Path logFile(Volume volume) {
    return logs().resolve(Names.safe(volume.handle(), 128) + ".log");
  }

  private Path logs() {
    return host.directory().resolve("logs");
  }

  private static void checkOptions(List<String> options) {
    for (String option : options) {
      if (option.chars().anyMatch(Character::isWhitespace)) {
        throw ErrorKind.INVALID.error(
            "mount option \"%s\" holds a blank, so Gluster would read it as two", option);
      }
    }
  }
}
