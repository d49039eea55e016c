package io.davit.core.claims;

/** What becomes of an owned volume's data when its claim is deleted. */
public enum ReclaimPolicy {
  DELETE,
  RETAIN
}
