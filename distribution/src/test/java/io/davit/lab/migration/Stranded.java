package io.davit.lab.migration;

import static org.awaitility.Awaitility.await;

import com.fasterxml.jackson.databind.node.ObjectNode;
import io.davit.core.internal.cluster.ApiResource;
import io.davit.core.internal.cluster.ClusterApi;
import io.davit.core.internal.cluster.Meta;
import io.davit.core.internal.cluster.WellKnownNames;
import io.davit.core.internal.objects.ClaimObject;
import io.davit.core.internal.objects.Json;
import io.davit.core.internal.objects.VolumeObject;
import io.davit.lab.support.Archive;
import io.davit.lab.support.Cluster;
import io.davit.lab.support.InProcess;
import io.davit.lab.support.Node;
import io.davit.lab.support.Shell;
import io.davit.standin.heketi.HeketiStandIn;
import io.davit.standin.heketi.HeketiVolume;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.HashSet;
import java.util.List;
import java.util.Locale;
import java.util.Set;
import java.util.UUID;
import java.util.stream.Stream;
import org.awaitility.core.ConditionFactory;

/** What the two migration suites share: in-tree objects, and Davit's processes beside them. */
public final class Stranded {
  public static final String OWN = "davit-system";
  public static final String DRIVER = "glusterfs.davit.io";
  public static final ClusterApi API = Cluster.API;
  public static final Archive DAVIT = new Archive(Archive.labState("operator"));

  private static final String KUBECONFIG = Cluster.ADMIN_KUBECONFIG.toString();
  private static final Set<String> STARTED = new HashSet<>();

  private Stranded() {}

  /** A claim, its volume's name, and that volume's id and name in Heketi. */
  public record Pair(String namespace, String claimName, String volumeName, HeketiVolume backing) {
    public VolumeObject volume() {
      return new VolumeObject(API.find(ApiResource.VOLUME, "", volumeName).orElseThrow());
    }

    public ClaimObject claim() {
      return new ClaimObject(API.find(ApiResource.CLAIM, namespace, claimName).orElseThrow());
    }

    public boolean hasVolume() {
      return API.find(ApiResource.VOLUME, "", volumeName).isPresent();
    }

    /** Deletes the claim, and waits until it has gone. */
    public void release() {
      API.delete(ApiResource.CLAIM, namespace, claimName);
      soon("the claim to go")
          .until(() -> API.find(ApiResource.CLAIM, namespace, claimName).isEmpty());
    }
  }

  public static ConditionFactory soon(String what) {
    return await(what)
        .pollDelay(Duration.ZERO)
        .pollInterval(Duration.ofMillis(150))
        .atMost(Duration.ofSeconds(150));
  }

  /** Makes a namespace, and an in-tree class of the same name. */
  public static void addClass(String name, HeketiStandIn heketi) {
    Cluster.apply(
        """
        ---
        {apiVersion: v1, kind: Namespace, metadata: {name: %1$s}}
        ---
        apiVersion: v1
        kind: Secret
        metadata: {name: heketi, namespace: %1$s}
        type: kubernetes.io/glusterfs
        stringData: {key: %3$s}
        ---
        apiVersion: storage.k8s.io/v1
        kind: StorageClass
        metadata: {name: %1$s}
        provisioner: kubernetes.io/glusterfs
        allowVolumeExpansion: true
        parameters: {resturl: "%2$s", restuser: admin, secretName: heketi, secretNamespace: %1$s}
        """
            .formatted(name, heketi.url(), HeketiStandIn.KEY));
  }

  /**
   * Adds bound claims with their objects as Kubernetes 1.25 left them, in the class's namespace.
   */
  public static List<Pair> carryOver(
      String className, HeketiStandIn heketi, String stem, int count) {
    List<Pair> pairs = new ArrayList<>();
    for (int i = 0; i < count; i++) {
      String id = UUID.randomUUID().toString();
      Pair pair =
          new Pair(
              className,
              stem + i,
              "pvc-" + id,
              heketi.addVolume("vol_" + className + "_" + stem + i, 1));
      create(pair, "glusterfs-dynamic-" + id, 2000 + i);
      pairs.add(pair);
    }
    for (Pair pair : pairs) {
      soon("the volume to bind").until(() -> pair.volume().phase().equals("Bound"));
      // A change spares the claim the wait for the controller manager's next round.
      API.patch(
          ApiResource.CLAIM,
          pair.claim().json(),
          json("{'metadata': {'labels': {'carried': 'over'}}}"));
    }
    pairs.forEach(
        pair -> soon("the claim to bind").until(() -> pair.claim().phase().equals("Bound")));
    return pairs;
  }

  private static void create(Pair pair, String endpoints, int groupId) {
    API.create(
        ApiResource.ENDPOINTS,
        json(
            """
            {'apiVersion': 'v1', 'kind': 'Endpoints',
             'metadata': {'namespace': '%s', 'name': '%s',
               'labels': {'gluster.kubernetes.io/provisioned-for-pvc': '%s'}},
             'subsets': [{'ports': [{'port': 1}],
               'addresses': [{'ip': '10.77.0.11'}, {'ip': '10.77.0.12'}, {'ip': '10.77.0.13'}]}]}
            """,
            pair.namespace(), endpoints, pair.claimName()));
    ObjectNode claim =
        API.create(
            ApiResource.CLAIM,
            json(
                """
                {'apiVersion': 'v1', 'kind': 'PersistentVolumeClaim',
                 'metadata': {'namespace': '%1$s', 'name': '%2$s', 'annotations': {
                   'volume.kubernetes.io/storage-provisioner': 'kubernetes.io/glusterfs'}},
                 'spec': {'accessModes': ['ReadWriteMany'], 'storageClassName': '%1$s',
                   'resources': {'requests': {'storage': '1Gi'}}, 'volumeName': '%3$s'}}
                """,
                pair.namespace(), pair.claimName(), pair.volumeName()));
    API.create(
        ApiResource.VOLUME,
        json(
            """
            {'apiVersion': 'v1', 'kind': 'PersistentVolume',
             'metadata': {'name': '%3$s', 'annotations': {
               'pv.kubernetes.io/provisioned-by': 'kubernetes.io/glusterfs',
               'pv.kubernetes.io/bound-by-controller': 'yes', 'pv.beta.kubernetes.io/gid': '%8$d',
               'gluster.kubernetes.io/heketi-volume-id': '%6$s'}},
             'spec': {'accessModes': ['ReadWriteMany'], 'capacity': {'storage': '1Gi'},
               'storageClassName': '%1$s', 'persistentVolumeReclaimPolicy': 'Delete',
               'mountOptions': ['log-level=WARNING'],
               'claimRef': {'apiVersion': 'v1', 'kind': 'PersistentVolumeClaim',
                 'namespace': '%1$s', 'name': '%2$s', 'uid': '%4$s'},
               'glusterfs': {'endpoints': '%5$s', 'endpointsNamespace': '%1$s', 'path': '%7$s'}}}
            """,
            pair.namespace(),
            pair.claimName(),
            pair.volumeName(),
            Meta.uid(claim),
            endpoints,
            pair.backing().id(),
            pair.backing().name(),
            groupId));
  }

  /** Reads JSON that is written with single quotes. */
  public static ObjectNode json(String text, Object... arguments) {
    return Json.parse(String.format(Locale.ROOT, text, arguments).replace('\'', '"'));
  }

  /** Runs a command of the built archive against the cluster. */
  public static Shell.Result run(String... arguments) {
    return DAVIT.run(
        Stream.concat(Stream.of(arguments), Stream.of("--kubeconfig", KUBECONFIG))
            .toArray(String[]::new));
  }

  /** Like {@link #run}, in this process, which spares the start of another. */
  public static Shell.Result call(String... arguments) {
    return callAs(Cluster.ADMIN_KUBECONFIG, arguments);
  }

  public static Shell.Result callAs(Path kubeconfig, String... arguments) {
    List<String> command = new ArrayList<>(List.of(arguments));
    command.addAll(
        List.of("--kubeconfig", kubeconfig.toString(), "--plugins", Archive.PLUGINS.toString()));
    return InProcess.run(command);
  }

  /** Starts the controller, unless it runs. It ends with the suite's network namespace. */
  public static void startController() {
    if (STARTED.add("controller")) {
      Cluster.apply("---\n{apiVersion: v1, kind: Namespace, metadata: {name: " + OWN + "}}");
      start("controller", List.of(), "--namespace", OWN);
      soon("a leader")
          .until(() -> API.find(ApiResource.LEASE, OWN, WellKnownNames.LEASE).isPresent());
    }
  }

  /** Installs the driver and starts its agent on the node, unless it runs. */
  public static void startAgent() {
    if (STARTED.add("node")) {
      Cluster.apply(DAVIT.run("plugins", "describe", "glusterfs", "-o", "csidriver").ok());
      start("node", Node.NODE1.launcher(), "--node-name", "node1");
      soon("the driver to register")
          .until(() -> API.find(ApiResource.CSI_NODE, "", "node1").toString().contains(DRIVER));
    }
  }

  private static void start(String name, List<String> prefix, String... options) {
    List<String> command = new ArrayList<>(prefix);
    command.addAll(
        new Archive(Archive.labState(name + "-home"))
            .command(name, "--kubeconfig", Cluster.kubeconfigForNodes().toString()));
    command.addAll(List.of(options));
    try {
      new ProcessBuilder(command)
          .redirectErrorStream(true)
          .redirectOutput(Archive.labState("davit-" + name + ".log").toFile())
          .start();
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
  }

  /** Returns the path of one of the lab's server scripts. */
  public static String server(String name) {
    return Archive.ROOT.resolve("lab/servers/" + name + ".sh").toString();
  }
}
