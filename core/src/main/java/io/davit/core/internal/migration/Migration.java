package io.davit.core.internal.migration;

import com.fasterxml.jackson.databind.node.ObjectNode;
import io.davit.api.ErrorKind;
import io.davit.api.PluginInfo;
import io.davit.api.StorageException;
import io.davit.api.internal.Spelling;
import io.davit.core.Davit;
import io.davit.core.internal.cluster.ApiResource;
import io.davit.core.internal.cluster.Meta;
import io.davit.core.internal.migration.VolumePlan.Status;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.Set;

/** Plans, applies and rolls back the move of a cluster's volumes off a removed driver. */
public final class Migration {
  /** These refusals concern one volume; any other error would hit the next one too. */
  private static final Set<ErrorKind> REFUSALS =
      Set.of(ErrorKind.INVALID, ErrorKind.UNSUPPORTED, ErrorKind.NOT_FOUND, ErrorKind.DENIED);

  private final RemovedDriver removed = RemovedDriver.GLUSTERFS;
  private final MigrationApi api;
  private final Davit runtime;
  private final Journal journal;
  private final MigrationOptions options;
  private final Duration patience;

  /** Hears of each volume that a run has dealt with. */
  public interface Progress {
    void ended(VolumePlan volume, int count, int total);
  }

  /**
   * Prepares a migration, contacting nothing.
   *
   * @param runtime one with the cluster's identity, Secrets and Endpoints
   * @param namespace Davit's own, where the originals are saved
   * @param patience how long to wait for Kubernetes to bind a claim
   */
  public Migration(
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

  /** Looks at the cluster and plans to migrate, changing nothing. */
  public Plan plan() {
    return new Plan(Form.MIGRATED);
  }

  /** Looks at the cluster and plans to restore the originals, changing nothing. */
  public Plan planRollback() {
    int minor = api.minorVersion();
    if (minor >= removed.removedIn() && !options.force()) {
      throw ErrorKind.INVALID.error(
          "Kubernetes 1.%d cannot mount %s volumes, so after a rollback no new pod could use"
              + " them; --force goes on regardless",
          minor, removed.field());
    }
    return new Plan(Form.IN_TREE);
  }

  /** What is to be done, as of one look at the cluster. */
  public final class Plan {
    private final Form goal;
    private final Survey survey;
    private final Adoption adoption;
    private final List<VolumePlan> volumes;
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

    public Report report() {
      return new Report(volumes, cutOver(survey));
    }

    /** Has {@link #carryOut} end after the volume that it is at. Any thread may call this. */
    public void stop() {
      stopping = true;
    }

    /** Swaps the volumes one at a time, and stops at the first failure. */
    public Report carryOut(Progress progress) {
      int total = (int) volumes.stream().filter(volume -> volume.status().isPending()).count();
      if (total == 0) {
        return report();
      }
      journal.open();
      List<VolumePlan> results = new ArrayList<>(volumes);
      int count = 0;
      for (int i = 0; i < results.size(); i++) {
        if (results.get(i).status().isPending()) {
          results.set(i, attempt(results.get(i)));
          progress.ended(results.get(i), ++count, total);
          if (stopping || results.get(i).status() == Status.FAILED) {
            return new Report(results, Optional.empty());
          }
        }
      }
      return new Report(results, cutOver(new Survey(api, journal, removed)));
    }

    private VolumePlan attempt(VolumePlan plan) {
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
    private SavedVolume prepare(VolumePlan plan) {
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
