package io.davit.lab.controller;

import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.node.ObjectNode;
import io.davit.core.internal.cluster.ApiResource;
import io.davit.core.internal.cluster.ClusterApi;
import io.davit.core.internal.cluster.IntentFormat;
import io.davit.core.internal.cluster.Meta;
import io.davit.core.internal.cluster.StoredIntent;
import io.davit.lab.support.Archive;
import io.davit.lab.support.Cluster;
import io.davit.standin.heketi.HeketiStandIn;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.NoSuchElementException;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.function.Consumer;
import org.awaitility.core.ThrowingRunnable;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeEach;

/**
 * Gives each test a namespace and a Heketi stand-in. Afterwards it deletes the test's claims, and
 * checks that no volume, object or intent is left.
 */
abstract class ClusterFixture {
  static final String SYSTEM = "davit-system";
  static final ClusterApi API = Cluster.API;

  /** The controller's service account, with the roles of the shipped chart. */
  static final Path KUBECONFIG = installRoles();

  private static final AtomicInteger TESTS = new AtomicInteger();

  final String namespace = "test-" + TESTS.incrementAndGet();
  final HeketiStandIn heketi = HeketiStandIn.builder().start();

  private static Path installRoles() {
    API.create(ApiResource.NAMESPACE, ApiResource.NAMESPACE.object("", SYSTEM));
    Cluster.apply(
        Cluster.renderChart(
            SYSTEM,
            "--show-only=templates/rbac.yaml",
            "--show-only=templates/rbac-secrets.yaml",
            "--set=controller.writeSecrets=true",
            "--set=controller.takeOver={kubernetes.io/glusterfs,kubernetes.io/azure-file}"));
    return Cluster.kubeconfigFor(SYSTEM, "davit-controller");
  }

  @BeforeEach
  void createNamespace() {
    API.create(ApiResource.NAMESPACE, ApiResource.NAMESPACE.object("", namespace));
  }

  @AfterEach
  void nothingIsLeft() {
    try (heketi) {
      heketi.clearFaults();
      heketi.jobs().release();
      for (ApiResource kind : List.of(ApiResource.POD, ApiResource.CLAIM)) {
        API.list(kind, "").forEach(one -> API.delete(kind, Meta.namespace(one), Meta.name(one)));
      }
      awaitNothingLeft();
    } finally {
      removeByForce();
      // An audit would ask the servers of these classes, which have gone.
      API.list(ApiResource.CLASS, "")
          .forEach(one -> API.delete(ApiResource.CLASS, "", Meta.name(one)));
    }
  }

  /** Keeps what one failed test has left from failing all that follow. */
  private static void removeByForce() {
    intents()
        .forEach(
            one ->
                API.delete(
                    ApiResource.CONFIG_MAP, SYSTEM, IntentFormat.configMapName(one.spec().name())));
    for (ObjectNode volume : API.list(ApiResource.VOLUME, "")) {
      API.patch(ApiResource.VOLUME, volume, yaml("spec: {persistentVolumeReclaimPolicy: Retain}"));
      API.delete(ApiResource.VOLUME, "", Meta.name(volume));
    }
  }

  void awaitNothingLeft() {
    eventually(
        () -> {
          assertThat(heketi.volumes()).isEmpty();
          assertThat(intents()).isEmpty();
          assertThat(API.list(ApiResource.VOLUME, "")).isEmpty();
        });
  }

  static void eventually(ThrowingRunnable check) {
    await()
        .pollInterval(Duration.ofMillis(100))
        .atMost(Duration.ofSeconds(90))
        .ignoreException(NoSuchElementException.class)
        .untilAsserted(check);
  }

  /** Checks that something stays so for longer than the first retry would take. */
  static void remains(ThrowingRunnable check) {
    await()
        .pollInterval(Duration.ofMillis(200))
        .during(Duration.ofSeconds(2))
        .atMost(Duration.ofSeconds(15))
        .untilAsserted(check);
  }

  static ObjectNode yaml(String text) {
    return Cluster.CLIENT.getKubernetesSerialization().unmarshal("---\n" + text, ObjectNode.class);
  }

  ObjectNode create(ApiResource kind, String name, String fields) {
    return API.create(kind, kind.object(namespace, name).setAll(yaml(fields)));
  }

  ObjectNode get(ApiResource kind, String name) {
    return API.find(kind, namespace, name).orElseThrow();
  }

  void patch(ApiResource kind, String name, String patch) {
    API.patch(kind, kind.object(namespace, name), yaml(patch));
  }

  /**
   * Creates a class that allows growth, and returns its name, which starts with the namespace's.
   */
  String storageClass(String suffix, String provisioner, String fields) {
    String all = "provisioner: " + provisioner + "\nallowVolumeExpansion: true\n" + fields;
    return Meta.name(create(ApiResource.CLASS, namespace + "-" + suffix, all));
  }

  String glusterClass(String moreParameters) {
    return storageClass("gluster", "glusterfs.davit.io", glusterParameters(moreParameters));
  }

  String glusterParameters(String more) {
    return "parameters: {resturl: '%s', restuser: admin, restuserkey: %s, %s}\n"
        .formatted(heketi.url(), HeketiStandIn.KEY, more);
  }

  /** Creates a class of tgt's pool with reflinks. */
  String iscsiClass() throws IOException {
    ObjectNode secret = ApiResource.SECRET.object(SYSTEM, "target-host");
    secret
        .putObject("stringData")
        .put("ssh-privatekey", Files.readString(Archive.labState("sshd-tgt/id")));
    API.delete(ApiResource.SECRET, SYSTEM, "target-host");
    API.create(ApiResource.SECRET, secret);
    String parameters =
        "parameters: {target: tgt, pool: '%s', portals: 10.78.0.1, sshHost: 10.78.0.1, sshHostKey: '%s', sshSecretName: target-host, sshSecretNamespace: %s}"
            .formatted(
                Archive.labState("tgt/pool"),
                Files.readString(Archive.labState("sshd-tgt/host.pub")).strip(),
                SYSTEM);
    return storageClass("iscsi", "iscsi.davit.io", parameters);
  }

  /** Creates a claim of 1Gi, and returns the name of the volume that it would get. */
  String claim(String name, String className) {
    return claim(name, className, claim -> {});
  }

  String claim(String name, String className, Consumer<ObjectNode> edit) {
    ObjectNode claim = ApiResource.CLAIM.object(namespace, name);
    claim
        .putObject("spec")
        .put("storageClassName", className)
        .putArray("accessModes")
        .add("ReadWriteOnce");
    claim.withObject("/spec/resources/requests").put("storage", "1Gi");
    edit.accept(claim);
    return "pvc-" + Meta.uid(API.create(ApiResource.CLAIM, claim));
  }

  /** Waits until a claim is Bound, and returns its volume. */
  ObjectNode bound(String claim) {
    eventually(
        () ->
            assertThat(get(ApiResource.CLAIM, claim).at("/status/phase").asText())
                .as("%s", events(claim))
                .isEqualTo("Bound"));
    return get(ApiResource.VOLUME, get(ApiResource.CLAIM, claim).at("/spec/volumeName").asText());
  }

  void request(String claim, String size) {
    patch(ApiResource.CLAIM, claim, "spec: {resources: {requests: {storage: " + size + "}}}");
  }

  /** Waits for a claim's capacity, allocated size, stage and conditions, with - for none. */
  void awaitStatus(String claim, String expected) {
    eventually(
        () -> {
          JsonNode status = get(ApiResource.CLAIM, claim).path("status");
          List<String> words = new ArrayList<>();
          for (String field :
              List.of("capacity", "allocatedResources", "allocatedResourceStatuses")) {
            words.add(status.path(field).path("storage").asText("-"));
          }
          words.addAll(status.path("conditions").findValuesAsText("type"));
          assertThat(String.join(" ", words)).as("%s", events(claim)).isEqualTo(expected);
        });
  }

  /** Returns Davit's events on a claim or a volume, each as {@code REASON xCOUNT: MESSAGE}. */
  List<String> events(String name) {
    String where = name.startsWith("pvc-") ? "default" : namespace;
    return API
        .list(ApiResource.EVENT, where, "", "source=davit,involvedObject.name=" + name)
        .stream()
        .map(
            event ->
                "%s x%s: %s"
                    .formatted(
                        event.path("reason").asText(),
                        event.path("count"),
                        event.path("message").asText()))
        .toList();
  }

  void awaitEvent(String name, String pattern) {
    eventually(() -> assertThat(events(name)).anyMatch(event -> event.matches("(?s)" + pattern)));
  }

  static List<StoredIntent> intents() {
    return StoredIntent.list(API, SYSTEM);
  }

  /** Creates a pod that uses a claim. No node runs it. */
  void pod(String name, String claim) {
    eventually(
        () ->
            assertThat(
                    Cluster.CLIENT
                        .serviceAccounts()
                        .inNamespace(namespace)
                        .withName("default")
                        .get())
                .isNotNull());
    create(
        ApiResource.POD,
        name,
        """
        spec:
          terminationGracePeriodSeconds: 0
          tolerations: [{operator: Exists}]
          containers: [{name: main, image: none}]
          volumes: [{name: data, persistentVolumeClaim: {claimName: %s}}]
        """
            .formatted(claim));
  }
}
