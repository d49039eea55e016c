package io.davit.lab.moves;

import static io.davit.lab.support.Cluster.API;
import static io.davit.lab.support.Node.NODE1;

import io.davit.api.Sizes;
import io.davit.core.internal.cluster.ApiResource;
import io.davit.core.internal.objects.ClaimObject;
import io.davit.core.internal.objects.VolumeObject;
import io.davit.lab.support.Archive;
import io.davit.lab.support.Cluster;
import io.davit.lab.support.Node;
import java.nio.file.Path;
import java.util.List;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.concurrent.Executors;
import java.util.concurrent.ScheduledExecutorService;
import java.util.concurrent.TimeUnit;

/**
 * Stands in for another vendor's provisioner, and serves the class "foreign". It keeps to
 * Kubernetes' contract for one: it waits for the scheduler's choice of a node, and deletes only a
 * Released volume that it made and whose policy is Delete. Each volume is a folder on a tmpfs of
 * its size, which kubelet mounts itself as a {@code local} volume.
 */
final class ForeignProvisioner implements AutoCloseable {
  private static final String NAME = "example.test/tmpfs";
  private static final Path DISKS = Archive.labState("foreign");

  private final ScheduledExecutorService thread = Executors.newSingleThreadScheduledExecutor();
  private final List<String> made = new CopyOnWriteArrayList<>();

  ForeignProvisioner() {
    Cluster.apply(
        """
        apiVersion: storage.k8s.io/v1
        kind: StorageClass
        metadata: {name: foreign}
        provisioner: %s
        volumeBindingMode: WaitForFirstConsumer
        """
            .formatted(NAME));
    var unused = thread.scheduleWithFixedDelay(this::serve, 0, 300, TimeUnit.MILLISECONDS);
  }

  /** Returns the file systems that it has on the first node. */
  List<Path> disks() {
    return disks(NODE1);
  }

  List<Path> disks(Node node) {
    return node.bash("findmnt -rno TARGET")
        .lines()
        .map(Path::of)
        .filter(path -> path.startsWith(DISKS))
        .toList();
  }

  private void serve() {
    try {
      API.list(ApiResource.CLAIM, "").stream()
          .map(ClaimObject::new)
          .filter(claim -> claim.className().equals("foreign") && claim.wantsVolume())
          .filter(claim -> claim.selectedNode().isPresent() && !made.contains(claim.uid()))
          .forEach(this::provision);
      API.list(ApiResource.VOLUME, "").stream()
          .map(VolumeObject::new)
          .filter(volume -> volume.provisionedBy().filter(NAME::equals).isPresent())
          .filter(volume -> volume.isReleased() && !volume.isBeingDeleted())
          .filter(volume -> volume.reclaimPolicy().equals(VolumeObject.DELETE))
          .forEach(this::delete);
    } catch (RuntimeException | AssertionError e) {
      System.out.println("the foreign provisioner will try again: " + e);
    }
  }

  private void provision(ClaimObject claim) {
    Path disk = DISKS.resolve(claim.provisionedName());
    Node.named(claim.selectedNode().orElseThrow())
        .bash(
            "mkdir -p %s; mount -t tmpfs -o size=%d foreign %1$s; mkdir %1$s/volume"
                .formatted(disk, claim.requestBytes()));
    made.add(claim.uid());
    Cluster.apply(
        """
        apiVersion: v1
        kind: PersistentVolume
        metadata: {name: %s, annotations: {pv.kubernetes.io/provisioned-by: %s}}
        spec:
          storageClassName: foreign
          persistentVolumeReclaimPolicy: Delete
          accessModes: [ReadWriteOnce]
          capacity: {storage: %s}
          claimRef: {namespace: %s, name: %s, uid: %s}
          local: {path: %s/volume}
          nodeAffinity:
            required:
              nodeSelectorTerms:
                - matchExpressions: [{key: kubernetes.io/hostname, operator: In, values: [%s]}]
        """
            .formatted(
                claim.provisionedName(),
                NAME,
                Sizes.format(claim.requestBytes()),
                claim.ref().namespace(),
                claim.name(),
                claim.uid(),
                disk,
                claim.selectedNode().orElseThrow()));
  }

  private void delete(VolumeObject volume) {
    Path disk = Path.of(volume.spec().at("/local/path").asText()).getParent();
    Node.named(volume.spec().path("nodeAffinity").findPath("values").path(0).asText())
        .bash("! mountpoint -q %s || umount %1$s".formatted(disk));
    API.delete(ApiResource.VOLUME, "", volume.name());
  }

  @Override
  public void close() {
    thread.shutdownNow();
  }
}
