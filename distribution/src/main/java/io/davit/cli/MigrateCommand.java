package io.davit.cli;

import io.davit.api.ErrorKind;
import io.davit.core.DavitBuilder;
import io.davit.core.kubernetes.KubernetesCluster;
import io.davit.core.kubernetes.Migration;
import io.davit.core.kubernetes.MigrationPlan;
import io.davit.core.kubernetes.MigrationReport;
import io.davit.core.kubernetes.VolumePlan;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.Callable;
import java.util.concurrent.CountDownLatch;
import java.util.concurrent.TimeUnit;
import java.util.stream.Collectors;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Command;
import picocli.CommandLine.Option;
import picocli.CommandLine.ParentCommand;

@Command(
    name = "migrate",
    description = "Turn a cluster's in-tree GlusterFS volumes into Davit's, in place.",
    sortOptions = false,
    footer = "%nWithout --apply or --rollback it prints a plan and changes nothing.")
final class MigrateCommand implements Callable<Integer> {
  private static final Duration STOP_PATIENCE = Duration.ofSeconds(20);
  private static final String RUN_AGAIN =
      "No data has been deleted, but that volume's claim may be Lost until you run --apply or --rollback again";

  @ParentCommand private DavitCommand davit;

  @Option(
      names = "--kubeconfig",
      paramLabel = "FILE",
      description = "The cluster; default: KUBECONFIG, ~/.kube/config, or the pod's own.")
  private @Nullable Path kubeconfig;

  @Option(names = "--apply", description = "Migrate, or finish an interrupted run.")
  private boolean apply;

  @Option(names = "--rollback", description = "Restore the saved originals.")
  private boolean rollback;

  @Option(
      names = {"-n", "--namespace"},
      paramLabel = "NAME",
      split = ",",
      description = "Only volumes whose claim is in one of these namespaces.")
  private List<String> namespaces = new ArrayList<>();

  @Option(
      names = "--class",
      paramLabel = "NAME",
      split = ",",
      description = "Only volumes of these classes.")
  private List<String> classes = new ArrayList<>();

  @Option(names = "--name", paramLabel = "NAME", split = ",", description = "Only these volumes.")
  private List<String> names = new ArrayList<>();

  @Option(
      names = "--force",
      description =
          "Migrate although a node lacks the driver; roll back although Kubernetes is 1.26 or later.")
  private boolean force;

  @Option(
      names = "--sync-paused",
      description = "Confirm that Argo CD, Flux and Helm will not touch the volumes meanwhile.")
  private boolean syncPaused;

  @Option(
      names = "--keep-classes",
      description = "Count the old classes as safe, since the controller has --take-over.")
  private boolean keepClasses;

  @Option(
      names = "--davit-namespace",
      paramLabel = "NAME",
      description = "Where originals and inline keys are saved; default: davit-system.")
  private String ownNamespace = "davit-system";

  @Option(
      names = {"-o", "--output"},
      paramLabel = "FORMAT",
      description = "table, json, or yaml for the replacement manifests.")
  private Output output = Output.TABLE;

  @Override
  public Integer call() {
    DavitBuilder builder = DavitCommand.checked(this::checkedBuilder);
    try (KubernetesCluster cluster = Clusters.connect(kubeconfig);
        ScratchHome home = new ScratchHome();
        Migration migration =
            cluster
                .withDavitNamespace(ownNamespace)
                .withSyncPaused(syncPaused)
                .migration(builder.home(home.path))
                .namespaces(namespaces)
                .classes(classes)
                .volumes(names)
                .force(force)
                .keepClasses(keepClasses)
                .open()) {
      return run(migration);
    }
  }

  private DavitBuilder checkedBuilder() {
    if (apply && rollback) {
      throw ErrorKind.INVALID.error("give either --apply or --rollback");
    }
    if ((apply || rollback) && output == Output.YAML) {
      throw ErrorKind.INVALID.error("-o yaml prints a plan's replacements; run it before or after");
    }
    return davit.builder().namespace(ownNamespace);
  }

  private int run(Migration migration) {
    MigrationPlan plan = DavitCommand.checked(rollback ? migration::planRollback : migration::plan);
    if (!apply && !rollback) {
      print(plan.report());
      return 0;
    }
    CountDownLatch ended = new CountDownLatch(1);
    Thread onSignal = new Thread(() -> stopGently(plan, ended), "davit-migrate-stop");
    Runtime.getRuntime().addShutdownHook(onSignal);
    try {
      MigrationReport report = plan.apply(this::showProgress);
      print(report);
      if (report.isComplete()) {
        return 0;
      }
      davit.err().println("davit: " + whyIncomplete(report));
      return 1;
    } finally {
      ended.countDown();
    }
  }

  /** A signal would most often strike while a claim is Lost, so that volume is finished first. */
  private void stopGently(MigrationPlan plan, CountDownLatch ended) {
    if (ended.getCount() == 0) {
      return;
    }
    plan.stop();
    davit.err().println("stopping after this volume");
    try {
      if (!ended.await(STOP_PATIENCE.toSeconds(), TimeUnit.SECONDS)) {
        davit.err().println("davit: it did not finish in time. " + RUN_AGAIN);
      }
    } catch (InterruptedException e) {
      Thread.currentThread().interrupt();
    }
  }

  private void print(MigrationReport report) {
    switch (output) {
      case TABLE -> new MigrationText(report, davit.out()).print(apply || rollback);
      case JSON -> output.print(MigrationManifests.json(report), davit.out());
      case YAML -> MigrationManifests.printReplacements(report, davit.out(), davit.err());
    }
  }

  private static String whyIncomplete(MigrationReport report) {
    if (!report.volumes(VolumePlan.Status.FAILED).isEmpty()) {
      return "stopped at the first failure. " + RUN_AGAIN;
    }
    return report.hasPending()
        ? "stopped; run it again to go on"
        : "some volumes were skipped, and are as they were";
  }

  private void showProgress(VolumePlan volume, int count, int total) {
    String reasons = volume.reasons().stream().map(": "::concat).collect(Collectors.joining());
    davit
        .err()
        .println(
            "[" + count + "/" + total + "] " + volume.name() + " " + volume.status() + reasons);
  }
}
