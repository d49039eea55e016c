package io.davit.core.internal.controller;

import io.davit.api.ObjectRef;
import io.davit.core.VolumeSpec;
import io.davit.core.internal.cluster.ApiResource;
import io.davit.core.internal.cluster.StoredIntent;
import io.davit.core.internal.lifecycle.HandWrittenVolume;
import io.davit.core.internal.lifecycle.NameGuard;
import io.davit.core.internal.nodecalls.NodeVolumes;
import io.davit.core.internal.objects.ClaimObject;
import java.util.Optional;
import java.util.stream.Stream;

/** The intent of a claim's volume. */
final class ClaimIntent extends ClusterIntent<StoredIntent> {
  ClaimIntent(ReconcileContext context, IntentEntry entry, StoredIntent stored, String version) {
    super(context, context.intents(), entry, stored, version);
    runsOn(stored.spec().selectedNode(), stored.spec().provisioner());
  }

  @Override
  void requireReach() {
    if (context.agents().isEmpty() && NodeVolumes.hasBegunOnNode(this)) {
      throw ReconcileContext.outOfReach(spec().selectedNode().orElseThrow());
    }
  }

  VolumeSpec spec() {
    return stored().spec();
  }

  String uid() {
    return entry.uid;
  }

  /** Reads the claim that it is for, unless that has gone or another has its name. */
  Optional<ClaimObject> liveClaim() {
    return context
        .claim(spec().claim().orElseThrow().toString())
        .filter(claim -> spec().claimUid().equals(Optional.of(claim.uid())));
  }

  EventRecorder.Subject subject() {
    ObjectRef claim = spec().claim().orElseThrow();
    return new EventRecorder.Subject(
        ApiResource.CLAIM, claim.namespace(), claim.name(), spec().claimUid().orElse(""));
  }

  @Override
  public boolean hasNewName() {
    return !NameGuard.isNeeded(spec(), this);
  }

  @Override
  Optional<VolumeWriters> writers() {
    return spec()
        .sourceVolume()
        .map(
            source -> new VolumeWriters(context, source, spec().claim().orElseThrow().namespace()));
  }

  /**
   * Reads the volume of this name and the claim's bound volume from the API server, since the
   * informer may not show them yet. Other volumes come from the informer.
   */
  @Override
  Optional<String> possibleUser() {
    VolumeSpec spec = spec();
    if (context.volume(spec.name()).isPresent()) {
      return Optional.of("the PersistentVolume " + spec.name() + " may point at it");
    }
    String claimKey = spec.claim().orElseThrow().toString();
    String installationId = context.runtime().installationId();
    Stream<HandWrittenVolume> boundTo =
        liveClaim().flatMap(ClaimObject::volumeName).flatMap(context::volume).stream()
            .map(volume -> ClusterState.VolumeState.of(volume.json(), installationId))
            .flatMap(volume -> volume.ifHandWritten(true).stream());
    Stream<HandWrittenVolume> others =
        context.state().volumes.all().stream()
            .flatMap(volume -> volume.ifHandWritten(volume.claimKey().equals(claimKey)).stream());
    return Stream.concat(boundTo, others)
        .flatMap(volume -> volume.reasonToKeep(spec, context.runtime()).stream())
        .findFirst();
  }
}
