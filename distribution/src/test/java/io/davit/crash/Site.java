package io.davit.crash;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.catchThrowable;

import io.davit.api.ObjectRef;
import io.davit.api.StorageException;
import io.davit.api.VolumeMode;
import io.davit.core.Davit;
import io.davit.core.DavitBuilder;
import io.davit.core.MountOptions;
import io.davit.core.NodeId;
import io.davit.core.claims.ClaimSpec;
import io.davit.core.claims.Claims;
import io.davit.core.claims.ClaimsListener;
import io.davit.core.claims.Manifests;
import java.io.IOException;
import java.io.PrintWriter;
import java.io.StringWriter;
import java.io.UncheckedIOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.List;
import java.util.Optional;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.function.UnaryOperator;

/** One home with one claim on one back end, and the runtime that serves it for now. */
final class Site implements AutoCloseable {
  static final ObjectRef CLAIM = ObjectRef.of("team", "data");
  static final ObjectRef COPY = ObjectRef.of("team", "copy");
  static final ObjectRef SNAPSHOT = ObjectRef.of("team", "monday");
  private static final NodeId OTHER_NODE = NodeId.of("two", "iqn.2026-01.test.node:two");

  final Path folder;
  final Path home;
  final Path target;
  final BackEnd backEnd;
  final VolumeMode volumeMode;
  final Freezer freezer = new Freezer();
  final SiteClock clock = new SiteClock();

  /** What the user has been told: progress, notices and errors. */
  final List<String> told = new CopyOnWriteArrayList<>();

  /** What the stand-ins have refused as dangerous, which the runtime would turn into an error. */
  private final List<AssertionError> objections = new CopyOnWriteArrayList<>();

  private final Interference switchboard = new Switchboard();
  private final Witness witness;
  private volatile Interference interference = Interference.NONE;
  private Claims claims;
  private CatalogTap catalog;

  /** Someone who watches a site through all its runtimes. */
  interface Witness {
    Witness NOBODY = new Witness() {};

    default DavitBuilder equip(DavitBuilder builder) {
      return builder;
    }

    /** Is called after each step, however that has ended. */
    default void look(Site site) {}
  }

  Site(Path parent, Setup setup, Witness witness) {
    this.witness = witness;
    try {
      folder = Files.createTempDirectory(parent, "site").toRealPath();
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
    home = folder.resolve("home");
    target = folder.resolve("target");
    volumeMode = setup.volumeMode();
    backEnd = setup.backEnd().apply(home);
    backEnd.onStep(switchboard::partway);
    claims = openRuntime();
    claims.apply(Manifests.parse(backEnd.manifests()));
    catalog = CatalogTap.install(claims, switchboard);
  }

  Claims claims() {
    return claims;
  }

  List<String> catalogRows() {
    return catalog.rows();
  }

  List<AssertionError> objections() {
    return objections;
  }

  long sizeAfter(Step step) {
    return backEnd.unitBytes() * (step.leavesGrown() ? 3 : 2);
  }

  void perform(Step step) {
    attempt(step, Interference.NONE)
        .ifPresent(
            error -> {
              throw error;
            });
  }

  /** Tries a step, and returns how it failed. */
  Optional<StorageException> attempt(Step step, Interference disturbance) {
    Optional<StorageException> failure = Optional.empty();
    interference = disturbance;
    try {
      call(step);
    } catch (StorageException e) {
      failure = Optional.of(e);
      StringWriter trace = new StringWriter();
      e.printStackTrace(new PrintWriter(trace));
      told.add(trace + e.detail().orElse(""));
    } finally {
      interference = Interference.NONE;
    }
    freezer.letKeepersWork();
    witness.look(this);
    return failure;
  }

  /** Tries a step in a process that is killed, and starts another. Returns false if it survived. */
  boolean kill(Step step, int point) {
    return kill(() -> call(step), point, kill -> kill);
  }

  /** Like {@link #kill(Step, int)} for any work, and for the moments that a filter passes on. */
  boolean kill(Runnable work, int point, UnaryOperator<Interference> filter) {
    Kill kill = new Kill(folder, point);
    interference = filter.apply(kill);
    Throwable end = catchThrowable(work::run);
    claims.close();
    interference = Interference.NONE;
    freezer.killKeepers();
    kill.disk().ifPresentOrElse(DiskImage::restore, () -> assertThat(end).isNull());
    start();
    return kill.disk().isPresent();
  }

  /** Lets an observer see some work. */
  void watch(Runnable work, Interference observer) {
    interference = observer;
    try {
      work.run();
    } finally {
      interference = Interference.NONE;
    }
  }

  void restart() {
    claims.close();
    start();
  }

  @Override
  public void close() {
    try (backEnd) {
      claims.close();
    }
    DiskImage.erase(folder);
  }

  private void start() {
    claims = openRuntime();
    catalog = CatalogTap.install(claims, switchboard);
  }

  private void call(Step step) {
    Davit runtime = claims.runtime();
    switch (step) {
      case PROVISION -> provision();
      case ATTACH -> runtime.attach(claims.volume(CLAIM), OTHER_NODE, false);
      case DETACH -> runtime.detach(claims.volume(CLAIM), OTHER_NODE);
      case FENCE -> runtime.fence(claims.volume(CLAIM), OTHER_NODE);
      case MOUNT, MOUNT_GROWN -> claims.mount(CLAIM, target, MountOptions.defaults());
      case EXPAND, EXPAND_UNMOUNTED -> claims.expand(CLAIM, sizeAfter(step));
      case UNMOUNT -> runtime.unmount(target);
      case DELETE, DELETE_SOURCE -> claims.deleteClaim(CLAIM);
      case SNAPSHOT, SNAPSHOT_MOUNTED -> claims.snapshots().take(CLAIM, SNAPSHOT.name());
      case RESTORE -> claims.create(ClaimSpec.builder(COPY).fromSnapshot(SNAPSHOT.name()).build());
      case ROLL_BACK -> claims.snapshots().restore(CLAIM, SNAPSHOT.name());
      case CLONE -> claims.create(ClaimSpec.builder(COPY).fromClaim(CLAIM.name()).build());
      case DELETE_CLONE -> claims.deleteClaim(COPY);
      case DELETE_SNAPSHOT, DELETE_LAST_SNAPSHOT -> claims.snapshots().delete(SNAPSHOT);
    }
  }

  private void provision() {
    String claim =
        """
        apiVersion: v1
        kind: PersistentVolumeClaim
        metadata: {namespace: %s, name: %s}
        spec:
          storageClassName: %s
          volumeMode: %s
          accessModes: [ReadWriteOnce]
          resources: {requests: {storage: "%d"}}
        """
            .formatted(
                CLAIM.namespace(),
                CLAIM.name(),
                BackEnd.CLASS,
                volumeMode,
                sizeAfter(Step.PROVISION));
    Optional<StorageException> problem = claims.apply(Manifests.parse(claim)).get(0).problem();
    if (problem.isPresent()) {
      throw problem.get();
    }
  }

  private Claims openRuntime() {
    DavitBuilder builder =
        Davit.builder()
            .home(home)
            .localPlugin(false)
            .clock(clock.asClock())
            .timeout(Duration.ofMinutes(1));
    return Claims.open(
        witness.equip(ServiceTaps.install(builder, backEnd, freezer, switchboard)),
        new ClaimsListener() {
          @Override
          public void changed(String line) {
            told.add(line);
          }

          @Override
          public void notice(String line) {
            told.add(line);
          }
        });
  }

  /** Connects the taps, which last as long as a runtime, to the interference of the moment. */
  private final class Switchboard implements Interference {
    @Override
    public <T> T around(Effect<T> effect) {
      try {
        return interference.around(effect);
      } catch (AssertionError e) {
        objections.add(e);
        throw e;
      }
    }

    @Override
    public void reading(String label) {
      interference.reading(label);
    }

    @Override
    public void partway(String label) {
      interference.partway(label);
    }
  }
}
