package io.davit.core.internal.local;

import static java.nio.charset.StandardCharsets.UTF_8;

import io.davit.api.ErrorKind;
import io.davit.api.Names;
import io.davit.api.StorageException;
import io.davit.api.Volume;
import io.davit.api.host.Host;
import io.davit.api.host.HostFiles;
import io.davit.api.host.Locks;
import io.davit.core.internal.local.LocalVolume.Role;
import jakarta.inject.Inject;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Optional;
import java.util.UUID;
import org.slf4j.LoggerFactory;

/**
 * Tells a volume that was deleted from one that this machine never had. A machine that is installed
 * again has the same name and folders, so each volume records an identity made from its store and a
 * random word in the home. A home answers for its own identities, and for those that it has
 * adopted.
 */
record StoreIdentities(Host host, HostFiles files, Locks locks, LocalDisk homeDisk) {
  /** No attribute, since a hand-written volume may share a mount only if those are equal. */
  static final String ANNOTATION = LocalPlugin.DRIVER + "/store";

  /** Stands for the identity of the volumes that release 0.1.0 made, which record none. */
  private static final String ORIGINAL = "original";

  @Inject
  StoreIdentities {}

  /** Gives the home its word. Call it before a volume is made. */
  void establish() {
    if (word().isEmpty()) {
      locks.run(
          "the identity of the local volumes",
          () -> {
            if (word().isEmpty()) {
              if (hasOriginalStore()) {
                files.createDirectories(markOf(ORIGINAL));
              }
              host.writeFile(wordFile(), (UUID.randomUUID() + "\n").getBytes(UTF_8));
            }
          });
    }
  }

  /** Returns what a store's new volumes record; empty until this home has made one. */
  Optional<String> of(LocalStore store) {
    return word().map(word -> Names.digest(word + store.id().orElse(""), 12));
  }

  /** Call it before deleting what is here, so that the delete can be repeated. */
  void adopt(LocalStore store, Volume record) {
    String identity = identityIn(record, store);
    if (!of(store).equals(Optional.of(identity))) {
      try {
        files.createDirectories(markOf(identity));
      } catch (StorageException e) {
        // A full disk must not keep a volume from being deleted.
        LoggerFactory.getLogger(StoreIdentities.class).debug("not adopted: {}", e.getMessage());
      }
    }
  }

  /** Fails unless this home would have a volume, or a snapshot of it, if it still existed. */
  void requireKnown(LocalVolume absent, Volume record) {
    String identity = identityIn(record, absent.store());
    boolean known =
        of(absent.store()).equals(Optional.of(identity))
            || Files.exists(markOf(identity))
            || (identity.equals(ORIGINAL) && word().isEmpty() && hasOriginalStore());
    if (!known) {
      throw ErrorKind.UNAVAILABLE.error(
          "there is no %s on %s, and this home did not make it, so it may be on a disk from before the machine was reinstalled: if that is gone for good, create the folder %s",
          absent.folder(), host.nodeName(), markOf(identity));
    }
  }

  /** An empty disk of its own may as well be a new one. */
  private boolean hasOriginalStore() {
    LocalStore store = LocalStore.inHome(LocalVolume.parent(host));
    return Files.isDirectory(store.folder())
        && (!homeDisk.isSeparate() || !LocalVolume.all(files, store, Role.VOLUME).isEmpty());
  }

  private static String identityIn(Volume record, LocalStore store) {
    return Optional.ofNullable(record.annotations().get(ANNOTATION))
        .filter(text -> text.matches("[0-9a-f]{12}"))
        .or(store::id)
        .orElse(ORIGINAL);
  }

  private Optional<String> word() {
    return files.read(wordFile()).map(content -> new String(content, UTF_8).strip());
  }

  private Path wordFile() {
    return host.directory().resolve("identity");
  }

  private Path markOf(String identity) {
    return host.directory().resolve("adopted").resolve(identity);
  }
}
