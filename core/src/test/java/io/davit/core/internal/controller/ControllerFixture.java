package io.davit.core.internal.controller;

import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import com.fasterxml.jackson.databind.node.ObjectNode;
import io.davit.api.ErrorKind;
import io.davit.api.Names;
import io.davit.core.Davit;
import io.davit.core.DavitBuilder;
import io.davit.core.internal.cluster.ApiResource;
import io.davit.core.internal.cluster.ClusterApi;
import io.davit.core.internal.cluster.FakeApiServer;
import io.davit.core.internal.cluster.Meta;
import io.davit.core.internal.cluster.StoredIntent;
import io.davit.core.internal.controller.ScriptedPlugin.BackEnd;
import io.davit.core.internal.objects.Json;
import io.fabric8.kubernetes.client.KubernetesClient;
import io.micrometer.core.instrument.simple.SimpleMeterRegistry;
import java.io.IOException;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.NoSuchElementException;
import java.util.Set;
import java.util.concurrent.CountDownLatch;
import java.util.function.Consumer;
import org.awaitility.core.ThrowingRunnable;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.io.TempDir;

/** A controller on a fake API server, with the test in the part of Kubernetes' own controllers. */
abstract class ControllerFixture {
  static final String HAND_OFF = "volume.kubernetes.io/storage-provisioner";

  final BackEnd backEnd = new BackEnd();
  final SimpleMeterRegistry meters = new SimpleMeterRegistry();
  final List<AutoCloseable> toClose = new ArrayList<>();
  Duration lease = Duration.ofSeconds(60);
  Duration firstRetry = Duration.ofMillis(20);
  Duration settle = Duration.ofMillis(100);
  Duration resync = Duration.ofMinutes(15);
  Duration drain = Duration.ZERO;
  boolean watchPods = true;
  boolean nodeCalls;
  FakeApiServer server;
  KubernetesClient client;
  ClusterApi admin;

  @TempDir Path home;

  @BeforeEach
  void startServer() throws IOException {
    server = new FakeApiServer();
    client = server.client("davit");
    KubernetesClient adminClient = server.client("admin");
    toClose.addAll(List.of(client, adminClient, server));
    admin = new ClusterApi(adminClient);
    ScriptedPlugin.BACK_ENDS.put(Names.digest(admin.installation(), 12), backEnd);
    storageClass("fast", "{}");
  }

  @AfterEach
  void stopAll() throws Exception {
    for (AutoCloseable part : toClose) {
      part.close();
    }
  }

  DavitBuilder runtime() {
    return Davit.builder().home(home).plugin(ScriptedPlugin.class);
  }

  Supervisor start(String... takeOver) {

    Timing timing = new Timing(lease, firstRetry, Duration.ofMinutes(5), settle, resync, drain);
    Supervisor controller =
        new Supervisor(
            new ClusterApi(client),
            runtime(),
            new ControllerSettings(
                "davit", Set.of(takeOver), 4, watchPods, nodeCalls, meters, timing));
    toClose.add(0, controller);
    controller.start();
    eventually(() -> assertThat(controller.isReady()).isTrue());
    return controller;
  }

  static void eventually(ThrowingRunnable check) {
    await()
        .pollDelay(Duration.ZERO)
        .pollInterval(Duration.ofMillis(10))
        .atMost(Duration.ofSeconds(40))
        .ignoreException(NoSuchElementException.class)
        .untilAsserted(check);
  }

  /** Checks that something stays so for the length of several retries. */
  static void remains(ThrowingRunnable check) {
    await()
        .pollInterval(Duration.ofMillis(20))
        .during(Duration.ofMillis(200))
        .atMost(Duration.ofSeconds(10))
        .untilAsserted(check);
  }

  /** Reads JSON that is written with single quotes. */
  static ObjectNode json(String text) {
    return Json.parse(text.replace('\'', '"'));
  }

  ObjectNode create(ApiResource kind, String name, String fields) {
    return admin.create(kind, kind.object("team", name).setAll(json(fields)));
  }

  ObjectNode get(ApiResource kind, String name) {
    return admin.find(kind, "team", name).orElseThrow();
  }

  void patch(ApiResource kind, String name, String patch) {
    admin.patch(kind, kind.object("team", name), json(patch));
  }

  /** Adds a node that is Ready and uses no volume. */
  void readyNode(String name) {
    create(
        ApiResource.NODE,
        name,
        "{'status':{'conditions':[{'type':'Ready','status':'True'}],'nodeInfo':{'bootID':'first'}}}");
  }

  void storageClass(String name, String fields) {
    admin.create(
        ApiResource.CLASS,
        ApiResource.CLASS
            .object("", name)
            .put("provisioner", ScriptedPlugin.DRIVER)
            .setAll(json(fields)));
  }

  /** Creates a claim that Kubernetes has handed over, and returns its volume's name. */
  String claim(String name, String className) {
    return claim(name, className, claim -> {});
  }

  String claim(String name, String className, Consumer<ObjectNode> edit) {
    ObjectNode claim = ApiResource.CLAIM.object("team", name);
    claim.withObject("/metadata/annotations").put(HAND_OFF, ScriptedPlugin.DRIVER);
    claim.set(
        "spec",
        json("{'accessModes':['ReadWriteOnce'],'resources':{'requests':{'storage':'1Gi'}}}")
            .put("storageClassName", className));
    edit.accept(claim);
    return "pvc-" + Meta.uid(admin.create(ApiResource.CLAIM, claim));
  }

  ObjectNode provisioned(String volume) {
    eventually(() -> assertThat(admin.find(ApiResource.VOLUME, "", volume)).isPresent());
    eventually(
        () -> assertThat(intents()).noneMatch(intent -> intent.spec().name().equals(volume)));
    return get(ApiResource.VOLUME, volume);
  }

  /** Makes a claim, binds it, and returns its volume's name. */
  String bound(String name, String className) {
    return bind(name, claim(name, className));
  }

  /** Binds a claim once its volume exists, and returns that volume's name. */
  String bind(String name, String volume) {
    provisioned(volume);
    phase(volume, "Bound");
    patch(
        ApiResource.CLAIM,
        name,
        "{'spec':{'volumeName':'%s'},'status':{'phase':'Bound','capacity':{'storage':'1Gi'}}}"
            .formatted(volume));
    return volume;
  }

  void phase(String volume, String phase) {
    patch(ApiResource.VOLUME, volume, "{'status':{'phase':'%s'}}".formatted(phase));
  }

  void release(String claim, String volume) {
    admin.delete(ApiResource.CLAIM, "team", claim);
    phase(volume, "Released");
  }

  List<StoredIntent> intents() {
    return StoredIntent.list(admin, "davit");
  }

  /** Returns each event as {@code REASON: MESSAGE}. */
  List<String> events() {
    return admin.list(ApiResource.EVENT, "").stream()
        .map(event -> event.path("reason").asText() + ": " + event.path("message").asText())
        .toList();
  }

  void awaitEvent(String pattern) {
    eventually(() -> assertThat(events()).anyMatch(event -> event.matches(pattern)));
  }

  void awaitNothingLeft() {
    eventually(
        () -> {
          assertThat(intents()).isEmpty();
          assertThat(backEnd.volumes).isEmpty();
          assertThat(admin.list(ApiResource.VOLUME, "")).isEmpty();
        });
  }

  /** Holds calls at a step until the latch is opened, or they are interrupted. */
  CountDownLatch holdAt(String step) {
    CountDownLatch gate = new CountDownLatch(1);
    backEnd.script.put(
        step,
        () -> {
          try {
            gate.await();
          } catch (InterruptedException e) {
            backEnd.calls.add("interrupted");
            throw ErrorKind.OUTCOME_UNKNOWN.error("interrupted");
          }
        });
    return gate;
  }

  void awaitCalls(String step, int count) {
    eventually(() -> assertThat(backEnd.count(step)).isGreaterThanOrEqualTo(count));
  }
}
