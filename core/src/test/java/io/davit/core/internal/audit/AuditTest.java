package io.davit.core.internal.audit;

import static org.assertj.core.api.Assertions.assertThat;

import io.davit.api.ErrorKind;
import io.davit.api.ListRequest;
import io.davit.api.ListedVolume;
import io.davit.api.Lister;
import io.davit.api.Parameter;
import io.davit.api.PluginInfo;
import io.davit.api.StoragePlugin;
import io.davit.api.Volume;
import io.davit.api.VolumeRequest;
import io.davit.core.Davit;
import io.davit.core.VolumeSpec;
import io.davit.core.claims.AuditReport;
import io.davit.core.internal.audit.Inventory.Entry;
import io.davit.core.internal.audit.Inventory.Work;
import io.davit.core.internal.objects.Json;
import io.davit.core.internal.objects.PersistentVolumes;
import io.davit.core.internal.objects.VolumeObject;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.function.Function;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

class AuditTest {
  private static final Set<String> ON_BACK_END = ConcurrentHashMap.newKeySet();
  private static final AtomicInteger TIME_OUTS = new AtomicInteger();

  private static Davit runtime;

  private final List<VolumeSpec> places = new ArrayList<>(List.of(place("near")));
  private final List<Work> unfinished = new ArrayList<>();
  private final List<Entry> volumes = new ArrayList<>();

  /** A back end at "near", and a dead one at "far". */
  public static final class ShelfPlugin implements StoragePlugin, Lister {
    private static final Parameter<String> SERVER = Parameter.text("server").required();

    @Override
    public PluginInfo info() {
      return PluginInfo.builder("shelf").aliases("example/shelf").parameters(SERVER).build();
    }

    @Override
    public List<ListedVolume> list(ListRequest request) {
      reach(request.parameters().get(SERVER));
      return ON_BACK_END.stream()
          .filter(name -> !name.startsWith("adopted"))
          .map(name -> ListedVolume.of("h-" + name, "share_" + name))
          .toList();
    }

    @Override
    public boolean exists(VolumeRequest request) {
      reach(request.volume().requiredAttribute("server"));
      return ON_BACK_END.contains(request.volume().name());
    }

    private static void reach(String server) {
      if (server.equals("far")) {
        TIME_OUTS.incrementAndGet();
        throw ErrorKind.UNAVAILABLE.error("far does not answer");
      }
      if (server.equals("none")) {
        throw ErrorKind.UNSUPPORTED.error("it names no server to ask");
      }
    }
  }

  @BeforeAll
  static void start(@TempDir Path home) {
    runtime = Davit.builder().home(home).plugin(ShelfPlugin.class).build();
  }

  @AfterAll
  static void stop() {
    runtime.close();
  }

  @BeforeEach
  void clear() {
    ON_BACK_END.clear();
    TIME_OUTS.set(0);
  }

  @Test
  void aRecordThatHasGoneSinceItWasReadIsNeitherMissingNorATwin() {
    Entry old = entry("old", "near", false);
    volumes.add(
        new Entry("gone", old.handle(), old.origin(), "near", false, true, Optional::empty));
    assertThat(Audit.run(runtime, this::snapshot).findings()).isEmpty();

    volumes.add(old);
    ON_BACK_END.add("old");
    assertThat(Audit.run(runtime, this::snapshot).findings()).isEmpty();
  }

  @Test
  void aPluginThatHasNotLoadedKeepsItFromBeingClean(@TempDir Path folder) throws IOException {
    Files.writeString(folder.resolve("torn.jar"), "half of a jar");
    places.clear();
    try (Davit torn = Davit.builder().home(folder.resolve("home")).plugins(folder).build()) {
      AuditReport result = Audit.run(torn, this::snapshot);
      assertThat(result.isClean()).isFalse();
      assertThat(result.findings())
          .singleElement()
          .asString()
          .contains("unreachable", "plugin torn");
    }
  }

  private static VolumeSpec place(String server) {
    return VolumeSpec.builder(server, "shelf")
        .className(server)
        .parameter("server", server)
        .build();
  }

  private static Entry entry(String name, String server, boolean leaving) {
    Volume.Builder volume = Volume.builder("shelf.davit.io").name(name).handle("h-" + name);
    return new Entry(volume.attribute("server", server).build(), server, leaving, true);
  }

  private Inventory snapshot() {
    return new Inventory(
        List.copyOf(places), List.copyOf(unfinished), List.copyOf(volumes), Map.of());
  }

  /**
   * Runs an audit during which things happen: just after its first reading, and before its last.
   */
  private AuditReport audit(Runnable early, Runnable late) {
    AtomicInteger readings = new AtomicInteger();
    return Audit.run(
        runtime,
        () -> {
          if (readings.getAndIncrement() > 0) {
            late.run();
            return snapshot();
          }
          Inventory first = snapshot();
          early.run();
          return first;
        });
  }

  private AuditReport audit() {
    return audit(() -> {}, () -> {});
  }

  private static List<String> lines(AuditReport result) {
    return result.findings().stream().map(one -> one.verdict() + " " + one.name()).toList();
  }

  @Test
  void findsALeakAndALossOnceEachThroughTwoClasses() {
    places.add(VolumeSpec.builder("old", "example/shelf").parameter("server", "near").build());
    ON_BACK_END.addAll(List.of("kept", "adopted", "leaked"));
    Stream.of("kept", "adopted", "lost").forEach(name -> volumes.add(entry(name, "near", false)));

    AuditReport result = audit();

    assertThat(lines(result)).containsExactly("missing lost", "unreferenced share_leaked");
    assertThat(result.confirmed()).isEqualTo(2);
    assertThat(result.isClean()).isFalse();
  }

  @Test
  void unfinishedWorkOfTheSamePluginIsNoLeak() {
    ON_BACK_END.add("half-made");
    unfinished.add(new Work("elsewhere", Optional.of("local")));
    assertThat(lines(audit())).containsExactly("unreferenced share_half-made");

    unfinished.add(new Work("pvc-1", Optional.of("example/shelf")));
    AuditReport result = audit();

    assertThat(lines(result)).containsExactly("undecided share_half-made");
    assertThat(result.findings().get(0).detail()).endsWith("pvc-1");
    assertThat(result.isClean()).isTrue();
  }

  @Test
  void aVolumeThatIsBeingDeletedIsNeitherLostNorLeaked() {
    ON_BACK_END.add("not-yet");
    volumes.addAll(List.of(entry("already", "near", true), entry("not-yet", "near", true)));

    assertThat(lines(audit())).isEmpty();
  }

  @Test
  void aVolumeMadeDuringTheAuditIsNoLeak() {
    assertThat(
            lines(
                audit(
                    () -> ON_BACK_END.add("new"), () -> volumes.add(entry("new", "near", false)))))
        .isEmpty();
  }

  @Test
  void aVolumeDeletedAfterItWasListedIsNoLeak() {
    ON_BACK_END.add("old");
    volumes.add(entry("old", "near", false));

    AuditReport result =
        audit(
            () -> {},
            () -> {
              ON_BACK_END.clear();
              volumes.clear();
            });

    assertThat(lines(result)).isEmpty();
  }

  @Test
  void aVolumeDeletedBeforeItWasAskedAboutIsNoLoss() {
    ON_BACK_END.add("old");
    volumes.add(entry("old", "near", false));

    assertThat(lines(audit(ON_BACK_END::clear, () -> volumes.set(0, entry("old", "near", true)))))
        .isEmpty();
  }

  @Test
  void aDeadBackEndIsUnreachableAndIsNotAskedAboutEveryVolume() {
    places.add(place("far"));
    IntStream.range(0, 50).forEach(i -> volumes.add(entry("far-" + i, "far", false)));
    ON_BACK_END.add("adopted");
    volumes.add(entry("adopted", "near", false));

    AuditReport result = audit();

    assertThat(lines(result))
        .hasSize(51)
        .contains("unreachable class far")
        .allMatch(line -> line.startsWith("unreachable"));
    assertThat(result.confirmed()).isEqualTo(1);
    assertThat(result.isClean()).isFalse();
    assertThat(TIME_OUTS).hasValue(4);
  }

  @Test
  void anUnreadableRecordStopsNothingAndMakesNoLeak() {
    ON_BACK_END.add("odd");
    VolumeObject damaged = new VolumeObject(Json.parse("{\"metadata\": {\"name\": \"odd\"}}"));
    Function<VolumeObject, Entry> reader =
        object -> new Entry(PersistentVolumes.read(object.json(), runtime), "", false, true);

    AuditReport result =
        Audit.run(runtime, () -> Inventory.of(places, List.of(), Stream.of(damaged), reader));

    assertThat(lines(result)).containsExactly("unreachable odd", "undecided share_odd");
  }

  @Test
  void aClassThatNobodyCouldListIsNoProblem() {
    places.add(
        VolumeSpec.builder("a", "example/shelf")
            .className("anothers")
            .parameter("server", "far")
            .build());
    places.add(
        place("far").toBuilder()
            .parameter("csi.storage.k8s.io/provisioner-secret-name", "${pvc.name}")
            .build());
    assertThat(lines(audit())).containsExactly("unchecked class anothers", "unchecked class far");

    volumes.add(
        new Entry(
            entry("ours", "far", false).volume().get().orElseThrow(), "anothers", false, true));
    assertThat(lines(audit())).contains("unreachable class anothers");
  }

  @Test
  void whatCannotBeAskedAboutFromHereIsUnchecked() {
    volumes.add(entry("hand-made", "none", false));
    Volume.Builder local = Volume.builder("local.davit.io").name("on-a-node").handle("v1:abc");
    volumes.add(new Entry(local.build(), "", false, false));

    AuditReport result = audit();

    assertThat(lines(result)).containsExactly("unchecked on-a-node", "unchecked hand-made");
    assertThat(result.isClean()).isTrue();
  }
}
