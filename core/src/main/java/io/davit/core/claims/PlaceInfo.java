package io.davit.core.claims;

/**
 * A back end that a class or a volume once pointed at, and that audits still search. Davit
 * implements this interface, which may gain default methods.
 */
public interface PlaceInfo {
  String name();

  String provisioner();

  /** Returns whether a volume was forgotten there, so that its data may remain. */
  boolean holdsData();
}
