package io.davit.lab.claims;

import static io.davit.lab.csi.Pods.eventually;
import static io.davit.lab.support.Cluster.API;
import static org.assertj.core.api.Assertions.assertThat;

import io.davit.core.internal.cluster.ApiResource;
import io.davit.core.internal.cluster.Meta;
import io.davit.core.internal.objects.ClaimObject;
import io.davit.core.internal.objects.VolumeObject;
import io.davit.lab.csi.Release;
import io.davit.lab.support.Archive;
import io.davit.lab.support.Cluster;
import io.davit.lab.support.InProcess;
import io.davit.lab.support.Shell;
import java.nio.file.Path;
import java.util.List;
import java.util.stream.Stream;

/** A namespace, and the commands on its claims. */
record Tenant(String namespace) {
  private static boolean installed;

  /** Installs the chart and the classes "folder", "image" and "late", once. */
  static synchronized void install() {
    if (installed) {
      return;
    }
    Release.install("local.enabled=true");
    Cluster.apply(
        """
        ---
        {apiVersion: storage.k8s.io/v1, kind: StorageClass, metadata: {name: folder},
         provisioner: local.davit.io, allowVolumeExpansion: true}
        ---
        {apiVersion: storage.k8s.io/v1, kind: StorageClass, metadata: {name: image},
         provisioner: local.davit.io, allowVolumeExpansion: true, parameters: {fsType: ext4}}
        ---
        {apiVersion: storage.k8s.io/v1, kind: StorageClass, metadata: {name: late},
         provisioner: local.davit.io, reclaimPolicy: Retain, volumeBindingMode: WaitForFirstConsumer}
        """);
    installed = true;
  }

  static void addSnapshotClass() {
    API.create(
        ApiResource.SNAPSHOT_CLASS,
        ApiResource.SNAPSHOT_CLASS
            .object("", "local")
            .put("driver", "local.davit.io")
            .put("deletionPolicy", "Delete"));
  }

  static Tenant create(String namespace) {
    API.create(ApiResource.NAMESPACE, ApiResource.NAMESPACE.object("", namespace));
    eventually(() -> Cluster.kubectl("-n", namespace, "get", "serviceaccount", "default").ok());
    return new Tenant(namespace);
  }

  Shell.Result davit(String line) {
    return davit(Cluster.ADMIN_KUBECONFIG, line);
  }

  Shell.Result davit(Path kubeconfig, String line) {
    return InProcess.run(words(kubeconfig, line));
  }

  /** Returns the command for a process of its own. */
  List<String> command(Path kubeconfig, String line) {
    return new Archive(Archive.labState("unused-home"))
        .command(words(kubeconfig, line).toArray(String[]::new));
  }

  private List<String> words(Path kubeconfig, String line) {
    String limited = line.contains("--timeout") ? line : line + " --timeout 90s";
    return Stream.concat(
            Stream.of(limited.split(" ")), Stream.of("-n", namespace, "--kubeconfig=" + kubeconfig))
        .toList();
  }

  ClaimObject claim(String name) {
    return new ClaimObject(API.find(ApiResource.CLAIM, namespace, name).orElseThrow());
  }

  List<String> names(ApiResource kind) {
    return API.list(kind, namespace).stream().map(Meta::name).toList();
  }

  List<VolumeObject> volumes() {
    return API.list(ApiResource.VOLUME, "").stream()
        .map(VolumeObject::new)
        .filter(volume -> volume.claimKey().startsWith(namespace + "/"))
        .toList();
  }

  /** Starts the pod "app", which mounts a claim at /data. */
  void startPod(String claim) {
    Cluster.apply(
        """
        apiVersion: v1
        kind: Pod
        metadata: {name: app, namespace: %s}
        spec:
          automountServiceAccountToken: false
          terminationGracePeriodSeconds: 1
          containers:
            - {name: main, image: "lab.local/busybox:1", imagePullPolicy: Never,
               volumeMounts: [{name: data, mountPath: /data}]}
          volumes: [{name: data, persistentVolumeClaim: {claimName: %s}}]
        """
            .formatted(namespace, claim));
    Cluster.kubectl("-n", namespace, "wait", "--for=condition=Ready", "--timeout=90s", "pod/app")
        .ok();
  }

  String inPod(String script) {
    return Cluster.kubectl("-n", namespace, "exec", "app", "--", "sh", "-ec", script).ok().strip();
  }

  void stopPod() {
    Cluster.kubectl("-n", namespace, "delete", "pod/app").ok();
  }

  /** Waits until the commands have left nothing but these claims and so many volumes. */
  void assertOnly(int volumes, String... claims) {
    eventually(
        () -> {
          assertThat(names(ApiResource.CLAIM)).containsExactlyInAnyOrder(claims);
          assertThat(volumes()).hasSize(volumes);
          assertThat(names(ApiResource.JOB)).isEmpty();
          assertThat(names(ApiResource.POD)).isEmpty();
          assertThat(API.list(ApiResource.CONFIG_MAP, Release.NAMESPACE))
              .noneMatch(journal -> journal.path("data").toString().contains(namespace + "/"));
        });
  }
}
