package io.davit.lab.support;

import static org.awaitility.Awaitility.await;

import com.fasterxml.jackson.databind.node.ObjectNode;
import io.davit.core.internal.cluster.ApiResource;
import io.davit.core.internal.cluster.Meta;
import io.davit.standin.heketi.Fault;
import io.davit.standin.heketi.HeketiStandIn;
import java.time.Duration;
import java.util.List;
import java.util.concurrent.Callable;
import java.util.stream.IntStream;

/** The steps that the tests and the benchmarks of outages share, on claims in one namespace. */
public final class Outages implements AutoCloseable {
  private static final String HAND_OFF = "volume.kubernetes.io/storage-provisioner";

  private final HeketiStandIn hanging = HeketiStandIn.builder().start();
  private final String namespace;
  private final String healthyClass;

  /** Makes a class for the healthy back end. The namespace must exist. */
  public Outages(String namespace, HeketiStandIn healthy) {
    this.namespace = namespace;
    healthyClass = storageClass("healthy", healthy);
    hanging.inject(Fault.hang(".*").times(Integer.MAX_VALUE));
  }

  /** Returns once all the claims are the controller's, and the back end has left a call hanging. */
  public void queueOnHangingBackEnd(int classes, int claimsEach) {
    for (int i = 0; i < classes; i++) {
      String name = "hanging-" + i;
      createClaims(name, storageClass(name, hanging), claimsEach);
    }
    until(() -> claims("").stream().noneMatch(claim -> Meta.annotation(claim, HAND_OFF).isEmpty()));
    until(() -> hanging.count(".*") > 0);
  }

  /** Creates claims of the healthy class, and returns the seconds until all are Bound. */
  public double bindHealthyClaims(String batch, int count) {
    long began = System.nanoTime();
    createClaims(batch, healthyClass, count);
    until(() -> claims("batch=" + batch).stream().allMatch(Outages::isBound));
    return (System.nanoTime() - began) / 1e9;
  }

  public long pendingClaims() {
    return claims("").stream().filter(claim -> !isBound(claim)).count();
  }

  /** Freezes the API server while an action runs. */
  public static void whileApiServerIsPaused(Runnable action) {
    String pid = Shell.bash("cut -d' ' -f1 " + Archive.labState("k8s/apiserver.pid"));
    Shell.bash("kill -STOP " + pid);
    try {
      action.run();
    } finally {
      Shell.bash("kill -CONT " + pid);
    }
  }

  public void deleteClaims(String batch) {
    Cluster.CLIENT
        .persistentVolumeClaims()
        .inNamespace(namespace)
        .withLabel("batch", batch)
        .delete();
  }

  /** Removes the claims, and the intents of a controller that has been killed. */
  public void removeUnfinishedWork(String controllerNamespace) {
    Cluster.CLIENT.persistentVolumeClaims().inNamespace(namespace).delete();
    Cluster.CLIENT
        .configMaps()
        .inNamespace(controllerNamespace)
        .withLabel("davit.io/intent")
        .delete();
    until(() -> claims("").isEmpty());
  }

  @Override
  public void close() {
    hanging.close();
  }

  private String storageClass(String suffix, HeketiStandIn heketi) {
    ObjectNode storageClass = ApiResource.CLASS.object("", namespace + "-" + suffix);
    storageClass
        .put("provisioner", "glusterfs.davit.io")
        .putObject("parameters")
        .put("resturl", heketi.url())
        .put("restuser", "admin")
        .put("restuserkey", HeketiStandIn.KEY);
    return Meta.name(Cluster.API.create(ApiResource.CLASS, storageClass));
  }

  private void createClaims(String batch, String className, int count) {
    IntStream.range(0, count)
        .parallel()
        .forEach(
            i -> {
              ObjectNode claim = ApiResource.CLAIM.object(namespace, batch + "-" + i);
              claim.withObject("/metadata/labels").put("batch", batch);
              claim.withObject("/spec/resources/requests").put("storage", "1Gi");
              claim.withObject("/spec").put("storageClassName", className);
              claim.withArray("/spec/accessModes").add("ReadWriteMany");
              Cluster.API.create(ApiResource.CLAIM, claim);
            });
  }

  private List<ObjectNode> claims(String labels) {
    return Cluster.API.list(ApiResource.CLAIM, namespace, labels, "");
  }

  private static boolean isBound(ObjectNode claim) {
    return claim.at("/status/phase").asText().equals("Bound");
  }

  private static void until(Callable<Boolean> condition) {
    await().pollInterval(Duration.ofMillis(250)).atMost(Duration.ofMinutes(4)).until(condition);
  }
}
