package io.davit.core.internal.migration;

import com.fasterxml.jackson.databind.node.ObjectNode;
import java.util.List;
import java.util.Locale;
import java.util.Optional;

/**
 * What is to happen to one volume, or has.
 *
 * @param claim {@code NAMESPACE/NAME}, or empty text
 * @param policy the reclaim policy that it ends with
 * @param reasons why it is skipped, or failed
 * @param notes what else the operator should know, such as what will not work
 * @param replacement its migrated form, as one would keep it in a repository
 */
public record VolumePlan(
    String name,
    String claim,
    String className,
    String size,
    String policy,
    Status status,
    List<String> reasons,
    List<String> notes,
    Optional<ObjectNode> replacement) {

  /** Where a volume stands. */
  public enum Status {
    /** Nothing is in the way. */
    READY,
    /** An earlier run did not finish it. */
    INTERRUPTED,
    SKIPPED,
    FAILED,
    MIGRATED,
    ALREADY_MIGRATED,
    RESTORED,
    /** It has been deleted since it was saved. */
    DELETED;

    public boolean isPending() {
      return this == READY || this == INTERRUPTED;
    }

    @Override
    public String toString() {
      return name().toLowerCase(Locale.ROOT).replace('_', '-');
    }
  }

  VolumePlan ended(Status outcome, String... why) {
    return new VolumePlan(
        name, claim, className, size, policy, outcome, List.of(why), notes, replacement);
  }
}
