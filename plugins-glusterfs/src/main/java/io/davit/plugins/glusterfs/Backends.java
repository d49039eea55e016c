package io.davit.plugins.glusterfs;

import io.davit.api.ExpandRequest;
import io.davit.api.Expansion;
import io.davit.api.GroupIdRange;
import io.davit.api.ListRequest;
import io.davit.api.ListedVolume;
import io.davit.api.Parameters;
import io.davit.api.ProvisionRequest;
import io.davit.api.ProvisionResult;
import io.davit.api.Volume;
import io.davit.api.VolumeRequest;
import jakarta.inject.Inject;
import java.util.List;
import java.util.Optional;

/** Sends each call to the back end that its class or volume belongs to. */
record Backends(HeketiBackend heketi, DirectoryBackend directories) implements Backend {
  @Inject
  Backends {}

  @Override
  public void validate(Parameters parameters) {
    ClassParameters.validate(parameters);
  }

  @Override
  public Optional<GroupIdRange> groupIds(Parameters parameters) {
    return Optional.of(ClassParameters.groupIds(parameters));
  }

  @Override
  public boolean isNameTaken(ProvisionRequest request) {
    return of(request.parameters()).isNameTaken(request);
  }

  @Override
  public ProvisionResult provision(ProvisionRequest request) {
    return of(request.parameters()).provision(request);
  }

  @Override
  public void abandon(ProvisionRequest request) {
    of(request.parameters()).abandon(request);
  }

  @Override
  public void delete(VolumeRequest request) {
    of(request.volume()).delete(request);
  }

  @Override
  public Expansion expand(ExpandRequest request) {
    return of(request.volume()).expand(request);
  }

  @Override
  public List<ListedVolume> list(ListRequest request) {
    return of(request.parameters()).list(request);
  }

  @Override
  public boolean exists(VolumeRequest request) {
    return of(request.volume()).exists(request);
  }

  private Backend of(Parameters parameters) {
    return ClassParameters.usesHeketi(parameters) ? heketi : directories;
  }

  private Backend of(Volume volume) {
    return DirectoryBackend.owns(volume) ? directories : heketi;
  }
}
