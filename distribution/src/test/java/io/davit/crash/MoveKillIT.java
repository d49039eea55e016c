package io.davit.crash;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.davit.api.ObjectRef;
import io.davit.api.StorageException;
import io.davit.core.MountOptions;
import io.davit.core.claims.ClaimSpec;
import io.davit.core.claims.Claims;
import io.davit.core.moves.MoveListener;
import io.davit.core.moves.MovePhase;
import io.davit.core.moves.MoveProgress;
import io.davit.core.moves.MoveRequest;
import io.davit.core.moves.Moves;
import io.davit.core.moves.RollbackOptions;
import io.davit.testkit.FakeNode;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.EnumSource;

/** Kills each command that copies between back ends, at each point, with the real copy. */
class MoveKillIT {
  private static final Setup SETUP =
      new Setup("two back ends", home -> new TwoBackEnds(home, new FakeNode()), Set.of());
  private static final MoveRequest REQUEST = MoveRequest.to(TwoBackEnds.OTHER_CLASS).build();
  private static final MoveListener QUIET = new MoveListener() {};

  private enum Command {
    MOVE,
    FINISH,
    /** After the swap, to a volume that nobody has written. */
    ROLL_BACK,
    /** A rollback just before the swap. */
    GIVE_UP,
    /** After the swap. */
    DELETE,
    CREATE_FROM;

    void run(Claims claims) {
      Moves moves = claims.moves();
      switch (this) {
        case MOVE -> moves.apply(Site.CLAIM, REQUEST, QUIET);
        case FINISH -> moves.finish(Site.CLAIM, QUIET);
        case ROLL_BACK, GIVE_UP -> moves.rollBack(Site.CLAIM, RollbackOptions.defaults(), QUIET);
        case DELETE -> claims.deleteClaim(Site.CLAIM);
        case CREATE_FROM ->
            claims.create(
                ClaimSpec.builder(Site.COPY)
                    .fromClaim(Site.CLAIM.name())
                    .className(TwoBackEnds.OTHER_CLASS)
                    .build());
      }
    }

    List<Command> recoveries() {
      return switch (this) {
        case MOVE -> List.of(MOVE, ROLL_BACK, DELETE);
        case DELETE -> List.of(DELETE);
        case FINISH, ROLL_BACK, GIVE_UP, CREATE_FROM -> List.of(this, DELETE);
      };
    }
  }

  /** Leaves out the looks at the catalog during a pass, whose number depends on the clock. */
  private record BetweenPasses(Interference next) implements Interference {
    @Override
    public <T> T around(Effect<T> effect) {
      return next.around(effect);
    }

    @Override
    public void reading(String label) {
      boolean inPass =
          StackWalker.getInstance()
              .walk(
                  frames ->
                      frames.anyMatch(
                          frame ->
                              frame.getClassName().endsWith(".VolumeMirror")
                                  && frame.getMethodName().equals("run")));
      if (!inPass) {
        next.reading(label);
      }
    }

    @Override
    public void partway(String label) {
      next.partway(label);
    }
  }

  @ParameterizedTest
  @EnumSource
  void aKillAtAnyPointLosesAndLeaksNothing(
      Command command, @TempDir(factory = InMemory.class) Path folder) {
    List<Map.Entry<Integer, String>> found;
    try (Site site = leadUp(folder, command)) {
      KillPoints points = new KillPoints(site.folder);
      site.watch(() -> command.run(site.claims()), new BetweenPasses(points));
      found = List.copyOf(points.byNumber().entrySet());
    }
    List<Map.Entry<Integer, String>> places = Sample.MOVES.of(true, found);
    List<String> failures =
        places.parallelStream()
            .flatMap(
                place ->
                    command.recoveries().stream()
                        .flatMap(
                            recovery ->
                                play(folder, command, place.getKey(), recovery).stream()
                                    .map(
                                        failure ->
                                            "killed at %s; then %s: %s"
                                                .formatted(place, recovery, failure))))
            .toList();
    System.out.printf(
        "%s: %d of %d kills, %d failed%n", command, places.size(), found.size(), failures.size());
    new Sweep.Report(places.size(), failures).requireClean();
  }

  private static Optional<Throwable> play(
      Path folder, Command command, int point, Command recovery) {
    try (Site site = leadUp(folder, command)) {
      assertThat(site.kill(() -> command.run(site.claims()), point, BetweenPasses::new))
          .as("the moment came")
          .isTrue();
      String data =
          command == Command.MOVE && recovery != Command.DELETE
              ? writeIfAdmitted(site)
              : "precious";
      recover(site, recovery, data);
      site.clock.advanceOneMinute();
      site.claims().deleteClaim(Site.COPY);
      site.perform(Step.DELETE);
      new Inspection(site).expectDone(Step.DELETE);
      return Optional.empty();
    } catch (AssertionError | RuntimeException e) {
      return Optional.of(e);
    }
  }

  /** The application starts again before the operator does. Returns what the claim holds then. */
  private static String writeIfAdmitted(Site site) {
    if (site.claims().moves().list().stream().anyMatch(move -> move.phase() == MovePhase.MOVED)) {
      // A rollback would rightly refuse to lose this write.
      return "precious";
    }
    try {
      write(site, "acknowledged");
      return "acknowledged";
    } catch (StorageException refusal) {
      assertThat(refusal).hasMessageContaining("takes no new users");
      return "precious";
    }
  }

  private static void recover(Site site, Command recovery, String data) {
    site.clock.advanceOneMinute();
    Claims claims = site.claims();
    recovery.run(claims);
    if (recovery == Command.DELETE) {
      assertThat(claims.list()).doesNotContain(Site.CLAIM);
      return;
    }
    if (recovery == Command.MOVE) {
      Command.FINISH.run(claims);
    }
    boolean moved = recovery == Command.MOVE || recovery == Command.FINISH;
    assertThat(claims.objects().claims().get(Site.CLAIM).className())
        .contains(moved ? TwoBackEnds.OTHER_CLASS : BackEnd.CLASS);
    assertThat(claims.moves().list()).as("open moves").isEmpty();
    assertThat(claims.list()).hasSize(recovery == Command.CREATE_FROM ? 2 : 1);
    assertThat(site.backEnd.volumes()).as("doubled or lost volumes").hasSameSizeAs(claims.list());
    for (ObjectRef claim : claims.list()) {
      claims.mount(claim, site.target, MountOptions.defaults());
      assertThat(site.target.toFile().list()).as("the files").containsExactly("file");
      assertThat(site.target.resolve("file")).hasContent(data);
      site.perform(Step.UNMOUNT);
    }
  }

  private static Site leadUp(Path folder, Command command) {
    Site site = new Site(folder, SETUP, Site.Witness.NOBODY);
    site.perform(Step.PROVISION);
    write(site, "precious");
    if (command == Command.GIVE_UP) {
      MoveListener fatal =
          new MoveListener() {
            @Override
            public void progress(MoveProgress progress) {
              assertThat(progress.phase()).isNotEqualTo(MovePhase.SWAPPING);
            }
          };
      assertThatThrownBy(() -> site.claims().moves().apply(Site.CLAIM, REQUEST, fatal))
          .isInstanceOf(AssertionError.class);
    } else if (command != Command.MOVE && command != Command.CREATE_FROM) {
      Command.MOVE.run(site.claims());
    }
    return site;
  }

  private static void write(Site site, String text) {
    site.perform(Step.MOUNT);
    try {
      Files.writeString(site.target.resolve("file"), text);
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
    site.perform(Step.UNMOUNT);
  }
}
