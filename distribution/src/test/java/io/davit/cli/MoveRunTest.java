package io.davit.cli;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.davit.api.AccessMode;
import io.davit.api.ErrorKind;
import io.davit.api.FileFeature;
import io.davit.api.ObjectRef;
import io.davit.api.Sizes;
import io.davit.api.StorageException;
import io.davit.api.VolumeMode;
import io.davit.core.claims.InputException;
import io.davit.core.internal.mirror.PassProgress;
import io.davit.core.internal.moving.Losses;
import io.davit.core.internal.moving.MoveStep;
import io.davit.core.internal.moving.OpenMove;
import io.davit.core.internal.moving.PlannedMove;
import io.davit.core.moves.ClaimSelection;
import io.davit.core.moves.MoveInfo;
import io.davit.core.moves.MoveListener;
import io.davit.core.moves.MovePhase;
import io.davit.core.moves.MovePlan;
import io.davit.core.moves.MoveRequest;
import io.davit.core.moves.Moves;
import io.davit.core.moves.RollbackOptions;
import java.io.PrintWriter;
import java.io.StringWriter;
import java.time.Duration;
import java.time.Instant;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.OptionalLong;
import java.util.Set;
import java.util.concurrent.atomic.AtomicLong;
import java.util.function.Consumer;
import java.util.function.ToIntBiFunction;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import picocli.CommandLine;

/** What {@code move} prints and in which order it works, given plans and failures. */
class MoveRunTest {
  private static final MoveRequest REQUEST =
      MoveRequest.to("fast")
          .allowLossOf(Set.of(FileFeature.OWNERS))
          .allowFewerAccessModes(true)
          .build();

  private final StringWriter out = new StringWriter();
  private final StringWriter err = new StringWriter();
  private final DavitCommand davit = new DavitCommand(new PrintWriter(out), new PrintWriter(err));
  private final Map<String, Consumer<PlannedMove>> findings = new HashMap<>();
  private final Map<String, StorageException> failures = new HashMap<>();
  private final List<String> tried = new ArrayList<>();

  private static OpenMove moved(ObjectRef claim) {
    return new OpenMove(
        claim,
        MovePhase.MOVED,
        Optional.of("slow"),
        "fast",
        "pvc-1",
        Optional.of("pvc-2"),
        Instant.parse("2026-03-04T05:06:07.890Z"),
        false,
        false,
        Optional.empty(),
        Optional.empty(),
        Optional.empty());
  }

  private int run(Output output, ToIntBiFunction<MoveRun, MoveSelection> task, String... claims) {
    MoveText text = new MoveText(davit.out(), "davit move a --to fast", "davit move a");
    try (Progress progress = new Progress(davit, "", output);
        Interruption signal = new Interruption(Duration.ZERO, () -> {}, () -> {})) {
      return task.applyAsInt(
          new MoveRun(davit, new Scripted(), output, text, progress, signal),
          CommandLine.populateCommand(new MoveSelection(), claims));
    }
  }

  private int plan(Output output, String... claims) {
    return run(output, (run, selection) -> run.plan(selection, REQUEST), claims);
  }

  private int apply(String... claims) {
    return run(Output.JSON, (run, selection) -> run.apply(selection, REQUEST), claims);
  }

  private int finish(String... claims) {
    return run(Output.JSON, (run, selection) -> run.finish(selection, "the catalog"), claims);
  }

  private List<String> statuses() {
    return Json.parse(out.toString()).findValuesAsText("status");
  }

  private static void loseAndStop(PlannedMove plan) {
    plan.user("pod db-0");
    plan.note("a note from a \u001b[2J tenant");
    plan.losses(
        new Losses(Set.of(), Set.of(FileFeature.OWNERS), Set.of(AccessMode.READ_WRITE_MANY)));
  }

  @Test
  void thePlanOfOneClaimRepeatsNoName() {
    findings.put("a", MoveRunTest::loseAndStop);

    assertThat(plan(Output.TABLE, "a")).isZero();

    assertThat(out.toString())
        .isEqualTo(
            """
            CLAIM       FROM   TO     DATA    SIZE   FITS   STATUS
            default/a   slow   fast   1.5Gi   10Gi   yes    ready

            Copy:
              rsync

            Must stop for the last pass:
              pod db-0

            Lost:
              owners, ReadWriteMany

            Notes:
              a note from a  [2J tenant

            This is a plan, and nothing has changed. To carry it out:
              davit move a --to fast --apply
            """);
  }

  @Test
  void thePlanOfFiftySaysEachThingOnce() {
    String[] claims = IntStream.range(10, 60).mapToObj(n -> "c" + n).toArray(String[]::new);
    findings.put("c11", MoveRunTest::loseAndStop);
    findings.put("c12", plan -> plan.used(11 * Sizes.GIB));

    assertThat(plan(Output.TABLE, claims)).isZero();

    assertThat(out.toString())
        .containsPattern("default/c12 .* 11Gi +10Gi +no +blocked")
        .contains(
            "Claims: 49 ready, 1 blocked; 85Gi to copy\n\nCopy:\n  rsync\n",
            "  default/c11: pod db-0\n",
            "default/c15 and 44 more",
            "Blocked:\n  default/c12:\n    it holds 11Gi")
        .doesNotContain("To carry it out");
  }

  @Test
  void theJsonKeepsItsShape() {
    findings.put("a", MoveRunTest::loseAndStop);

    plan(Output.JSON, "a");

    assertThat(Json.parse(out.toString()))
        .isEqualTo(
            Json.parse(
                """
                {"claims": [{"claim": "default/a", "status": "ready", "fromClass": "slow", "toClass": "fast",
                  "sizeBytes": 10737418240, "usedBytes": 1610612736, "method": "rsync", "users": ["pod db-0"],
                  "lostFeatures": ["owners"], "lostAccessModes": ["ReadWriteMany"], "reasons": [],
                  "notes": ["a note from a \\u001b[2J tenant"]}]}
                """));
    assertThat(MoveJson.of(moved(ObjectRef.parse("team/a"))))
        .isEqualTo(
            Json.parse(
                """
                {"claim": "team/a", "phase": "moved", "fromClass": "slow", "toClass": "fast", "oldVolume": "pvc-1",
                  "newVolume": "pvc-2", "startedAt": "2026-03-04T05:06:07Z", "claimDeleted": false}
                """));
  }

  @Test
  void aBlockedClaimStillYieldsJson() {
    findings.put("b", plan -> plan.block(ErrorKind.BUSY, "it is busy"));

    assertThatThrownBy(() -> apply("a", "b")).isInstanceOf(InputException.class);

    assertThat(tried).isEmpty();
    assertThat(statuses()).containsExactly("ready", "blocked");
  }

  @Test
  void theFirstFailureStopsTheRunAndIsNoLongerBadUsage() {
    failures.put("b", new InputException(ErrorKind.INVALID, "its class has gone"));

    assertThat(apply("a", "b", "c")).isEqualTo(1);

    assertThat(tried).containsExactly("a", "b");
    assertThat(statuses()).containsExactly("moved", "failed", "ready");
    assertThat(out.toString()).contains("\"error\": \"its class has gone\"");
    assertThat(err.toString()).contains("davit: its class has gone", "1 more claim was not tried");
  }

  @Test
  void finishingGoesOnAfterARefusalButNotAfterAFailure() {
    failures.put("a", new InputException(ErrorKind.INVALID, "it has not moved yet"));
    failures.put("c", ErrorKind.UNAVAILABLE.error("the server is down"));

    assertThat(finish("a", "b", "c", "d")).isEqualTo(1);

    assertThat(statuses()).containsExactly("failed", "finished", "failed", "not-tried");
    assertThat(err.toString()).contains("it has not moved yet", "the server is down");
    assertThat(finish("a")).isEqualTo(2);
    assertThat(finish("a", "b")).isEqualTo(1);
  }

  @Test
  void withNoTerminalEachStepGetsALineAndThenOneEveryHalfMinute() {
    ObjectRef claim = ObjectRef.parse("team/a");
    AtomicLong now = new AtomicLong();
    try (Progress progress = new Progress(davit, "")) {
      MoveDisplay display = new MoveDisplay(progress, "[1/2] ", now::get);
      for (int seconds = 0; seconds < 70; seconds++) {
        Duration elapsed = Duration.ofSeconds(seconds);
        now.set(elapsed.toNanos());
        OptionalLong done = OptionalLong.of(seconds * 40L * Sizes.MIB);
        PassProgress pass =
            new PassProgress("copying", done, OptionalLong.of(5 * Sizes.GIB), elapsed);
        display.progress(new MoveStep(claim, MovePhase.COPYING, pass));
      }
      display.progress(MoveStep.of(claim, MovePhase.STOPPING, "waiting for pod db-0 to end"));
    }

    assertThat(err.toString().lines())
        .containsExactly(
            "[1/2] team/a: copying",
            "[1/2] team/a: copying, 1.2Gi of 5Gi, 40Mi/s, 1m38s left",
            "[1/2] team/a: copying, 2.3Gi of 5Gi, 40Mi/s, 1m8s left",
            "[1/2] team/a: waiting for pod db-0 to end");
  }

  @ParameterizedTest
  @CsvSource({
    "0,0",
    "1023,1023",
    "1024,1Ki",
    "10200,10Ki",
    "1048500,1Mi",
    "9223372036854775807,8Ei"
  })
  void amountsAreRounded(long bytes, String text) {
    assertThat(Amounts.bytes(bytes)).isEqualTo(text);
  }

  private final class Scripted implements Moves {
    @Override
    public MovePlan plan(ObjectRef claim, MoveRequest request) {
      PlannedMove plan = new PlannedMove(claim, request);
      plan.source(Optional.of("slow"), VolumeMode.FILESYSTEM, 10 * Sizes.GIB, Sizes.GIB);
      plan.used(1536 * Sizes.MIB);
      plan.method("rsync");
      findings.getOrDefault(claim.name(), unused -> {}).accept(plan);
      return plan;
    }

    @Override
    public Optional<MoveInfo> apply(ObjectRef claim, MoveRequest request, MoveListener listener) {
      finish(claim, listener);
      return Optional.of(moved(claim));
    }

    @Override
    public boolean finish(ObjectRef claim, MoveListener listener) {
      tried.add(claim.name());
      if (failures.containsKey(claim.name())) {
        throw failures.get(claim.name());
      }
      listener.changed("a line that must not get into the JSON");
      return true;
    }

    @Override
    public boolean rollBack(ObjectRef claim, RollbackOptions options, MoveListener listener) {
      throw new AssertionError("nothing is rolled back");
    }

    @Override
    public List<ObjectRef> select(ClaimSelection selection) {
      throw new AssertionError("the claims are named");
    }

    @Override
    public List<MoveInfo> list() {
      throw new AssertionError("the claims are named");
    }
  }
}
