package io.davit.cli;

import io.davit.api.StorageException;
import io.davit.core.DavitBuilder;
import io.davit.core.claims.Claims;
import io.davit.core.kubernetes.ClusterMoves;
import io.davit.core.kubernetes.KubernetesCluster;
import io.davit.core.moves.MoveRequest;
import io.davit.core.moves.Moves;
import io.davit.core.moves.RollbackOptions;
import java.time.Duration;
import java.util.List;
import java.util.concurrent.Callable;
import java.util.function.ToIntFunction;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Command;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Model.CommandSpec;
import picocli.CommandLine.Option;
import picocli.CommandLine.ParentCommand;
import picocli.CommandLine.Spec;

@Command(
    name = "move",
    description = "Take claims' data to another class or node, and keep the claims.",
    sortOptions = false,
    customSynopsis = {
      "davit move CLAIMS --to CLASS [--apply] [OPTION...]",
      "       davit move CLAIMS --to-node NODE [--apply] [OPTION...]",
      "       davit move --from-node NODE [--apply] [OPTION...]",
      "       davit move CLAIMS --finish | --rollback [OPTION...]",
      "CLAIMS is CLAIM..., or any of -l, --from-class and --from-node."
    },
    footer = {
      "%nWithout --apply, --finish or --rollback it prints a plan and changes nothing.",
      "Here --timeout also limits each wait, such as for a pod to end; default: 30m."
    })
final class MoveCommand implements Callable<Integer> {
  private static final Duration STOP_PATIENCE = Duration.ofMinutes(2);
  private static final List<String> ONLY_WITH_TO =
      join(MoveRequestOptions.NAMES, "--apply", "--image", "--relay-image", "--sync-paused");
  private static final List<String> ONLY_IN_A_CLUSTER =
      List.of(
          "--evict",
          "--from-node",
          "--to-node",
          "--image",
          "--relay-image",
          "--sync-paused",
          "--davit-namespace");

  @ParentCommand private DavitCommand davit;
  @Spec private CommandSpec spec;
  @Mixin private MoveSelection selection;
  @Mixin private MoveRequestOptions copy;

  @Option(names = "--apply", description = "Move, or go on with an interrupted run.")
  private boolean apply;

  @Option(
      names = "--finish",
      description = "End the moves. Each old volume follows its reclaim policy.")
  private boolean finish;

  @Option(names = "--rollback", description = "End the moves, and go back to the old volumes.")
  private boolean rollback;

  @Option(
      names = "--force",
      description = "Roll back although what was written to the new volume is then lost.")
  private boolean force;

  @Mixin private ClusterOption cluster;

  @Option(
      names = "--evict",
      description = "Evict the claims' pods, as their disruption budgets allow; default: wait.")
  private boolean evict;

  @Option(names = "--image", paramLabel = "IMAGE", description = "The image of the copy's Jobs.")
  private @Nullable String image;

  @Option(
      names = "--relay-image",
      paramLabel = "IMAGE",
      description =
          "Davit's image, which carries the data between nodes; default: the controller's.")
  private @Nullable String relayImage;

  @Option(
      names = "--sync-paused",
      description = "Confirm that Argo CD, Flux and Helm will not touch the volumes meanwhile.")
  private boolean syncPaused;

  @Option(
      names = "--davit-namespace",
      paramLabel = "NAME",
      description =
          "Where a cluster keeps the moves' journals ("
              + ViewOptions.VARIABLE
              + "); default: davit-system.")
  private @Nullable String ownNamespace;

  @Mixin private OutputOption output;

  @Override
  public Integer call() {
    GivenOptions given = new GivenOptions(spec);
    refuseWhatDoesNotApply(given);
    selection.check(given);
    ToIntFunction<MoveRun> task = task();
    MoveText text =
        new MoveText(
            davit.out(),
            given.without(List.of("--apply", "--output")),
            given.without(join(ONLY_WITH_TO, "--evict", "--output")));
    try (Progress progress = new Progress(davit, "looking", output.form());
        Interruption signal = listen(progress)) {
      ToIntFunction<Moves> work =
          moves ->
              task.applyAsInt(new MoveRun(davit, moves, output.form(), text, progress, signal));
      try {
        return cluster.isChosen()
            ? cluster.ask(davit, (connected, runtime) -> inCluster(connected, runtime, work))
            : inCatalog(progress, work);
      } catch (StorageException failure) {
        // After a signal, the process ends as soon as this block does.
        progress.stop();
        return davit.report(failure);
      }
    }
  }

  private void refuseWhatDoesNotApply(GivenOptions given) {
    if (finish) {
      given.refuse(
          join(ONLY_WITH_TO, "--rollback", "--force", "--evict"), "does not go with --finish");
    } else if (rollback) {
      given.refuse(ONLY_WITH_TO, "does not go with --rollback");
    } else {
      given.refuse(List.of("--force"), "applies only to --rollback");
    }
    if (!cluster.isChosen()) {
      given.refuse(ONLY_IN_A_CLUSTER, ClusterOption.NOT_CHOSEN);
    }
  }

  /** Reads every value now, so that a bad one stops the command before anything is opened. */
  private ToIntFunction<MoveRun> task() {
    if (finish) {
      return run -> run.finish(selection, place());
    }
    if (rollback) {
      RollbackOptions given = RollbackOptions.defaults().withForce(force).withEvict(evict);
      RollbackOptions options = davit.timeout().map(given::withTimeout).orElse(given);
      return run -> run.rollBack(selection, options, place());
    }
    MoveRequest.Builder builder = copy.request(selection.fromNode()).evict(evict);
    davit.timeout().ifPresent(builder::timeout);
    MoveRequest request = DavitCommand.checked(builder::build);
    return run -> apply ? run.apply(selection, request) : run.plan(selection, request);
  }

  private String place() {
    return cluster.isChosen()
        ? "the cluster"
        : "the catalog (for a cluster, give --kubeconfig or --cluster)";
  }

  private Interruption listen(Progress progress) {
    boolean changes = apply || finish || rollback;
    return new Interruption(
        STOP_PATIENCE,
        () -> {
          if (changes) {
            progress.tell("stopping at a safe point");
          }
        },
        () ->
            progress.tell(
                "davit: it did not stop in time. No data has been lost, but the claim may be unusable until you repeat the command or give --rollback"));
  }

  private int inCatalog(Progress progress, ToIntFunction<Moves> work) {
    try (Claims claims = progress.open(davit.builder())) {
      return work.applyAsInt(claims.moves());
    }
  }

  private int inCluster(
      KubernetesCluster connected, DavitBuilder runtime, ToIntFunction<Moves> work) {
    try (ClusterMoves moves = DavitCommand.checked(() -> configure(connected)).moves(runtime)) {
      return work.applyAsInt(moves);
    }
  }

  private KubernetesCluster configure(KubernetesCluster connected) {
    KubernetesCluster named =
        ViewOptions.inNamespace(connected, ownNamespace).withSyncPaused(syncPaused);
    KubernetesCluster copying = image == null ? named : named.withImage(image);
    return relayImage == null ? copying : copying.withRelayImage(relayImage);
  }

  private static List<String> join(List<String> options, String... more) {
    return Stream.concat(options.stream(), Stream.of(more)).toList();
  }
}
