package io.davit.lab.careless;

import static org.assertj.core.api.Assertions.assertThat;

import io.davit.lab.careless.Model.Disk;
import io.davit.lab.careless.Model.Hold;
import io.davit.lab.careless.Model.Pv;
import io.davit.lab.support.Shell;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Collection;
import java.util.Collections;
import java.util.Comparator;
import java.util.List;
import java.util.Map;
import java.util.function.Consumer;
import java.util.stream.Stream;

/** Plays one seed in a home of its own, then tidies up as an administrator would. */
public final class CarelessRun {
  private static final List<Step> DECK =
      Stream.of(Step.values())
          .flatMap(step -> Collections.nCopies(step.weight, step).stream())
          .toList();

  private final Play play;
  private final Model model;
  private final Checks checks;

  private CarelessRun(Play play) {
    this.play = play;
    model = play.model;
    checks = new Checks(model, play.site);
  }

  /** Fails with the steps so far, and how to replay them. */
  public static void play(long seed, int steps, Coverage coverage) {
    Path folder = newFolder();
    try (Site site = new Site(folder)) {
      CarelessRun run = new CarelessRun(new Play(seed, site, coverage));
      try {
        run.takeSteps(steps);
        run.tidyUp();
      } catch (RuntimeException | AssertionError failure) {
        throw new AssertionError(run.report(seed, steps, failure), failure);
      } finally {
        run.releaseByForce();
      }
    } finally {
      Shell.run("rm", "-rf", "--one-file-system", folder.toString());
    }
  }

  private void takeSteps(int steps) {
    while (play.history.size() < steps) {
      int before = play.history.size();
      Step step = play.oneOf(DECK);
      if (play.take(step)) {
        play.coverage.add(step);
      }
      if (play.history.size() > before) {
        new HandActions(play).detachOrphanedDevices();
        checks.afterEachStep();
      }
    }
  }

  /** Whatever the mess, ordinary commands must clear it. */
  private void tidyUp() {
    HandActions hands = new HandActions(play);
    MountActions mounts = new MountActions(play);
    DeleteActions deletes = new DeleteActions(play);
    each(model.holds, hands::letGo);
    each(model.targets.keySet(), mounts::unmount);
    each(model.leftovers.keySet(), mounts::unmount);
    // Copies go first, since each keeps its owned twin from being deleted.
    List<Pv> volumes = new ArrayList<>(model.volumes.values());
    volumes.sort(Comparator.comparing(volume -> volume.owned));
    each(
        volumes,
        volume -> {
          if (volume.state == Model.State.BOUND) {
            deletes.deleteClaim(model.claims.get(volume.claim));
          }
          if (model.volumes.containsKey(volume.name)) {
            deletes.deleteVolume(volume);
          }
        });
    each(model.snapshots.keySet(), new SnapshotActions(play)::delete);
    each(model.classes.keySet(), deletes::deleteClass);
    assertThat(play.site.objects()).as("objects that are left").isEmpty();
    checks.nothingIsStaged();
    checks.keptFileSystemsAreWhole();
    List.<Disk>copyOf(model.disks.values()).forEach(hands::removeUnreferenced);
  }

  private <T> void each(Collection<T> items, Consumer<T> action) {
    for (T item : List.copyOf(items)) {
      action.accept(item);
      checks.afterEachStep();
    }
  }

  /** After a failure, so that the next seed starts clean. */
  private void releaseByForce() {
    for (Hold hold : model.holds) {
      if (!hold.isFileSystem) {
        hold.release.run();
      }
    }
    List<Kernel.Mount> mounts = new ArrayList<>(Kernel.mountsBelow(play.site.folder));
    Collections.reverse(mounts);
    mounts.forEach(mount -> Shell.run("umount", "--lazy", mount.path().toString()));
    // The readers' devices first: each keeps the one below it.
    Kernel.loopsBelow(play.site.folder).entrySet().stream()
        .sorted(Comparator.comparing(loop -> !loop.getValue().startsWith("/dev/")))
        .map(Map.Entry::getKey)
        .forEach(device -> Shell.run("losetup", "--detach", device));
  }

  private String report(long seed, int steps, Throwable failure) {
    StringBuilder text = new StringBuilder("\n");
    for (int step = 0; step < play.history.size(); step++) {
      text.append("%4d %s\n".formatted(step + 1, play.history.get(step)));
    }
    return text
        + "seed %d failed at step %d: %s\nto replay it: lab/soak --careless --seed %1$d --seeds 1 --steps %4$d"
            .formatted(seed, play.history.size(), failure, steps)
            .replace("java.lang.AssertionError: ", "");
  }

  private static Path newFolder() {
    try {
      Path folder = Files.createTempDirectory("careless").toRealPath();
      Files.createDirectory(folder.resolve("targets"));
      return folder;
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
  }
}
