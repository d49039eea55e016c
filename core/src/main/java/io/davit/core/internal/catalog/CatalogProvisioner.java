package io.davit.core.internal.catalog;

import com.fasterxml.jackson.databind.node.ObjectNode;
import io.davit.api.ErrorKind;
import io.davit.api.GroupIdRange;
import io.davit.api.StorageException;
import io.davit.api.Volume;
import io.davit.core.VolumeSpec;
import io.davit.core.Volumes;
import io.davit.core.internal.calls.Copies;
import io.davit.core.internal.lifecycle.Attempt;
import io.davit.core.internal.lifecycle.CleanUp;
import io.davit.core.internal.lifecycle.IntentRunner;
import io.davit.core.internal.lifecycle.NameGuard;
import io.davit.core.internal.lifecycle.VolumeCreation;
import io.davit.core.internal.objects.Key;
import io.davit.core.internal.objects.PersistentVolumes;
import io.davit.core.internal.objects.Phase;
import io.davit.core.internal.objects.VolumeObject;
import io.davit.core.internal.support.Topologies;
import io.davit.core.internal.volumes.InlineKeys;
import io.davit.core.internal.volumes.RoomOnOffer;
import java.util.Map;
import java.util.Optional;
import java.util.function.Consumer;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** Makes volumes under the catalog's intents, and abandons those that nobody wants any more. */
final class CatalogProvisioner {
  private static final Logger LOG = LoggerFactory.getLogger(CatalogProvisioner.class);

  /** What a volume is made for. Each method runs inside the transaction of its step. */
  interface Purpose {
    /** Fails if the volume is no longer wanted. */
    void confirm();

    /** Returns whether this very command has made the UID in the volume's name. */
    boolean hasNewName();

    /** Completes the new volume's object before it is stored. */
    void complete(ObjectNode volume);
  }

  /** A CSI client's volume has no claim. It is stored as Bound, so that no claim takes it. */
  private static final Purpose UNCLAIMED =
      new Purpose() {
        @Override
        public void confirm() {}

        @Override
        public boolean hasNewName() {
          return false;
        }

        @Override
        public void complete(ObjectNode volume) {
          volume.withObjectProperty("spec").remove("claimRef");
          Statuses.setPhase(volume, Phase.BOUND);
        }
      };

  private final CatalogVolumes volumes;
  private final Catalog catalog;
  private final Volumes view;
  private final SharedCommits commits;
  private final ClassAnswers classes;

  CatalogProvisioner(CatalogVolumes volumes, Volumes view) {
    this(volumes, view, new SharedCommits(volumes.catalog()), new ClassAnswers());
  }

  /** Makes one of several that work side by side. Their purposes must take no lock. */
  CatalogProvisioner(
      CatalogVolumes volumes, Volumes view, SharedCommits commits, ClassAnswers classes) {
    this.commits = commits;
    this.classes = classes;
    this.volumes = volumes;
    this.view = view;
    catalog = volumes.catalog();
  }

  /** Returns the volume of this name, which is made if need be. */
  Volume provisionByName(VolumeSpec request) {
    view.validate(request);
    return volumes.locked(
        Key.volume(request.name()),
        () -> {
          Optional<VolumeObject> existing = catalog.volume(request.name());
          if (existing.isPresent()) {
            return reuse(existing.get(), view.withoutInlineSecrets(request));
          }
          VolumeSpec complete = new CopySources(volumes).asRecorded(request);
          if (Copies.sourceOf(complete).isPresent()) {
            view.validate(complete);
          }
          VolumeSpec wanted = view.withoutInlineSecrets(complete);
          find(request.name())
              .filter(old -> !old.canBecome(wanted))
              .flatMap(old -> leftover(request.name(), runner(old).supersede()))
              .ifPresent(LOG::warn);
          return provision(wanted, VolumeObject.DELETE, UNCLAIMED);
        });
  }

  /** Provisions a request that holds no inline key, or finishes the intent of its name. */
  Volume provision(VolumeSpec wanted, String reclaimPolicy, Purpose purpose) {
    return volumes.locked(
        Key.volume(wanted.name()),
        () -> {
          String driver = volumes.runtime().plugin(wanted.provisioner()).info().driverName();
          // beforeTry runs in the transaction that writes the intent, which saves a commit.
          CatalogIntent intent = begin(wanted, purpose, CatalogIntent::beforeTry);
          Attempt<Volume> attempt = runner(intent).finish();
          if (attempt instanceof Attempt.Failed<Volume> failed) {
            failed.cleanUp().ifPresent(intent::noteCleanUp);
          }
          ObjectNode object =
              Statuses.created(
                  PersistentVolumes.provisioned(
                      madeBy(attempt, wanted), intent.request(), reclaimPolicy, driver));
          commits.transaction(
              () -> {
                purpose.complete(object);
                catalog.putProvisioned(object, intent.request());
                return true;
              });
          return PersistentVolumes.readCsi(object);
        });
  }

  /** Stores the intent with its group id if the request needs one, and returns whether it does. */
  boolean reserveGroupId(VolumeSpec wanted, Purpose purpose) {
    boolean needed = classes.groupIds(view, wanted).isPresent();
    if (needed) {
      begin(wanted, purpose, intent -> {});
    }
    return needed;
  }

  Optional<CatalogIntent> find(String name) {
    return catalog.intents.find(name).map(request -> new CatalogIntent(volumes, request));
  }

  /** Abandons the intent of this name; empty if there is none. */
  Optional<CleanUp> abandon(String name) {
    return volumes.locked(Key.volume(name), () -> find(name).map(this::abandon));
  }

  /**
   * Repeats each abandon that followed an unanswered try, once the doubt has expired, in case the
   * volume appeared late. Each is repeated only once, so that a dead server delays one command and
   * not all.
   */
  void takeSecondLooks(Consumer<String> notices) {
    for (String name : catalog.intents.namesWith(RowIntent.SECOND_LOOK)) {
      try {
        volumes.whileLocked(
            Key.volume(name),
            () ->
                find(name)
                    .filter(CatalogIntent::takeTurnForSecondLook)
                    .ifPresent(
                        new CatalogProvisioner(
                                volumes, view.withTimeout(RowIntent.SECOND_LOOK_LIMIT))
                            ::abandonOrThrow));
      } catch (StorageException failure) {
        notices.accept(leftover(name, new CleanUp.Stuck(failure)).orElseThrow());
      }
    }
  }

  /** Returns what to tell the user, if abandoning has left something. */
  static Optional<String> leftover(String name, CleanUp cleanUp) {
    return leftover(Key.volume(name), cleanUp);
  }

  static Optional<String> leftover(Key key, CleanUp cleanUp) {
    String what = "unfinished " + key;
    if (cleanUp instanceof CleanUp.Kept kept) {
      return Optional.of(what + " forgotten, and its data is kept: " + kept.reason());
    }
    if (cleanUp instanceof CleanUp.Repeat repeat) {
      return Optional.of(
          "%s removed, but a try that got no answer may still make it; after %d s, the next apply or delete looks again"
              .formatted(what, repeat.seconds()));
    }
    if (cleanUp instanceof CleanUp.Stuck stuck) {
      return Optional.of(
          "an earlier try could not be cleaned up (%s); later, run: davit delete %s"
              .formatted(stuck.error().getMessage(), key));
    }
    return Optional.empty();
  }

  private Volume madeBy(Attempt<Volume> attempt, VolumeSpec wanted) {
    try {
      return attempt.orThrow();
    } catch (StorageException e) {
      throw RoomOnOffer.addTo(e, wanted, view);
    }
  }

  private CleanUp abandon(CatalogIntent intent) {
    CleanUp cleanUp = runner(intent).abandon();
    intent.noteCleanUp(cleanUp);
    return cleanUp;
  }

  private void abandonOrThrow(CatalogIntent intent) {
    abandon(intent).orThrow();
  }

  private CatalogIntent begin(VolumeSpec wanted, Purpose purpose, Consumer<CatalogIntent> also) {
    Optional<GroupIdRange> range = classes.groupIds(view, wanted);
    VolumeSpec placed = MachinePlace.narrow(wanted, volumes.runtime());
    return commits.transaction(
        () -> {
          purpose.confirm();
          new CopySources(volumes).confirm(wanted);
          Map<String, String> choices = purpose.hasNewName() ? Map.of() : NameGuard.forOldClaim();
          CatalogIntent intent =
              new CatalogIntent(volumes, catalog.intents.begin(placed, range, choices));
          also.accept(intent);
          return intent;
        });
  }

  private IntentRunner<Volume> runner(CatalogIntent intent) {
    return new IntentRunner<>(intent, new VolumeCreation(view, intent.request()));
  }

  private Volume reuse(VolumeObject existing, VolumeSpec wanted) {
    if (existing.isBeingDeleted()) {
      throw ErrorKind.BUSY.error("volume %s is being deleted", existing.name());
    }
    Map<String, String> parameters = InlineKeys.withoutReferences(wanted.parameters());
    boolean fits =
        catalog
                .request(existing.name())
                .filter(first -> first.provisioner().equals(wanted.provisioner()))
                .filter(
                    first -> InlineKeys.withoutReferences(first.parameters()).equals(parameters))
                .filter(first -> Copies.sourceOf(first).equals(Copies.sourceOf(wanted)))
                .filter(first -> first.fsType().equals(wanted.fsType()))
                .isPresent()
            && existing.capacityBytes() >= wanted.sizeBytes()
            && existing.capacityBytes() <= wanted.limitBytes().orElse(Long.MAX_VALUE)
            && Topologies.overlap(
                volumes.read(existing).accessibleFrom(), wanted.requisiteTopologies())
            && existing.volumeMode() == wanted.volumeMode()
            && existing.accessModes().containsAll(wanted.accessModes());
    if (!fits) {
      throw ErrorKind.ALREADY_EXISTS.error(
          "volume %s exists with another size, mode, source, place or set of parameters",
          existing.name());
    }
    return volumes.read(existing);
  }
}
