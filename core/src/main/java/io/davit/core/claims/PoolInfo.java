package io.davit.core.claims;

import io.davit.api.Pool;
import io.davit.api.StorageException;
import io.davit.core.Room;
import java.util.List;
import java.util.Map;
import java.util.Optional;

/**
 * A pool in which classes put their data, or a class whose pools are not known. It has exactly one
 * of {@link #pool} and {@link #failure}. Davit implements this interface, which may gain default
 * methods.
 */
public interface PoolInfo {
  /** Returns the plugin's id or, if there is no such plugin, the class's provisioner. */
  String plugin();

  /** Returns the cluster's node that was asked, for a plugin whose pools are on each node. */
  Optional<String> node();

  /** Returns the names of the classes, in order. */
  List<String> classes();

  Optional<Pool> pool();

  /** Returns what each class can still get from the pool, by its name; empty with no pool. */
  Map<String, Room> rooms();

  /**
   * Returns why the class's pools are not known. The kind is {@link
   * io.davit.api.ErrorKind#UNSUPPORTED} if its back end can never tell.
   */
  Optional<StorageException> failure();
}
