package io.davit.core.internal.local;

import static io.davit.core.internal.local.LocalPaths.PATH;
import static java.nio.charset.StandardCharsets.UTF_8;

import io.davit.api.ErrorKind;
import io.davit.api.Names;
import io.davit.api.Parameters;
import io.davit.api.StorageException;
import io.davit.api.Volume;
import io.davit.api.host.Host;
import io.davit.api.host.HostFiles;
import io.davit.core.internal.local.LocalVolume.Role;
import jakarta.inject.Inject;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Optional;

/** Leads from a class or a handle to its folder, and fails if that is forbidden or out of sight. */
record LocalStores(Host host, HostFiles files, LocalDisk homeDisk, LocalPaths paths) {
  @Inject
  LocalStores {}

  /** Returns where this installation puts what is new on a path or, without one, in the home. */
  LocalStore on(Optional<Path> path) {
    if (path.isEmpty()) {
      return LocalStore.inHome(homeDisk.requireMounted());
    }
    paths.requireUsable(path.get());
    String id = host.installationId() + "-" + Names.digest(path.get().toString(), 12);
    LocalStore store = LocalStore.below(path.get(), id);
    paths.requireConfined(store.folder());
    // A new volume would make the folder anew, and the old ones would then pass for deleted.
    if (Files.exists(noteOf(store))) {
      requireFolder(store);
    }
    return store;
  }

  LocalVolume named(Parameters parameters, String name) {
    return named(parameters.find(PATH), Role.VOLUME, name);
  }

  LocalVolume named(Optional<Path> path, Role role, String name) {
    return confined(LocalVolume.named(files, on(path), role, name));
  }

  /** Returns this installation's. A disk that was once mounted elsewhere has several stores. */
  List<LocalVolume> all(Parameters parameters, Role role) {
    LocalStore store = on(parameters.find(PATH));
    return store.path().map(this::below).orElse(List.of(store)).stream()
        .filter(each -> each.isOf(host.installationId()))
        .flatMap(each -> LocalVolume.all(files, each, role).stream())
        .toList();
  }

  /** Returns the stores of every installation. */
  List<LocalStore> below(Path path) {
    return files.list(path).stream()
        .map(folder -> String.valueOf(folder.getFileName()))
        .filter(name -> name.matches(LocalStore.FOLDER_PREFIX + LocalStore.ID))
        .map(name -> LocalStore.below(path, name.substring(LocalStore.FOLDER_PREFIX.length())))
        .toList();
  }

  LocalVolume volume(Volume volume) {
    return inSight(described(volume));
  }

  /** Returns where a volume's description says that it is, and looks at no disk. */
  LocalVolume described(Volume volume) {
    return describe(Role.VOLUME, volume.handle(), volume)
        .orElseThrow(
            () ->
                ErrorKind.NOT_FOUND.error(
                    "\"%s\" is not the handle of a local volume", volume.handle()));
  }

  /** Returns empty if the text is not a snapshot's handle. */
  Optional<LocalVolume> snapshot(String handle, Volume source) {
    return describe(Role.SNAPSHOT, handle, source).map(this::inSight);
  }

  /** Returns empty if the text is not the handle of a snapshot that the class can reach. */
  Optional<LocalVolume> snapshot(String handle, Parameters parameters) {
    Optional<String> id = Role.SNAPSHOT.storeIdIn(handle);
    Optional<LocalStore> store =
        id.isEmpty()
            ? Optional.of(on(Optional.empty()))
            : on(parameters.find(PATH)).path().map(path -> LocalStore.below(path, id.get()));
    return store
        .flatMap(found -> LocalVolume.find(files, found, Role.SNAPSHOT, handle))
        .map(this::confined);
  }

  boolean isInSight(Parameters parameters) {
    try {
      on(parameters.find(PATH));
      return true;
    } catch (StorageException e) {
      return false;
    }
  }

  /** Call it once a volume has been seen. */
  void seen(LocalStore store) {
    if (store.path().isEmpty()) {
      homeDisk.remember();
    } else if (!Files.exists(noteOf(store))) {
      host.writeFile(noteOf(store), store.folder().toString().getBytes(UTF_8));
    }
  }

  /** Returns the file in the home which says that a store on a path has held a volume. */
  private Path noteOf(LocalStore store) {
    return host.directory().resolve("stores").resolve(Names.digest(store.folder().toString(), 12));
  }

  private Optional<LocalVolume> describe(Role role, String handle, Volume record) {
    LocalStore store =
        role.storeIdIn(handle)
            .map(id -> LocalStore.below(pathOf(record), id))
            .orElseGet(() -> LocalStore.inHome(LocalVolume.parent(host)));
    return LocalVolume.find(files, store, role, handle);
  }

  private static Path pathOf(Volume volume) {
    String text = volume.requiredAttribute(PATH.name());
    try {
      return LocalPaths.parse(text);
    } catch (StorageException e) {
      throw e.in("attribute " + PATH.name());
    }
  }

  private LocalVolume inSight(LocalVolume volume) {
    LocalStore store = volume.store();
    store.path().ifPresentOrElse(paths::requireUsable, homeDisk::requireMounted);
    requireFolder(store);
    return confined(volume);
  }

  /** A store outlasts its volumes, so without it this is not the disk that they were made on. */
  private void requireFolder(LocalStore store) {
    if (store.path().isPresent() && Files.notExists(store.folder())) {
      throw ErrorKind.UNAVAILABLE.error(
          "there is no %s on %s, so another disk may be mounted there: if the data is gone for good, create that folder",
          store.folder(), host.nodeName());
    }
  }

  private LocalVolume confined(LocalVolume volume) {
    if (volume.store().path().isPresent()) {
      List.of(volume.directory(), volume.image(), volume.partial()).forEach(paths::requireConfined);
    }
    return volume;
  }
}
