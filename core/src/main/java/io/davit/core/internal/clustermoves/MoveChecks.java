package io.davit.core.internal.clustermoves;

import static java.util.stream.Collectors.joining;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.node.ObjectNode;
import io.davit.api.ErrorKind;
import io.davit.api.StorageException;
import io.davit.core.internal.cluster.ApiResource;
import io.davit.core.internal.cluster.PodObject;
import io.davit.core.internal.cluster.WellKnownNames;
import io.davit.core.internal.migration.GitOps;
import io.davit.core.internal.moving.PlannedMove;
import io.davit.core.internal.objects.ClaimObject;
import io.davit.core.internal.objects.SnapshotContentObject;
import io.davit.core.internal.objects.UnfinishedImport;
import io.davit.core.internal.objects.VolumeMatcher;
import io.davit.core.internal.objects.VolumeObject;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.stream.Stream;

/** Adds to a plan what other objects, rights and admission have against it. */
record MoveChecks(
    MoveApi api, MoverSettings settings, PlannedMove plan, ClaimObject claim, VolumeObject volume) {

  /** Checks the claim and the volumes, before a move has touched them. */
  void objects(ClaimObject temporary) {
    if (claim.labels().containsKey(WellKnownNames.MOVE)) {
      plan.block(ErrorKind.INVALID, "it belongs to the move of another claim");
    }
    if (volume.isBeingDeleted()) {
      plan.block(ErrorKind.BUSY, "its volume %s is being deleted".formatted(volume.name()));
    }
    if (volume.annotation(WellKnownNames.SWAPPING).isPresent()) {
      plan.block(ErrorKind.BUSY, "its volume is being migrated: let davit migrate finish first");
    }
    if (volume.annotation(WellKnownNames.MOVE).isPresent()) {
      plan.block(
          ErrorKind.BUSY,
          "its volume has the annotation %s of a move that is not in the namespace %s: give that move's --davit-namespace"
              .formatted(WellKnownNames.MOVE, settings.namespace()));
    }
    for (JsonNode owner : claim.json().at("/metadata/ownerReferences")) {
      if (owner.path("uid").asText().equals(volume.uid())
          || owner.path("kind").asText().equals("Pod")) {
        plan.block(
            ErrorKind.UNSUPPORTED,
            "it would be deleted with its owner, %s %s"
                .formatted(owner.path("kind").asText(), owner.path("name").asText()));
      }
    }
    for (ObjectNode other : api.list(ApiResource.VOLUME, "", "", "")) {
      checkOther(new VolumeObject(other), temporary);
    }
  }

  private void checkOther(VolumeObject other, ClaimObject temporary) {
    if (other.name().equals(volume.name())) {
      return;
    }
    if (MoveMarks.sourceOf(other.json()).equals(MoveMarks.sourceOf(volume.json()))) {
      plan.block(
          ErrorKind.IN_USE,
          "volume %s points to the same data, and its pods could write during the last pass"
              .formatted(other.name()));
    } else if (VolumeMatcher.wouldBind(temporary, other)) {
      plan.block(
          ErrorKind.UNSUPPORTED,
          "Kubernetes would give the existing volume %s in place of a new one, and a move fills only a new one: reserve or delete it"
              .formatted(other.name()));
    }
  }

  /** A part of an import would pass for the whole on the new volume, which has no mark. */
  void unfinishedImport() {
    UnfinishedImport last = new UnfinishedImport(claim, volume);
    if (last.isMarked()) {
      plan.block(
          ErrorKind.BUSY,
          "an import into it has not finished: let that end, repeat it with --restart, or, "
              + last.howToAccept());
    }
  }

  void gitOps(ClaimPods pods) {
    GitOps.manager(volume)
        .filter(tool -> !settings.syncPaused())
        .ifPresent(
            tool ->
                plan.block(
                    ErrorKind.BUSY,
                    "%s manages volume %s, and would undo the swap: pause its sync and give --sync-paused"
                        .formatted(tool, volume.name())));
    if (GitOps.manager(volume).isPresent()) {
      plan.note(
          "no sync may apply or prune volume %s again, since the new volume takes that name"
              .formatted(volume.name()));
    }
    Stream.concat(Stream.of(claim), pods.all().stream().map(PodObject::new))
        .flatMap(object -> GitOps.manager(object).stream())
        .findFirst()
        .ifPresent(
            tool ->
                plan.note(
                    "%s manages the claim or its pods. No manifest needs to change, but the claim shows as Lost during the last pass, and must not be replaced then"
                        .formatted(tool)));
  }

  void snapshots() {
    try {
      String names =
          api.list(ApiResource.SNAPSHOT_CONTENT, "", "", "").stream()
              .map(SnapshotContentObject::new)
              .filter(content -> volume.driver().equals(Optional.of(content.driver())))
              .filter(content -> content.volumeHandle().equals(Optional.of(volume.handle())))
              .map(SnapshotContentObject::snapshotKey)
              .sorted()
              .collect(joining(", "));
      if (!names.isEmpty()) {
        plan.note(
            "its snapshots (%s) stay on the old back end, and may keep --finish from deleting the old volume"
                .formatted(names));
      }
    } catch (StorageException e) {
      // The cluster has no snapshots, or they are not to be seen.
      if (e.kind() != ErrorKind.NOT_FOUND && e.kind() != ErrorKind.DENIED) {
        throw e;
      }
    }
  }

  /** Returns whether the caller may do all that a move does. Half of it would strand the claim. */
  boolean rights() {
    String namespace = claim.ref().namespace();
    List<String> lacking = new ArrayList<>();
    lack(lacking, ApiResource.VOLUME, "", "create", "patch", "delete");
    lack(lacking, ApiResource.ATTACHMENT, "", "list");
    lack(lacking, ApiResource.CONFIG_MAP, settings.namespace(), "create", "update", "delete");
    lack(lacking, ApiResource.CLAIM, namespace, "list", "create", "patch", "delete");
    lack(lacking, ApiResource.JOB, namespace, "get", "list", "create", "patch", "delete");
    lack(lacking, ApiResource.POD, namespace, "create");
    if (plan.toNode().isPresent()) {
      lack(lacking, ApiResource.NODE, "", "get");
      lack(lacking, ApiResource.SECRET, namespace, "create");
    }
    try {
      api.log(namespace, "davit-move");
    } catch (StorageException e) {
      if (e.kind() == ErrorKind.DENIED) {
        lacking.add("get pods/log in " + namespace);
      }
    }
    if (!lacking.isEmpty()) {
      plan.block(ErrorKind.DENIED, "you may not " + String.join(", ", lacking));
    }
    return lacking.isEmpty();
  }

  private void lack(List<String> lacking, ApiResource kind, String namespace, String... verbs) {
    for (String verb : verbs) {
      if (!api.allows(verb, kind, namespace)) {
        lacking.add(verb + " " + kind.plural() + (namespace.isEmpty() ? "" : " in " + namespace));
      }
    }
  }

  /** Tries the pod and the claims in a dry run. */
  void admission(MoveEntry entry, CopyImage image, CopyImage relay, ClaimObject temporary) {
    CopyPlacement placement = new CopyPlacement(entry.placement());
    if (entry.toNode().isPresent()) {
      PodPair pair = PodPair.probing(entry, image, relay, volume.volumeMode(), placement);
      rehearse(
          "pods",
          () -> Stream.of(pair.source(), pair.target("")).forEach(pod -> pod.admitted(api)));
      rehearse("Secret", () -> api.rehearse(ApiResource.SECRET, CopyRelay.emptySecret(entry)));
    } else {
      rehearse(
          "pod", () -> CopyPod.empty(entry, image, volume.volumeMode(), placement).admitted(api));
    }
    admissionOfClaims(entry, temporary);
  }

  void admissionOfClaims(MoveEntry entry, ClaimObject temporary) {
    rehearse(
        "claims",
        () -> {
          api.rehearse(ApiResource.CLAIM, temporary.json().deepCopy());
          TemporaryClaims.holderFor(api, entry, claim);
        });
  }

  private void rehearse(String what, Runnable dryRun) {
    try {
      dryRun.run();
    } catch (StorageException e) {
      if (e.kind() != ErrorKind.DENIED && e.kind() != ErrorKind.INVALID) {
        throw e;
      }
      String words = e.detail().orElse(e.getMessage());
      String remedy = "";
      if (words.contains("PodSecurity")) {
        remedy = "; the copy runs as root, so %s for the move".formatted(RootPod.ADMIT);
      } else if (words.contains("quota")) {
        remedy =
            "; raise the quota for the move, by two claims, the new volume's size"
                + (plan.toNode().isPresent() ? ", two pods and a Secret" : " and one pod");
      }
      plan.block(e.kind(), "the move's %s would be refused: %s%s".formatted(what, words, remedy));
    }
  }
}
