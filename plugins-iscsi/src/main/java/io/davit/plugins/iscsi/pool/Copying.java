package io.davit.plugins.iscsi.pool;

import io.davit.api.CloneRequest;
import io.davit.api.Cloner;
import io.davit.api.CopySource;
import io.davit.api.ProvisionRequest;
import io.davit.api.ProvisionResult;
import io.davit.api.RestoreRequest;
import io.davit.api.Restorer;
import jakarta.inject.Inject;
import java.util.function.Supplier;

/** Makes volumes from snapshots and from other volumes, in any pool of the source's host. */
public final class Copying implements Restorer, Cloner {
  private final TargetHosts hosts;
  private final Provisioning provisioning;

  @Inject
  Copying(TargetHosts hosts, Provisioning provisioning) {
    this.hosts = hosts;
    this.provisioning = provisioning;
  }

  @Override
  public ProvisionResult restore(RestoreRequest request) {
    return provisioning.newVolume(request).createFrom(hosts.get(request.source()));
  }

  @Override
  public void abandonRestore(RestoreRequest request) {
    drop(request, () -> hosts.get(request.source()));
  }

  @Override
  public ProvisionResult cloneVolume(CloneRequest request) {
    return provisioning.newVolume(request).createFrom(sourceOf(request));
  }

  @Override
  public void abandonClone(CloneRequest request) {
    drop(request, () -> sourceOf(request));
  }

  private Original sourceOf(CloneRequest request) {
    CopySource source = request.source();
    return new OriginalVolume(hosts.getExactly(source, "cloned"), source);
  }

  /** A source that was refused would be refused again, so it is read only if a copy has begun. */
  private void drop(ProvisionRequest request, Supplier<Original> source) {
    if (request.recall(CopyJob.BEGUN).isPresent()) {
      CopyJob job = provisioning.newVolume(request).copyOf(source.get());
      Pool.retrying(
          request,
          () -> {
            job.drop();
            return job;
          });
    }
  }
}
