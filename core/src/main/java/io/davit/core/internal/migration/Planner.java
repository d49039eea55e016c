package io.davit.core.internal.migration;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.node.ObjectNode;
import io.davit.api.FsGroupPolicy;
import io.davit.api.PluginInfo;
import io.davit.api.StorageException;
import io.davit.core.internal.cluster.ApiResource;
import io.davit.core.internal.cluster.Meta;
import io.davit.core.internal.cluster.WellKnownNames;
import io.davit.core.internal.objects.Json;
import io.davit.core.internal.objects.VolumeObject;
import io.davit.core.kubernetes.VolumePlan.Status;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;

/** Decides for each volume whether it can be swapped, and says why not. It changes nothing. */
final class Planner {
  private final MigrationApi api;
  private final Journal journal;
  private final Survey survey;
  private final Adoption adoption;
  private final PluginInfo plugin;
  private final MigrationOptions options;
  private final Map<String, Boolean> generalRights = new HashMap<>();

  Planner(
      MigrationApi api,
      Journal journal,
      Survey survey,
      Adoption adoption,
      PluginInfo plugin,
      MigrationOptions options) {
    this.api = api;
    this.journal = journal;
    this.survey = survey;
    this.adoption = adoption;
    this.plugin = plugin;
    this.options = options;
  }

  /** Returns the selected volumes. Interrupted ones come first, as their claims may be Lost. */
  List<PlannedVolume> plan(Form goal) {
    return survey.subjects().stream()
        .filter(name -> options.selects(new VolumeObject(survey.latest(name))))
        .flatMap(name -> new Draft(name, goal).decide().stream())
        .sorted(Comparator.comparing(plan -> plan.status() != Status.INTERRUPTED))
        .toList();
  }

  static String recreated(Journal journal, String name) {
    return "someone else has recreated it since it was saved; if this object is the right one,"
        + " delete "
        + journal.place(name);
  }

  private boolean allows(String verb, ApiResource kind, String namespace, String name) {
    boolean always =
        generalRights.computeIfAbsent(verb + kind, key -> api.allows(verb, kind, namespace, ""));
    // RBAC cannot limit "create" by name.
    return always || (!verb.equals("create") && api.allows(verb, kind, namespace, name));
  }

  /** One volume's plan in the making. */
  private final class Draft {
    private final String name;
    private final Form goal;
    private final ObjectNode volume;
    private final VolumeObject view;
    private final Binding binding;
    private final List<String> reasons = new ArrayList<>();
    private final List<String> notes = new ArrayList<>();
    private Optional<ObjectNode> migrated = Optional.empty();

    Draft(String name, Form goal) {
      this.name = name;
      this.goal = goal;
      volume = survey.latest(name);
      view = new VolumeObject(volume);
      binding = survey.binding(volume);
    }

    /** Returns empty for a volume that this direction does not concern. */
    Optional<PlannedVolume> decide() {
      Optional<SavedVolume> saved = survey.entry(name);
      boolean interrupted = survey.isInterrupted(name);
      boolean forward = goal == Form.MIGRATED;
      if (!survey.volumes.containsKey(name) && !interrupted) {
        return forward ? Optional.empty() : as(Status.DELETED);
      }
      if (forward && Form.of(volume) == goal && !interrupted) {
        migrated = Optional.of(volume);
        return SwapMarks.isMigrated(volume) ? as(Status.ALREADY_MIGRATED) : Optional.empty();
      }
      if (view.annotation(WellKnownNames.MOVE).isPresent()) {
        reasons.add("a move holds it; see davit get moves");
      } else if (saved.isPresent() && !saved.get().knows(volume)) {
        reasons.add(recreated(journal, name));
      } else if (saved.isEmpty()
          && (Form.of(volume) == Form.MIGRATED || (interrupted && !forward))) {
        reasons.add(
            "its original is not saved in the namespace "
                + journal.namespace()
                + "; give the --davit-namespace that it was migrated with");
      } else if (saved.isPresent() && (interrupted || Form.of(volume) == goal)) {
        migrated = saved.map(entry -> entry.convert(volume, Form.MIGRATED));
        checkRights();
        noteRetention();
        return as(reasons.isEmpty() ? Status.INTERRUPTED : Status.SKIPPED);
      } else if (forward) {
        checkMigration();
      } else if (saved.isPresent()) {
        checkRollback(saved.get());
      } else {
        return Optional.empty();
      }
      return as(reasons.isEmpty() ? Status.READY : Status.SKIPPED);
    }

    private void checkMigration() {
      try {
        migrated = Optional.of(adoption.migrated(volume, true, notes::add));
      } catch (StorageException e) {
        reasons.add(Reasons.of(e));
      }
      checkSwap();
      if (!survey.canSeeNodes()) {
        objectUnlessForced("you may not list pods and CSINodes, so its nodes are unchecked");
      }
      List<String> nodes = survey.nodesLacking(plugin.driverName(), volume);
      if (!nodes.isEmpty()) {
        objectUnlessForced(
            "it is used on %s, where the driver %s is not running"
                .formatted(String.join(", ", nodes), plugin.driverName()));
      }
      JsonNode driver = survey.drivers.getOrDefault(plugin.driverName(), Json.object());
      if (plugin.fsGroupPolicy() == FsGroupPolicy.NONE
          && driver.at("/spec/fsGroupPolicy").asText().equals("File")) {
        objectUnlessForced(
            "the CSIDriver "
                + plugin.driverName()
                + " has fsGroupPolicy File, so kubelet would change its files' owners");
      }
    }

    private void checkRollback(SavedVolume saved) {
      if (binding == Binding.RELEASED
          && view.reclaimPolicy().equals(VolumeObject.DELETE)
          && !Meta.annotation(volume, WellKnownNames.OWNER).isEmpty()) {
        reasons.add("its claim has gone, and its data is being deleted");
        return;
      }
      try {
        adoption.checkReferences(saved.convert(volume, Form.IN_TREE));
      } catch (StorageException e) {
        reasons.add("the original could not be mounted: " + Reasons.of(e));
      }
      checkSwap();
    }

    private void checkSwap() {
      if (binding == Binding.UNDER_WAY) {
        reasons.add("its claim is not bound yet, and could be given another volume meanwhile");
      }
      if (view.isBeingDeleted() && binding.isHeld()) {
        notes.add("someone has deleted its object, which only its claim holds; that is undone");
      } else if (view.isBeingDeleted()) {
        reasons.add("its object is being deleted");
      }
      if (survey.claimOf(volume).stream()
          .flatMap(claim -> claim.at("/metadata/ownerReferences").findValuesAsText("uid").stream())
          .anyMatch(view.uid()::equals)) {
        reasons.add("its claim would be deleted with it; remove the claim's ownerReference to it");
      }
      GitOps.manager(view)
          .filter(tool -> !options.syncPaused())
          .ifPresent(
              tool -> reasons.add(tool + " manages it; pause that, then give --sync-paused"));
      checkRights();
      noteRetention();
    }

    private void checkRights() {
      List<String> missing = new ArrayList<>();
      for (String verb : List.of("get", "create", "update", "delete")) {
        if (!allows(verb, ApiResource.VOLUME, "", name)) {
          missing.add(verb + " persistentvolumes");
        }
        boolean needed = goal == Form.IN_TREE || !verb.equals("delete");
        if (needed
            && !allows(
                verb, ApiResource.CONFIG_MAP, journal.namespace(), Journal.entryName(name))) {
          missing.add(verb + " configmaps in " + journal.namespace());
        }
      }
      if (!allows("get", ApiResource.CLAIM, "", "")) {
        missing.add("get persistentvolumeclaims");
      }
      if (!missing.isEmpty()) {
        reasons.add("you lack the rights to " + String.join(", ", missing));
      }
    }

    private void noteRetention() {
      String policy = SwapMarks.chosenPolicy(volume);
      if (binding.mustRetain() && !policy.equals(VolumeObject.RETAIN)) {
        notes.add(
            "its claim has gone or is going, so it ends as Retain; %s is noted in %s"
                .formatted(policy, SwapMarks.FORMER_POLICY));
      }
    }

    private void objectUnlessForced(String objection) {
      if (options.force()) {
        notes.add(objection);
      } else {
        reasons.add(objection + " (--force goes on regardless)");
      }
    }

    private Optional<PlannedVolume> as(Status status) {
      boolean retained = status != Status.ALREADY_MIGRATED && binding.mustRetain();
      return Optional.of(
          new PlannedVolume(
              name,
              Optional.of(Survey.claimKey(volume)).filter(key -> !key.isEmpty()),
              Optional.of(view.className()).filter(className -> !className.isEmpty()),
              view.spec().at("/capacity/storage").asText(),
              retained && status.isPending() ? VolumeObject.RETAIN : SwapMarks.chosenPolicy(volume),
              status,
              List.copyOf(reasons),
              List.copyOf(notes),
              migrated
                  .map(form -> ExportedObjects.forGit(SwapMarks.resumed(form, retained)))
                  .map(Json::write)));
    }
  }
}
