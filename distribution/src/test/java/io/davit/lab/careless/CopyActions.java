package io.davit.lab.careless;

import com.fasterxml.jackson.databind.node.ObjectNode;
import io.davit.api.Sizes;
import io.davit.core.internal.calls.Copies;
import io.davit.lab.careless.Model.Export;
import io.davit.lab.careless.Model.Pv;
import io.davit.lab.careless.Model.State;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.stream.Stream;

/** Exports volume objects, and applies them again: later, under other names, and edited. */
record CopyActions(Play play, Model model, Site site) {
  private static final List<String> NAMES = List.of("copy-1", "copy-2", "copy-3");
  private static final int EXPORTS_KEPT = 6;

  CopyActions(Play play) {
    this(play, play.model, play.site);
  }

  void export() {
    play.anyOf(model.volumes(volume -> volume.state == State.CSI), model.volumes.values())
        .ifPresent(
            volume ->
                play.byHand("export " + model.describe(volume), () -> keep(exportOf(volume))));
  }

  void applyCopy() {
    Optional<Export> source =
        play.oneIn(4)
            ? play.anyOf(model.volumes.values()).map(this::exportOf)
            : play.anyOf(model.exports);
    source.ifPresent(
        export ->
            play.anyOf(
                    Stream.concat(NAMES.stream(), Stream.of(export.volume().name))
                        .filter(name -> !model.volumes.containsKey(name))
                        .toList())
                .ifPresent(name -> applyCopy(export, name)));
  }

  private void applyCopy(Export export, String name) {
    Medium medium = export.volume().medium;
    String handle = play.oneIn(3) ? export.handle() : anyHandle(medium);
    if (!describes(medium, handle)) {
      return;
    }
    Pv copy = new Pv(name, handle, medium, false, export.volume().flags);
    copy.size = export.size();
    copy.state = State.AVAILABLE;
    copy.retain = play.oneIn(3);
    copy.claim = play.oneIn(2) ? export.claim() : play.oneOf(CreateActions.CLAIMS);
    // Which of two reserved volumes a claim takes is not the subject here.
    if (model.reservedFor(copy.claim).isPresent()) {
      copy.claim = "";
    }
    ObjectNode json = export.json().deepCopy();
    json.withObjectProperty("metadata").put("name", name);
    spec(json).put("persistentVolumeReclaimPolicy", policy(copy.retain));
    setHandle(json, handle);
    if (copy.claim.isEmpty()) {
      spec(json).put("storageClassName", "spare").remove("claimRef");
    } else {
      claimRef(json).put("name", copy.claim);
    }
    String what =
        "apply a copy of %s as %s, %s, for claim '%s'"
            .formatted(export.volume(), model.describe(copy), policy(copy.retain), copy.claim);
    if (apply(what, new Prediction().refusedBy(owners(handle), Obstacle.OWNED_HANDLE), json)) {
      model.volumes.put(name, copy);
    }
  }

  void edit() {
    play.anyOf(model.volumes(volume -> !volume.isInService()), model.volumes.values())
        .ifPresent(this::edit);
  }

  private void edit(Pv volume) {
    ObjectNode json = site.export(volume.name);
    String what = "apply " + model.describe(volume) + " with ";
    Prediction prediction = new Prediction();
    switch (play.roll(5)) {
      case 0, 1 -> {
        spec(json).put("persistentVolumeReclaimPolicy", policy(!volume.retain));
        if (apply(what + policy(!volume.retain), unlessTwinIsOwned(volume), json)) {
          volume.retain = !volume.retain;
        }
      }
      case 2, 3 -> reserve(volume, json, what);
      default -> {
        String handle = anyHandle(volume.medium);
        if (!handle.equals(volume.handle) && describes(volume.medium, handle)) {
          setHandle(json, handle);
          prediction
              .refusedIf(volume.owned || volume.isInService(), Obstacle.FIXED_FIELD, "spec.csi")
              .refusedBy(owners(handle), Obstacle.OWNED_HANDLE);
          if (apply(what + "the handle " + handle, prediction, json)) {
            volume.handle = handle;
          }
        } else if (volume.owned) {
          spec(json).putObject("capacity").put("storage", Sizes.format(2 * volume.size));
          prediction.refusedIf(true, Obstacle.FIXED_FIELD, "spec.capacity");
          apply(what + "twice its capacity", prediction, json);
        }
      }
    }
  }

  private void reserve(Pv volume, ObjectNode json, String what) {
    String claim = play.oneOf(CreateActions.CLAIMS);
    if (model.reservedFor(claim).isPresent()
        || (volume.isInService() && claim.equals(volume.claim))) {
      return;
    }
    claimRef(json).put("name", claim).remove("uid");
    Prediction prediction =
        unlessTwinIsOwned(volume)
            .refusedIf(volume.isInService(), Obstacle.FIXED_FIELD, "spec.claimRef");
    if (apply(what + "a claimRef to " + claim, prediction, json)) {
      volume.state = State.AVAILABLE;
      volume.claim = claim;
    }
  }

  /** A copy that came before its owned twin may stay, but is not accepted again. */
  private Prediction unlessTwinIsOwned(Pv volume) {
    return new Prediction()
        .refusedBy(volume.owned ? List.of() : owners(volume.handle), Obstacle.OWNED_HANDLE);
  }

  private List<Pv> owners(String handle) {
    return model.volumes(volume -> volume.owned && volume.handle.equals(handle));
  }

  /** Returns a disk's handle, or one that a CSI volume may get; most often one with no owner. */
  private String anyHandle(Medium medium) {
    List<String> all =
        Stream.concat(
                model.disks.keySet().stream(), CreateActions.CSI_NAMES.stream().map("v1:"::concat))
            .filter(handle -> describes(medium, handle))
            .toList();
    return play.anyOf(all.stream().filter(handle -> owners(handle).isEmpty()).toList(), all)
        .orElse("v1:no-" + medium);
  }

  /** An object that misstates what its data is may show anything, so none is written. */
  private boolean describes(Medium medium, String handle) {
    return Stream.concat(
            Stream.ofNullable(model.disks.get(handle)).map(disk -> disk.medium),
            model.volumesWith(handle).stream().map(volume -> volume.medium))
        .allMatch(medium::equals);
  }

  private boolean apply(String what, Prediction prediction, ObjectNode json) {
    return play.attempt(what, prediction, () -> site.apply(json.toString()));
  }

  private Export exportOf(Pv volume) {
    return new Export(site.export(volume.name), volume, volume.handle, volume.size, volume.claim);
  }

  private void keep(Export export) {
    model.exports.add(export);
    if (model.exports.size() > EXPORTS_KEPT) {
      model.exports.remove(0);
    }
  }

  static String policy(boolean retain) {
    return retain ? "Retain" : "Delete";
  }

  private void setHandle(ObjectNode volume, String handle) {
    ObjectNode csi = spec(volume).withObjectProperty("csi").put("volumeHandle", handle);
    Map<String, String> marks =
        Optional.ofNullable(model.disks.get(handle)).map(disk -> disk.attributes).orElse(Map.of());
    if (csi.has("volumeAttributes") || !marks.isEmpty()) {
      marks.forEach(
          csi.withObjectProperty("volumeAttributes")
                  .remove(List.of(Copies.SOURCE, Copies.HOLDS_DATA))
              ::put);
    }
  }

  private static ObjectNode claimRef(ObjectNode volume) {
    return spec(volume).withObjectProperty("claimRef").put("namespace", "default");
  }

  private static ObjectNode spec(ObjectNode volume) {
    return volume.withObjectProperty("spec");
  }
}
