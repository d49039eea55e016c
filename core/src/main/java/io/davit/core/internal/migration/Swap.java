package io.davit.core.internal.migration;

import com.fasterxml.jackson.databind.node.ObjectNode;
import io.davit.api.ErrorKind;
import io.davit.api.StorageException;
import io.davit.core.internal.cluster.ApiResource;
import io.davit.core.internal.cluster.Meta;
import io.davit.core.internal.objects.ClaimObject;
import io.davit.core.internal.objects.VolumeObject;
import java.time.Duration;
import java.util.Optional;
import java.util.function.BooleanSupplier;

/**
 * Replaces one PersistentVolume by its other form, under the same name and claim. A volume's source
 * cannot be edited, so the object has to be deleted and made again, by a {@link Replacement}.
 *
 * <p>Each step is one write, chosen only from the journal's entry and the live object. So a run can
 * die after any write, and the next one carries on, in either direction:
 *
 * <ol>
 *   <li><b>Suspend.</b> The policy becomes Retain; the same write notes the old one on the volume.
 *   <li><b>Record</b> that exact version in the journal, as outgoing.
 *   <li><b>Delete</b> it; record it again; remove its finalizers. The claim turns Lost.
 *   <li><b>Create</b> the other form from the recorded version, still suspended.
 *   <li><b>Follow.</b> The journal takes the new UID, and forgets the outgoing version.
 *   <li><b>Resume.</b> Once the claim is Bound again, the policy is given back.
 * </ol>
 *
 * <p><b>No data is deleted.</b> Kubernetes and Davit's controller reclaim only under the policy
 * Delete, and from step 1 to step 6 every object of this name is under Retain. Step 6 gives Delete
 * back only to a volume whose claim is there and staying, or that never had one. A claim deleted
 * meanwhile therefore leaves its data.
 *
 * <p><b>The claim gets no other volume.</b> Kubernetes matches and provisions only for a claim
 * without a {@code volumeName}, and that field cannot be changed once set. Step 2 waits until the
 * claim has it. The new object carries the claim's UID from the start, so no other claim can take
 * it.
 *
 * <p><b>The object is not lost.</b> Both writes of step 3 are conditional on the recorded version,
 * so what is created is what was removed. A volume is created only while the journal holds an
 * outgoing version, which is dropped before it can be reclaimed again: one that was deleted in
 * earnest stays deleted. An object with an unknown UID is never written to.
 *
 * <p><b>Two runs need no lock.</b> The journal's writes are conditional too. A run that turns back
 * changes the volume before it drops the outgoing version, so another run's delete then fails.
 */
final class Swap {
  /** Far more than the steps and the few races with Kubernetes' own controllers. */
  private static final int MAX_STEPS = 100;

  private static final long MAX_PAUSE_MILLIS = 250;

  /** How a swap can end without failing. */
  enum Outcome {
    DONE,
    /** Someone else has deleted the volume. */
    GONE,
    /** Someone else has made an object of this name. */
    TAKEN
  }

  private final MigrationApi api;
  private final Journal journal;
  private final Form goal;
  private final Duration patience;
  private final String name;
  private SavedVolume saved;
  private Optional<ObjectNode> live;

  /** Takes how long to wait for Kubernetes to bind a claim. */
  Swap(MigrationApi api, Journal journal, SavedVolume saved, Form goal, Duration patience) {
    this.api = api;
    this.journal = journal;
    this.goal = goal;
    this.patience = patience;
    this.name = saved.name();
    this.saved = saved;
    this.live = findVolume();
  }

  Outcome run() {
    for (int steps = 0; steps < MAX_STEPS; steps++) {
      try {
        Optional<Outcome> outcome = step();
        if (outcome.isPresent()) {
          return outcome.get();
        }
      } catch (StorageException e) {
        if (!ObjectApi.isLostRace(e)) {
          throw e;
        }
        // The entry first: one that is older than the volume cannot be written back.
        saved =
            journal
                .find(name)
                .orElseThrow(
                    () -> ErrorKind.BUSY.error("%s has been removed", journal.place(name)));
        live = findVolume();
      }
    }
    throw ErrorKind.BUSY.error("something else keeps changing it; is another migration running?");
  }

  private Optional<Outcome> step() {
    if (live.isEmpty()) {
      if (saved.outgoing().isEmpty()) {
        return Optional.of(Outcome.GONE);
      }
      live = Optional.of(new FormChange().create());
      return Optional.empty();
    }
    ObjectNode volume = live.get();
    boolean suspended = SwapMarks.isSuspended(volume);
    if (!saved.knows(volume)) {
      return Optional.of(Outcome.TAKEN);
    } else if (!Meta.uid(volume).equals(saved.uid())) {
      saved = journal.put(saved.restingOn(volume));
    } else if (Form.of(volume) != goal || (suspended && Meta.isDeleting(volume))) {
      takeDown(volume);
    } else if (suspended) {
      resume(volume);
    } else {
      close(volume);
      return Optional.of(Outcome.DONE);
    }
    return Optional.empty();
  }

  private void takeDown(ObjectNode volume) {
    if (!SwapMarks.isSuspended(volume)
        || !new VolumeObject(volume).reclaimPolicy().equals(VolumeObject.RETAIN)) {
      write(SwapMarks.suspended(volume, binding(volume).mustRetain()));
    } else {
      new FormChange().takeDown(volume);
      live = findVolume();
    }
  }

  /** Steps 2 to 4, with this journal and these forms. */
  private final class FormChange extends Replacement {
    FormChange() {
      super(api, saved.uid(), saved.outgoing());
    }

    @Override
    protected void record(ObjectNode volume) {
      await("its claim is still being bound", () -> binding(volume) != Binding.UNDER_WAY);
      saved = journal.put(saved.withOutgoing(volume));
    }

    @Override
    protected ObjectNode incoming(ObjectNode outgoing) {
      ObjectNode incoming = saved.convert(outgoing, goal);
      // A claim that bound to a reserved volume in its last moment accepts it only with its UID.
      Optional<ObjectNode> claim = findClaim(incoming);
      if (Binding.of(incoming, claim).isHeld()) {
        incoming.withObject("/spec/claimRef").put("uid", Meta.uid(claim.orElseThrow()));
      }
      return incoming;
    }
  }

  private void resume(ObjectNode volume) {
    await("its claim has not turned Bound; is the controller manager running?", this::isRebound);
    // Whatever happened during the wait is judged by the next step.
    if (live.map(Meta::version).equals(Optional.of(Meta.version(volume)))) {
      write(SwapMarks.resumed(volume, binding(volume).mustRetain()));
    }
  }

  /** Reads the volume again, and returns whether no claim is waiting to get it back. */
  private boolean isRebound() {
    live = findVolume();
    Optional<ObjectNode> claim = live.flatMap(this::findClaim);
    if (live.isEmpty() || !Binding.of(live.get(), claim).isHeld()) {
      return true;
    }
    // Until the volume is Bound, the controller manager has not seen it, nor perhaps the gap.
    if (!new VolumeObject(live.get()).phase().equals("Bound")) {
      return false;
    }
    if (new ClaimObject(claim.orElseThrow()).phase().equals("Bound")) {
      return true;
    }
    nudge(claim.orElseThrow(), Meta.uid(live.get()));
    return false;
  }

  /** Left alone, a Lost claim waits up to 15 s for the controller manager's next round. */
  private void nudge(ObjectNode claim, String volumeUid) {
    if (!Meta.annotation(claim, SwapMarks.REBOUND_TO).equals(volumeUid)) {
      SwapMarks.annotations(claim).put(SwapMarks.REBOUND_TO, volumeUid);
      try {
        api.update(ApiResource.CLAIM, claim);
      } catch (StorageException e) {
        // The nudge is optional: without it, the controller manager's next resync binds the claim.
        if (!ObjectApi.isLostRace(e)
            && e.kind() != ErrorKind.DENIED
            && e.kind() != ErrorKind.INVALID) {
          throw e;
        }
      }
    }
  }

  private void close(ObjectNode volume) {
    if (goal == Form.IN_TREE) {
      journal.remove(saved);
    } else if (saved.outgoing().isPresent()) {
      saved = journal.put(saved.restingOn(volume));
    }
  }

  private void write(ObjectNode volume) {
    live = Optional.of(api.update(ApiResource.VOLUME, volume));
  }

  private Optional<ObjectNode> findVolume() {
    return api.find(ApiResource.VOLUME, "", name);
  }

  private Optional<ObjectNode> findClaim(ObjectNode volume) {
    return new VolumeObject(volume)
        .claim()
        .flatMap(ref -> api.find(ApiResource.CLAIM, ref.namespace(), ref.name()));
  }

  private Binding binding(ObjectNode volume) {
    return Binding.of(volume, findClaim(volume));
  }

  private void await(String otherwise, BooleanSupplier condition) {
    long deadline = System.nanoTime() + patience.toNanos();
    for (long pause = 2; !condition.getAsBoolean(); pause = Math.min(2 * pause, MAX_PAUSE_MILLIS)) {
      if (System.nanoTime() - deadline > 0) {
        throw ErrorKind.UNAVAILABLE.error("after %d s, %s", patience.toSeconds(), otherwise);
      }
      try {
        Thread.sleep(pause);
      } catch (InterruptedException e) {
        Thread.currentThread().interrupt();
        throw ErrorKind.FAILED.error("the wait for its claim was interrupted").withCause(e);
      }
    }
  }
}
