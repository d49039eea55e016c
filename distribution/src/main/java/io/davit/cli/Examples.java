package io.davit.cli;

import static java.util.Map.entry;

import java.util.List;
import java.util.Map;

/** The examples in each command's help. A test parses them all. */
final class Examples {
  /** By command: lines as they are typed, each perhaps with a comment. */
  private static final Map<String, String> TEXTS =
      Map.ofEntries(
          entry(
              "davit",
              """
              davit create data 1Gi --mount volumes/data
              davit get claims
              davit mount --help                # each command has its own help
              """),
          entry(
              "davit create",
              """
              davit create data 1Gi --mount volumes/data
              davit create db 20Gi --class fast
              davit create copy --from db
              """),
          entry(
              "davit apply",
              """
              davit apply -f app.yaml
              davit apply -f manifests/ --mount /srv
              """),
          entry("davit validate", "davit validate -f app.yaml"),
          entry(
              "davit get",
              """
              davit get claims
              davit get volume pvc-1234 -o yaml
              davit get claims -A --cluster    # with pods, nodes and health
              """),
          entry(
              "davit mount",
              """
              davit mount data /srv/data
              davit mount data /srv/data --persist    # and at each boot
              davit mount --all                       # bring all back after a reboot
              """),
          entry(
              "davit unmount",
              """
              davit unmount /srv/data
              davit unmount data         # the claim, wherever it is mounted here
              """),
          entry(
              "davit expand",
              """
              davit expand data 20Gi     # to 20Gi
              davit expand data +5Gi     # by 5Gi
              """),
          entry("davit snapshot", "davit snapshot data monday"),
          entry("davit restore", "davit restore data monday"),
          entry(
              "davit move",
              """
              davit move data --to fast            # see what would happen
              davit move data --to fast --apply    # copy, and swap once it is unmounted
              davit move data --finish             # give up the old volume
              davit move --cluster -A --from-class gluster --to fast --evict --apply
              davit move --cluster --from-node worker-1 --evict --apply
              """),
          entry(
              "davit set",
              """
              davit set volumes --class fast 10.0.0.5=10.0.0.9            # see the plan
              davit set volumes --class fast 10.0.0.5=10.0.0.9 --apply
              davit set volumes --cluster --class fast sshSecretName=new-key --apply
              davit set volumes pvc-1234 servers- --apply                 # as recorded
              """),
          entry("davit detach", "davit detach data --node worker-1 --force"),
          entry(
              "davit delete",
              """
              davit delete claim data
              davit delete volume pvc-1234 --forget    # and leave its data alone
              """),
          entry(
              "davit explain",
              """
              davit explain data
              davit explain data -n shop --cluster
              """),
          entry(
              "davit export",
              """
              davit export data -o data.tar
              davit export data --snapshot monday -o monday.tar
              """),
          entry("davit import", "davit import data -f data.tar"),
          entry(
              "davit plugins",
              """
              davit plugins
              davit plugins describe glusterfs
              """),
          entry("davit plugins describe", "davit plugins describe iscsi -o markdown"),
          entry("davit plugins new", "davit plugins new mystore"),
          entry(
              "davit doctor",
              """
              davit doctor
              davit doctor --cluster
              davit doctor --cluster --bundle report.zip
              """),
          entry(
              "davit audit",
              """
              davit audit
              davit audit --cluster -o json
              """),
          entry("davit controller", "davit controller --kubeconfig admin.conf"),
          entry("davit node", "davit node --node-name worker-1"),
          entry("davit csi", "davit csi --plugin local --endpoint unix:///run/davit/csi.sock"),
          entry(
              "davit migrate",
              """
              davit migrate --kubeconfig admin.conf            # see what would happen
              davit migrate --kubeconfig admin.conf --apply
              """),
          entry("davit uninstall-check", "davit uninstall-check --driver glusterfs.davit.io"),
          entry("davit completion", "davit completion bash    # or zsh"));

  private Examples() {}

  static List<String> of(String qualifiedName) {
    return TEXTS.getOrDefault(qualifiedName, "").lines().toList();
  }
}
