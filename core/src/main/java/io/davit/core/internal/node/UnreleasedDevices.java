package io.davit.core.internal.node;

import io.davit.api.ErrorKind;
import io.davit.api.Names;
import io.davit.api.StorageException;
import io.davit.core.internal.host.BlockDevice;
import io.davit.core.internal.host.HostServices;
import io.davit.core.internal.support.JsonFiles;
import io.davit.core.internal.support.PrivateFiles;
import java.nio.file.Path;
import java.util.Optional;

/**
 * The devices of volumes whose record is lost, from their unmount until their release. In between,
 * the mount table no longer tells a retry which device to release.
 */
record UnreleasedDevices(HostServices host) {
  void add(Path stagingPath, Path device) {
    Optional<String> identity = new BlockDevice(host, device).identity();
    if (identity.isPresent()) {
      try {
        JsonFiles.write(
            file(stagingPath),
            JsonFiles.create().put("device", device.toString()).put("identity", identity.get()));
      } catch (StorageException e) {
        // A full disk must not keep a volume mounted.
        if (e.kind() != ErrorKind.NO_ROOM) {
          throw e;
        }
      }
    }
  }

  /** Returns the device, unless its name has passed to another disk. */
  Optional<Path> find(Path stagingPath) {
    return JsonFiles.read(file(stagingPath))
        .flatMap(
            json ->
                Optional.of(Path.of(json.path("device").asText()))
                    .filter(
                        device ->
                            new BlockDevice(host, device)
                                .identity()
                                .equals(Optional.of(json.path("identity").asText()))));
  }

  void remove(Path stagingPath) {
    PrivateFiles.delete(file(stagingPath));
  }

  private Path file(Path stagingPath) {
    return host.home()
        .resolve("targets")
        .resolve(Names.digest(stagingPath.toString(), 32) + ".device");
  }
}
