package io.davit.core.claims;

import io.davit.api.ObjectRef;
import io.davit.core.Davit;
import io.davit.core.Problem;
import io.davit.core.internal.audit.NodeDiagnostics;
import java.util.List;
import java.util.Map;
import java.util.Set;

/**
 * The checks of a home. None changes a claim, a volume or a mount. Davit implements this interface,
 * which may gain default methods.
 */
public interface Diagnostics {
  /**
   * Returns the checks of a home that has no catalog, such as that of a node's agent. Its {@link
   * #audit} and {@link #explain} are {@link io.davit.api.ErrorKind#UNSUPPORTED}.
   */
  static Diagnostics of(Davit runtime) {
    return new NodeDiagnostics(runtime);
  }

  /** Compares the catalog with what the back ends hold, which it asks. */
  AuditReport audit();

  /** Says where a claim stands, or fails with {@link io.davit.api.ErrorKind#NOT_FOUND}. */
  ClaimExplanation explain(ObjectRef claim);

  /**
   * Returns {@link io.davit.core.Davit#problems}, then the catalog's damage and unfinished work.
   */
  List<Problem> problems();

  /**
   * Returns this node's mounts, by target, with their usage only if they are to be measured. They
   * are checked side by side, each for at most 10 seconds.
   */
  List<MountInfo> mounts(boolean measure);

  /** Returns the ids of the plugins that a class, a volume or a mount of this home needs. */
  Set<String> pluginsInUse();

  /**
   * Returns the files of a bug report by name, with secrets masked.
   *
   * @param more the caller's own files, which are masked too
   */
  Map<String, String> bundle(Map<String, String> more);
}
