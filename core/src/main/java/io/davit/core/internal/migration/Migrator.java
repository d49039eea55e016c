package io.davit.core.internal.migration;

import com.fasterxml.jackson.databind.node.ObjectNode;
import io.davit.api.ErrorKind;
import io.davit.api.PluginInfo;
import io.davit.api.StorageException;
import io.davit.api.internal.Spelling;
import io.davit.core.Davit;
import io.davit.core.internal.cluster.ApiResource;
import io.davit.core.internal.cluster.Meta;
import io.davit.core.kubernetes.CutOver;
import io.davit.core.kubernetes.MigrationPlan;
import io.davit.core.kubernetes.MigrationReport;
import io.davit.core.kubernetes.VolumePlan.Status;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import java.util.concurrent.atomic.AtomicBoolean;

/** Plans, applies and rolls back the move of a cluster's volumes off a removed driver. */
public final class Migrator {
  /** These refusals concern one volume; any other error would hit the next one too. */
  private static final Set<ErrorKind> REFUSALS =
      Set.of(ErrorKind.INVALID, ErrorKind.UNSUPPORTED, ErrorKind.NOT_FOUND, ErrorKind.DENIED);

  private final RemovedDriver removed = RemovedDriver.GLUSTERFS;
  private final MigrationApi api;
  private final Davit runtime;
  private final Journal journal;
  private final MigrationOptions options;
  private final Duration patience;

  /**
   * Prepares a migration, contacting nothing.
   *
   * @param runtime one with the cluster's identity, Secrets and Endpoints
   * @param namespace Davit's own, where the originals are saved
   * @param patience how long to wait for Kubernetes to bind a claim
   */
  public Migrator(
      MigrationApi api,
      Davit runtime,
      String namespace,
      MigrationOptions options,
      Duration patience) {
    this.api = api;
    this.runtime = runtime;
    this.journal = new Journal(api, namespace);
    this.options = options;
    this.patience = patience;
  }

  public MigrationPlan plan() {
    return new Plan(Form.MIGRATED);
  }

  public MigrationPlan planRollback() {
    int minor = api.minorVersion();
    if (minor >= removed.removedIn() && !options.force()) {
      throw ErrorKind.INVALID.error(
          "Kubernetes 1.%d cannot mount %s volumes, so after a rollback no new pod could use"
              + " them; --force goes on regardless",
          minor, removed.field());
    }
    return new Plan(Form.IN_TREE);
  }

  private final class Plan implements MigrationPlan {
    private final Form goal;
    private final Survey survey;
    private final Adoption adoption;
    private final List<PlannedVolume> volumes;
    private final AtomicBoolean applied = new AtomicBoolean();
    private volatile boolean stopping;

    private Plan(Form goal) {
      this.goal = goal;
      PluginInfo plugin = runtime.plugin(removed.provisioner()).info();
      survey = new Survey(api, journal, removed);
      Set<String> subjects = survey.subjects();
      for (String name : options.names()) {
        if (!subjects.contains(name)) {
          throw ErrorKind.INVALID.error(
              "%s", Spelling.unknown(removed.field() + " volume", name, List.copyOf(subjects)));
        }
      }
      adoption = new Adoption(runtime, removed, survey);
      volumes = new Planner(api, journal, survey, adoption, plugin, options).plan(goal);
    }

    @Override
    public MigrationReport report() {
      return new Report(List.copyOf(volumes), cutOver(survey));
    }

    @Override
    public void stop() {
      stopping = true;
    }

    @Override
    public MigrationReport apply(Progress progress) {
      if (applied.getAndSet(true)) {
        throw new IllegalStateException("this plan has been applied already; make a new one");
      }
      int total = (int) volumes.stream().filter(volume -> volume.status().isPending()).count();
      if (total == 0) {
        return report();
      }
      journal.open();
      List<PlannedVolume> results = new ArrayList<>(volumes);
      int count = 0;
      boolean failed = false;
      for (int i = 0; i < results.size() && !failed && !stopping; i++) {
        if (results.get(i).status().isPending()) {
          results.set(i, attempt(results.get(i)));
          progress.ended(results.get(i), ++count, total);
          failed = results.get(i).status() == Status.FAILED;
        }
      }
      return new Report(
          List.copyOf(results),
          failed || stopping ? Optional.empty() : cutOver(new Survey(api, journal, removed)));
    }

    private PlannedVolume attempt(PlannedVolume plan) {
      try {
        SavedVolume saved;
        try {
          saved = prepare(plan);
        } catch (StorageException e) {
          if (!REFUSALS.contains(e.kind())) {
            throw e;
          }
          return plan.ended(Status.SKIPPED, Reasons.of(e));
        }
        if (goal == Form.MIGRATED && plan.status() == Status.READY) {
          saved = journal.put(saved);
        }
        return switch (new Swap(api, journal, saved, goal, patience).run()) {
          case DONE -> plan.ended(goal == Form.MIGRATED ? Status.MIGRATED : Status.RESTORED);
          case GONE -> plan.ended(Status.DELETED);
          case TAKEN -> plan.ended(Status.SKIPPED, Planner.recreated(journal, plan.name()));
        };
      } catch (StorageException e) {
        return plan.ended(Status.FAILED, Reasons.of(e));
      }
    }

    /** Returns the journal's entry to go by, once it is known that the swap can be finished. */
    private SavedVolume prepare(PlannedVolume plan) {
      Optional<SavedVolume> earlier = survey.entry(plan.name());
      if (plan.status() == Status.INTERRUPTED) {
        return earlier.orElseThrow();
      }
      ObjectNode volume = survey.latest(plan.name());
      SavedVolume saved;
      if (goal == Form.MIGRATED) {
        volume = refreshed(volume);
        ObjectNode migrated = adoption.migrated(volume, false, note -> {});
        String version = earlier.map(SavedVolume::version).orElse("");
        saved = new SavedVolume(volume, migrated, Meta.uid(volume), Optional.empty(), version);
      } else {
        saved = earlier.orElseThrow();
      }
      api.rehearseCreate(saved.convert(SwapMarks.suspended(volume, false), goal));
      return saved;
    }

    private ObjectNode refreshed(ObjectNode planned) {
      return api.find(ApiResource.VOLUME, "", Meta.name(planned))
          .filter(now -> Meta.uid(now).equals(Meta.uid(planned)))
          .filter(now -> Meta.isDeleting(now) == Meta.isDeleting(planned))
          .orElseThrow(
              () -> ErrorKind.NOT_FOUND.error("someone else has just deleted or recreated it"));
    }

    private Optional<CutOver> cutOver(Survey now) {
      return goal == Form.MIGRATED
          ? Optional.of(new CutOverCheck(now, adoption, runtime, removed, options).run())
          : Optional.empty();
    }
  }
}
