package io.davit.core.internal.catalog;

import io.davit.api.Volume;
import io.davit.api.host.Locks;
import io.davit.core.internal.calls.Copies;
import io.davit.core.internal.calls.PluginCall;
import io.davit.core.internal.node.CopyHolds;
import io.davit.core.internal.node.CopyHolds.Against;
import io.davit.core.internal.objects.VolumeObject;
import java.time.Duration;
import java.util.List;
import java.util.function.Consumer;

/**
 * Keeps new mounts and attachments from a volume's data. It is one of the {@link CopyHolds}, so it
 * stops every route of this home, and outlasts a kill. The mounts of copies pass.
 *
 * @param key tells this gate from every other
 */
record VolumeGate(CatalogVolumes volumes, String key) {
  /** Returns the gate with which a move guards one of its two volumes. */
  static VolumeGate ofMove(CatalogVolumes volumes, String volumeName) {
    return new VolumeGate(volumes, "move " + volumeName);
  }

  /**
   * Closes it. Whoever has got past is on record by the time that this returns.
   *
   * @param why ends the sentence "it takes no new users during", and says what to do
   */
  void close(Volume volume, String why) {
    String plugin = volumes.pluginId(volume);
    Locks locks = volumes.locks();
    locks.run(
        CatalogAttachments.lockName(plugin, volume),
        () ->
            locks.run(
                PluginCall.volumeLock(plugin, volume.handle()),
                () -> holds().shut(volume, key, why, Transfers.copyPrefix(volumes))));
  }

  /** Opens it, and stays to see whether anybody then gets the right to write. */
  void openWatched(Volume volume, String why) {
    holds().place(Against.UNSEEN_WRITING, Copies.idOf(volume), key, why);
    open();
  }

  boolean hasSeenNoWriter() {
    return holds().has(Against.UNSEEN_WRITING, key);
  }

  void open() {
    holds().release(Against.USING, key);
  }

  /** Opens it, and ends its watch. */
  void remove() {
    holds().release(key);
  }

  /**
   * Waits until the volume, whose gate is closed, has no user.
   *
   * @param waiting is told of the first user at each look, and may end the wait by throwing
   * @return the users that are left when the time is up
   */
  List<String> awaitUsers(VolumeObject stored, Duration timeout, Consumer<String> waiting) {
    VolumeUsers users =
        new VolumeUsers(
            volumes, new CatalogVolumeRecord(volumes, stored, false).prepared().volume());
    long began = System.nanoTime();
    while (true) {
      List<String> left = users.all();
      if (left.isEmpty() || Duration.ofNanos(System.nanoTime() - began).compareTo(timeout) > 0) {
        return left;
      }
      waiting.accept(left.get(0));
      MoveLock.pause();
    }
  }

  private CopyHolds holds() {
    return new CopyHolds(volumes.runtime().home());
  }
}
