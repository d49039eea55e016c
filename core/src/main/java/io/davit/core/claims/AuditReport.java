package io.davit.core.claims;

import java.util.List;

/**
 * How the records of a catalog or a cluster compare with what the back ends hold. Davit implements
 * this interface, which may gain default methods.
 */
public interface AuditReport {
  /** Returns the findings, the gravest first. */
  List<Finding> findings();

  /** Returns how many recorded volumes their back ends have. */
  int confirmed();

  /** Returns how many recorded snapshots their back ends have. */
  int confirmedSnapshots();

  /**
   * Returns where the audit listed volumes to find unreferenced ones, such as {@code class fast},
   * sorted. A place that could not be listed is a finding instead.
   */
  List<String> searched();

  /** Returns whether no finding {@linkplain Finding.Verdict#isProblem is a problem}. */
  default boolean isClean() {
    return findings().stream().noneMatch(finding -> finding.verdict().isProblem());
  }
}
