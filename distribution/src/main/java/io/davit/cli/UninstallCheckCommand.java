package io.davit.cli;

import io.davit.core.kubernetes.KubernetesCluster;
import java.util.ArrayList;
import java.util.List;
import java.util.Set;
import java.util.TreeSet;
import java.util.concurrent.Callable;
import picocli.CommandLine.Command;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Option;
import picocli.CommandLine.ParentCommand;

@Command(
    name = "uninstall-check",
    description = "List the volumes in a cluster that are still mounted or attached.",
    footer = {
      "%nThe Helm chart runs it before an uninstall.",
      "Exit code 1: a volume is in use, or the cluster could not be asked."
    })
final class UninstallCheckCommand implements Callable<Integer> {
  @ParentCommand private DavitCommand davit;
  @Mixin private ClusterOption cluster;

  @Option(
      names = "--driver",
      paramLabel = "NAME",
      required = true,
      description = "A CSI driver whose volumes count; may be repeated.")
  private Set<String> drivers = new TreeSet<>();

  @Option(
      names = "--advice",
      paramLabel = "LINE",
      description = "Print this unless the check passes; may be repeated.")
  private List<String> advice = new ArrayList<>();

  @Override
  public Integer call() {
    int exit;
    try (KubernetesCluster connected = cluster.connect()) {
      exit = print(connected.usesOf(drivers));
    } catch (RuntimeException e) {
      exit = davit.report(e);
    }
    if (exit != 0) {
      advice.forEach(davit.out()::println);
    }
    return exit;
  }

  private int print(List<String> uses) {
    if (uses.isEmpty()) {
      davit.out().println("no pod or attachment uses a volume of " + String.join(", ", drivers));
      return 0;
    }
    uses.forEach(davit.out()::println);
    davit.out().println("Without Davit nothing can unmount or detach these. End their pods first.");
    return 1;
  }
}
