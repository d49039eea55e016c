package io.davit.core.internal.lifecycle;

import io.davit.api.Volume;
import io.davit.core.Intent;
import io.davit.core.VolumeSpec;
import io.davit.core.Volumes;

/** A new volume: empty, restored or cloned. */
public record VolumeCreation(Volumes runtime, VolumeSpec spec) implements Creation<Volume> {
  @Override
  public Volume create(Intent intent) {
    return runtime.provision(spec, intent);
  }

  @Override
  public void abandon(Intent intent) {
    runtime.abandon(spec, intent);
  }
}
