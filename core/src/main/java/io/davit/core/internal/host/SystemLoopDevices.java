package io.davit.core.internal.host;

import io.davit.api.ErrorKind;
import io.davit.api.ObjectRef;
import io.davit.api.Request;
import io.davit.api.SecretData;
import io.davit.api.host.Commands;
import io.davit.api.host.LoopDevices;
import io.davit.core.internal.support.PrivateFiles;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.List;
import java.util.Optional;

/** Offers plugins {@link Losetup}, as steps that can be repeated. */
record SystemLoopDevices(Commands commands, CurrentCall calls) implements LoopDevices {
  @Override
  public Path attach(Path file) {
    List<Path> attached = devicesOn(file);
    if (attached.isEmpty()) {
      return Losetup.attach(commands, file.toAbsolutePath());
    }
    // A device that is waiting to be detached could pass to another file at any moment.
    Path device =
        usableOn(file).stream()
            .findFirst()
            .orElseThrow(
                () ->
                    ErrorKind.IN_USE.error(
                        "%s is in use through %s: end what holds that device",
                        file, attached.get(0)));
    // One left by a crash may be older than the file's last growth.
    refreshSize(device);
    return device;
  }

  @Override
  public List<Path> devicesOn(Path file) {
    return Files.exists(file) ? Losetup.on(commands, file.toAbsolutePath()) : List.of();
  }

  @Override
  public void refreshSize(Path device) {
    commands.check("losetup", "--set-capacity", device.toAbsolutePath().toString());
  }

  @Override
  public void detachAll(Path file) {
    if (Files.exists(file)) {
      usableOn(file).forEach(this::detach);
    }
  }

  @Override
  public void detachIfOn(Path device, Path fileOrDirectory) {
    // An empty path, as from a missing attribute, would match every file.
    if (!fileOrDirectory.isAbsolute()) {
      throw ErrorKind.INVALID.error(
          "cannot detach %s from \"%s\": the path is not absolute", device, fileOrDirectory);
    }
    Path absolute = device.toAbsolutePath();
    String prefix = PrivateFiles.withoutLinks(fileOrDirectory) + "/";
    // Compared as text, since what losetup prints need not be a valid path.
    if (Losetup.backingFile(commands, absolute)
        .map(name -> name.replaceFirst(" \\(deleted\\)$", ""))
        .filter(name -> (name + "/").startsWith(prefix))
        .isPresent()) {
      detach(absolute);
    }
  }

  private List<Path> usableOn(Path file) {
    return Losetup.lastingOn(commands, file.toAbsolutePath(), false);
  }

  private void detach(Path device) {
    Losetup.detach(commands, new ScopeRequest(calls.get()), device);
  }

  /** The current call as a request, which a {@link io.davit.api.Backoff} needs for its deadline. */
  private record ScopeRequest(CallScope scope) implements Request {
    @Override
    public Optional<SecretData> secret() {
      return Optional.empty();
    }

    @Override
    public Optional<ObjectRef> secretOrigin() {
      return Optional.empty();
    }

    @Override
    public Duration remaining() {
      return scope.remaining();
    }

    @Override
    public void pause(Duration duration) {
      scope.pause(duration);
    }

    @Override
    public void notice(String message) {
      scope.notice(message);
    }
  }
}
