package io.davit.core.claims;

import java.util.Map;

/** A StorageClass. */
public interface ClassInfo extends ObjectInfo {
  String provisioner();

  /** Returns its parameters, with inline keys masked. */
  Map<String, String> parameters();

  /** Returns the policy that it gives new volumes. */
  ReclaimPolicy reclaimPolicy();

  boolean allowsExpansion();

  /** Returns whether it is marked as the default class. Of several, claims take the newest. */
  boolean isDefault();
}
