package io.davit.core.internal.objects;

import io.davit.core.claims.ClassInfo;
import io.davit.core.claims.ReclaimPolicy;
import java.util.Map;

/** Shows a class to a host. Its inline keys must have been masked. */
public final class ClassView extends ObjectView implements ClassInfo {
  private final ClassObject storageClass;

  public ClassView(ClassObject storageClass) {
    super(storageClass.json());
    this.storageClass = storageClass;
  }

  @Override
  public String provisioner() {
    return storageClass.provisioner();
  }

  @Override
  public Map<String, String> parameters() {
    return storageClass.parameters();
  }

  @Override
  public ReclaimPolicy reclaimPolicy() {
    return constant(ReclaimPolicy.class, storageClass.reclaimPolicy());
  }

  @Override
  public boolean allowsExpansion() {
    return storageClass.allowsExpansion();
  }

  @Override
  public boolean isDefault() {
    return storageClass.isDefault();
  }
}
