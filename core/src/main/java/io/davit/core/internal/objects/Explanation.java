package io.davit.core.internal.objects;

import io.davit.api.ErrorKind;
import io.davit.api.ObjectRef;
import io.davit.api.StorageException;
import io.davit.core.Davit;
import io.davit.core.VolumeSpec;
import io.davit.core.claims.ClaimExplanation;
import io.davit.core.claims.ClaimInfo;
import io.davit.core.internal.loading.OtherDrivers;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.function.Consumer;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;

/** Says where a claim stands, from objects that may come from the catalog or from a cluster. */
public final class Explanation implements ClaimExplanation {
  public static final String LAST_FAILURE = "the last try failed: ";

  public static final String EVENT = "event: ";
  private static final Pattern FAILURE_EVENT =
      Pattern.compile("Warning (?:ProvisioningFailed|NoRoom): (.*)", Pattern.DOTALL);
  private static final int MOST_NEAR_MISSES = 20;

  private final ClaimObject claim;
  private @Nullable String match;
  private List<NearMiss> nearMisses = List.of();
  private @Nullable String provisioner;
  private @Nullable StorageException refusal;
  private @Nullable String lastFailure;
  private boolean waitsForConsumer;
  private List<String> events = List.of();
  private @Nullable Key source;
  private boolean waitsForSource;
  private boolean lacksPlugin;
  private final List<SnapshotObject> snapshots;
  private final List<String> lineageLines;

  private Explanation(
      ClaimObject claim,
      List<ClassObject> classes,
      List<VolumeObject> volumes,
      Optional<NodeFacts> node,
      Lineage lineage,
      Consumer<VolumeSpec> validation) {
    this.claim = claim;
    snapshots = lineage.snapshots();
    lineageLines = lineage.lines();
    if (!claim.is(Phase.PENDING)) {
      return;
    }
    MemoryVolumeIndex index = new MemoryVolumeIndex();
    volumes.forEach(index::put);
    match = VolumeMatcher.find(claim, index, node).map(VolumeObject::name).orElse(null);
    if (match != null) {
      return;
    }
    nearMisses = List.copyOf(Mismatches.nearMisses(claim, volumes.stream(), node));
    try {
      source = claim.dataSource().orElse(null);
      VolumeSpec request = request(claim.withoutDataSource(), classOf(claim, classes));
      validation.accept(request);
      if (source != null) {
        validation.accept(withSource(request, source, lineage));
      }
      provisioner = request.provisioner();
    } catch (StorageException e) {
      refusal = e;
    }
  }

  private VolumeSpec withSource(VolumeSpec request, Key from, Lineage lineage) {
    try {
      return lineage.withSource(request, from);
    } catch (StorageException e) {
      waitsForSource = e.kind() == ErrorKind.NOT_FOUND || e.kind() == ErrorKind.BUSY;
      throw e;
    }
  }

  /** Explains a claim of a catalog, whose volumes must be within this node's reach. */
  public static ClaimExplanation inCatalog(
      ClaimObject claim,
      List<ClassObject> classes,
      List<VolumeObject> volumes,
      NodeFacts node,
      Optional<String> lastFailure,
      Lineage lineage,
      Consumer<VolumeSpec> validation) {
    Explanation result =
        new Explanation(claim, classes, volumes, Optional.of(node), lineage, validation);
    result.lastFailure = lastFailure.orElse(null);
    return result;
  }

  /** Explains a claim of a cluster, which has events and a scheduler. */
  public static ClaimExplanation inCluster(
      ClaimObject claim,
      List<ClassObject> classes,
      List<VolumeObject> volumes,
      List<String> events,
      Lineage lineage,
      Davit runtime) {
    // The controller may have a plugin that this machine lacks.
    boolean lacksPlugin =
        classOf(claim, classes)
            .map(ClassObject::provisioner)
            .filter(name -> name.endsWith(".davit.io") && runtime.findPlugin(name).isEmpty())
            .isPresent();
    Consumer<VolumeSpec> validation = Explanation::refuseOtherDriver;
    Explanation result =
        new Explanation(
            claim,
            classes,
            volumes,
            Optional.empty(),
            lineage,
            lacksPlugin ? validation : validation.andThen(runtime::validate));
    result.lacksPlugin = lacksPlugin;
    result.waitsForConsumer =
        claim.is(Phase.PENDING)
            && claim.selectedNode().isEmpty()
            && classOf(claim, classes).filter(ClassObject::waitsForConsumer).isPresent();
    result.events = List.copyOf(events);
    result.lastFailure =
        events.stream()
            .map(FAILURE_EVENT::matcher)
            .filter(event -> claim.is(Phase.PENDING) && event.matches())
            .map(event -> event.group(1))
            .reduce((earlier, later) -> later)
            .orElse(null);
    return result;
  }

  /** The controller's flags cannot be seen from here. Under a take-over, the events say more. */
  private static void refuseOtherDriver(VolumeSpec request) {
    if (OtherDrivers.includes(request.provisioner())) {
      throw ErrorKind.UNSUPPORTED.error(
          "its class is left to the driver %1$s, unless that is gone and the controller has --take-over=%1$s",
          request.provisioner());
    }
  }

  @Override
  public ClaimInfo claim() {
    return new ClaimView(claim);
  }

  @Override
  public Optional<String> match() {
    return Optional.ofNullable(match);
  }

  @Override
  public List<NearMiss> nearMisses() {
    return nearMisses;
  }

  @Override
  public Optional<String> provisioner() {
    return Optional.ofNullable(provisioner);
  }

  @Override
  public Optional<StorageException> refusal() {
    return Optional.ofNullable(refusal);
  }

  @Override
  public Optional<String> lastFailure() {
    return Optional.ofNullable(lastFailure);
  }

  @Override
  public boolean waitsForConsumer() {
    return waitsForConsumer;
  }

  @Override
  public boolean waitsForSource() {
    return waitsForSource;
  }

  @Override
  public List<ObjectRef> snapshots() {
    return snapshots.stream().map(SnapshotObject::ref).toList();
  }

  @Override
  public List<String> events() {
    return events;
  }

  @Override
  public List<String> lines() {
    List<String> lines = new ArrayList<>(List.of(headline()));
    if (match != null) {
      lines.add("volume " + match + " matches, and has yet to be bound");
    } else if (claim.is(Phase.PENDING)) {
      if (source == null) {
        lines.addAll(nearMissLines());
      }
      lines.add(outlook());
    }
    lines.addAll(lineageLines);
    lastFailure()
        .filter(why -> lines.stream().noneMatch(line -> line.endsWith(why)))
        .ifPresent(why -> lines.add(LAST_FAILURE + why));
    if (waitsForConsumer) {
      lines.add(
          "its class binds with WaitForFirstConsumer, and no pod that uses it has been scheduled");
    }
    snapshots.forEach(one -> lines.add("it has " + Key.snapshot(one.ref()) + ", " + state(one)));
    events.forEach(event -> lines.add(EVENT + event));
    return List.copyOf(lines);
  }

  @Override
  public String toString() {
    return String.join("\n", lines());
  }

  private String headline() {
    String state = claim.isBeingDeleted() ? "being deleted" : claim.phase();
    Optional<String> volume = claim.volumeName().filter(name -> !claim.is(Phase.PENDING));
    return Key.claim(claim.ref())
        + " is "
        + state
        + volume.map("; its volume is "::concat).orElse("");
  }

  private String outlook() {
    if (refusal != null) {
      return (waitsForSource ? "it waits for its source: " : "Davit will provision none: ")
          + refusal.getMessage();
    }
    if (source == null && lastFailure != null) {
      return "class %s has asked %s for a volume, and got none"
          .formatted(claim.className(), provisioner);
    }
    if (lacksPlugin) {
      return "class %s is not checked, since this machine lacks the plugin of %s"
          .formatted(claim.className(), provisioner);
    }
    return source == null
        ? "class %s can provision it through %s".formatted(claim.className(), provisioner)
        : "class %s asks %s for a copy of %s".formatted(claim.className(), provisioner, source);
  }

  private static String state(SnapshotObject snapshot) {
    if (snapshot.isBeingDeleted()) {
      return "which is being deleted";
    }
    return snapshot.isReady()
        ? snapshot.takenAt().map(time -> "taken at " + time).orElse("which is ready")
        : "which is not ready" + snapshot.lastFailure().map(": "::concat).orElse("");
  }

  private List<String> nearMissLines() {
    if (nearMisses.isEmpty()) {
      return List.of("no existing volume is free for it");
    }
    List<String> lines = new ArrayList<>(List.of("no existing volume matches:"));
    nearMisses.stream()
        .limit(MOST_NEAR_MISSES)
        .forEach(
            miss ->
                lines.add("  volume " + miss.volume() + ": " + String.join("; ", miss.reasons())));
    if (nearMisses.size() > MOST_NEAR_MISSES) {
      lines.add("  and " + (nearMisses.size() - MOST_NEAR_MISSES) + " more that are no closer");
    }
    return lines;
  }

  private static Optional<ClassObject> classOf(ClaimObject claim, List<ClassObject> classes) {
    return classes.stream().filter(each -> each.name().equals(claim.className())).findAny();
  }

  /** Returns what to provision for a claim that nothing matches, or fails with why nothing is. */
  public static VolumeSpec request(ClaimObject claim, Optional<ClassObject> storageClass) {
    if (claim.volumeName().isPresent()) {
      throw ErrorKind.NOT_FOUND.error(
          "spec.volumeName asks for the volume %s, which is missing or does not fit; apply it, or remove the field to get a new, empty volume",
          claim.volumeName().get());
    }
    if (claim.className().isEmpty()) {
      throw ErrorKind.NOT_FOUND.error(
          claim.takesDefaultClass()
              ? "it names no class, and there is no default class"
              : "its class is \"\", which asks for an existing volume");
    }
    if (storageClass.isEmpty()) {
      throw ErrorKind.NOT_FOUND.error("there is no class \"%s\"", claim.className());
    }
    if (!storageClass.get().provisions()) {
      throw ErrorKind.NOT_FOUND.error("class %s has no provisioner", claim.className());
    }
    return claim.toSpec(storageClass.get());
  }
}
