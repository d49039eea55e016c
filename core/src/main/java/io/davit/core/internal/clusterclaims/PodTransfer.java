package io.davit.core.internal.clusterclaims;

import static java.util.Objects.requireNonNull;

import com.fasterxml.jackson.databind.node.ObjectNode;
import io.davit.api.ObjectRef;
import io.davit.api.StorageException;
import io.davit.api.Volume;
import io.davit.core.claims.ImportOptions;
import io.davit.core.internal.archive.RemoteTask;
import io.davit.core.internal.archive.RemoteVolume;
import io.davit.core.internal.cluster.ApiResource;
import io.davit.core.internal.cluster.PodExec;
import io.davit.core.internal.clustermoves.ClaimJob;
import io.davit.core.internal.objects.ClaimObject;
import io.davit.core.internal.objects.VolumeObject;
import java.io.IOException;
import java.time.Duration;
import java.util.Optional;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/** What one export or import has in the cluster. Closing it removes that. */
final class PodTransfer implements AutoCloseable {
  private static final Duration CLEAR_UP_LIMIT = Duration.ofSeconds(45);

  final ClaimJob job;
  private final ClaimContext context;
  private final ClaimLookup lookup;
  private final ObjectRef subject;
  private @Nullable ObjectNode created;
  private @Nullable TemporaryCopy unowned;
  private @Nullable Mounted mounted;
  private @Nullable PodExec program;

  private record Mounted(ObjectNode pod, VolumeObject volume) {}

  /** Takes the claim that messages are about. */
  PodTransfer(ClaimContext context, ObjectRef subject, boolean writes) {
    this.context = context;
    this.subject = subject;
    lookup = context.lookup();
    job = new ClaimJob(context.api(), context.settings(), subject.namespace(), writes);
  }

  void mount(ClaimObject claim, Optional<VolumeObject> volume) {
    created = job.create(claim, volume, context.timeout());
    awaitPod(created, claim, job::runningPod);
  }

  /** Makes a temporary claim, and mounts its copy of a snapshot of this driver. */
  void mountTemporary(ObjectNode object, String driver, Optional<VolumeObject> neighbour) {
    ObjectNode owner = job.create(new ClaimObject(object), neighbour, context.timeout());
    created = owner;
    TemporaryCopy copy = new TemporaryCopy(context, job.name());
    unowned = copy;
    awaitPod(
        owner,
        copy.create(object),
        () -> {
          if (unowned != null && copy.handTo(owner, driver)) {
            unowned = null;
          }
          return job.runningPod().filter(pod -> unowned == null);
        });
  }

  private void awaitPod(ObjectNode owner, ClaimObject claim, Supplier<Optional<ObjectNode>> look) {
    ObjectNode pod =
        context.await(
            "the pod of Job " + job.name() + " to start",
            () -> look.get().or(() -> unlessRefused(claim.ref())),
            () -> {
              // The scheduler says only that a claim is unbound, and the claim's events say why.
              String warning =
                  lookup.findClaim(claim.ref()).filter(ClaimObject::wantsVolume).isPresent()
                      ? context.latestWarning(claim.json())
                      : "";
              return warning.isEmpty() ? job.trouble(owner) : warning;
            });
    VolumeObject volume = lookup.volume(new ClaimObject(lookup.again(ApiResource.CLAIM, claim)));
    mounted = new Mounted(pod, volume);
  }

  private Optional<ObjectNode> unlessRefused(ObjectRef ref) {
    lookup
        .findClaim(ref)
        .filter(ClaimObject::wantsVolume)
        .ifPresent(claim -> new ClaimRefusal(context, claim).check());
    return Optional.empty();
  }

  /** Starts the export, or with options the import. */
  RemoteVolume connect(Optional<ImportOptions> importing, boolean unfinished) throws IOException {
    VolumeObject volume = requireNonNull(mounted).volume();
    RemoteTask task =
        new RemoteTask(
            subject,
            job.path(),
            volume.volumeMode(),
            volume.capacityBytes(),
            importing,
            unfinished,
            volume.annotation(Volume.GROUP_ID_ANNOTATION).orElse(""));
    program = job.run(requireNonNull(created), mounted.pod(), task);
    return new RemoteVolume(
        program.output(), program.input(), ClusterArchives.rules(context, subject));
  }

  /** Waits for the pod to go, since the next command may need the claim to be unused. */
  @Override
  public void close() {
    if (program != null) {
      program.close();
    }
    if (created == null) {
      return;
    }
    boolean interrupted = Thread.interrupted();
    try {
      if (unowned != null) {
        unowned.remove();
      }
      job.delete();
      new ClaimContext(context.api(), context.settings(), CLEAR_UP_LIMIT, context.listener())
          .await(
              "its pod to go",
              () -> job.pod().isEmpty() ? Optional.of(true) : Optional.empty(),
              () -> "");
    } catch (StorageException e) {
      context
          .listener()
          .notice(
              "clearing up after Job %s has not ended: %s".formatted(job.name(), e.getMessage()));
    } finally {
      if (interrupted) {
        Thread.currentThread().interrupt();
      }
    }
  }
}
