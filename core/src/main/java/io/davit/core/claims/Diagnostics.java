package io.davit.core.claims;

import io.davit.api.ObjectRef;
import io.davit.core.Problem;
import java.util.List;

/**
 * The checks of a home. None changes a claim, a volume or a mount. Davit implements this interface,
 * and may add methods.
 */
public interface Diagnostics {
  /** Compares the catalog with what the back ends hold, which it asks. */
  AuditReport audit();

  /** Says where a claim stands, or fails with {@link io.davit.api.ErrorKind#NOT_FOUND}. */
  ClaimExplanation explain(ObjectRef claim);

  /**
   * Returns {@link io.davit.core.Davit#problems}, then the catalog's damage and unfinished work.
   */
  List<Problem> problems();
}
