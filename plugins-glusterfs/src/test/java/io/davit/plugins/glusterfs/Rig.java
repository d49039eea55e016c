package io.davit.plugins.glusterfs;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.assertj.core.api.Assertions.catchThrowableOfType;
import static org.awaitility.Awaitility.await;

import io.davit.api.ErrorKind;
import io.davit.api.ObjectRef;
import io.davit.api.StorageException;
import io.davit.api.Volume;
import io.davit.core.Davit;
import io.davit.core.DavitBuilder;
import io.davit.core.VolumeSpec;
import io.davit.core.Volumes;
import io.davit.standin.heketi.Exchange;
import io.davit.standin.heketi.HeketiStandIn;
import java.nio.file.Path;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.concurrent.Callable;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.concurrent.Future;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.io.TempDir;

/** A runtime with the plugin, and a Heketi stand-in whose key is in a Secret. */
abstract class Rig {
  static final String A = "a".repeat(32);
  static final String B = "b".repeat(32);
  static final String UID = "213441ba-6b86-42ac-ae24-085bb9b773aa";
  static final String CREATE = "POST /volumes";
  static final String EXPAND = "POST /volumes/.*/expand";
  static final String DELETE = "DELETE /volumes/.*";
  static final String POLL = "GET /queue/.*";
  static final String DESCRIBE = "GET /volumes/.*";

  final MemoryStore store = new MemoryStore();
  final List<String> notices = new CopyOnWriteArrayList<>();
  final ExecutorService threads = Executors.newCachedThreadPool();
  @TempDir Path home;
  HeketiStandIn heketi;
  Davit runtime;
  Volumes davit;

  @BeforeEach
  void start() {
    store.secret("storage/heketi", Map.of("key", HeketiStandIn.KEY));
    heketi = HeketiStandIn.builder().start();
    restart();
  }

  @AfterEach
  void stop() {
    threads.shutdownNow();
    runtime.close();
    heketi.close();
  }

  DavitBuilder builder() {
    return Davit.builder()
        .home(home)
        .plugin(GlusterfsPlugin.class)
        .store(store)
        .timeout(Duration.ofMinutes(1));
  }

  /** Starts a runtime that knows only what is in the home. */
  void restart() {
    restart(builder());
  }

  void restart(DavitBuilder builder) {
    if (runtime != null) {
      runtime.close();
    }
    runtime = builder.build();
    davit = runtime.withNotices(notices::add);
  }

  void use(HeketiStandIn.Builder other) {
    heketi.close();
    heketi = other.start();
  }

  VolumeSpec.Builder spec(String name) {
    return spec(name, "glusterfs");
  }

  VolumeSpec.Builder spec(String name, String provisioner) {
    return VolumeSpec.builder(name, provisioner)
        .className("gluster")
        .groupId(2000)
        .parameter("resturl", heketi.url())
        .parameter("secretNamespace", "storage")
        .parameter("secretName", "heketi");
  }

  VolumeSpec.Builder claim(String name) {
    return spec("pvc-" + UID, GlusterfsPlugin.IN_TREE_NAME)
        .claim(ObjectRef.of("default", name))
        .claimUid(UID);
  }

  Volume provision(String name) {
    return davit.provision(spec(name).build());
  }

  /** Starts a call, and ends its runtime once Heketi has accepted its job, which stays held. */
  void crashDuring(Runnable call) {
    heketi.jobs().hold();
    Future<?> running = threads.submit(call);
    until(() -> heketi.jobs().inFlight() == 1);
    restart();
    assertThatThrownBy(running::get).hasCauseInstanceOf(StorageException.class);
    heketi.clearRequests();
  }

  /** Makes a call, and lets Heketi's held job go on only once the call is waiting for it. */
  <T> T whileJobIsHeld(Callable<T> call) throws Exception {
    Future<T> running = threads.submit(call);
    until(() -> running.isDone() || heketi.count("GET /operations/pending") >= 4);
    heketi.jobs().release();
    return running.get();
  }

  List<String> bodies(String line) {
    return heketi.requests().stream()
        .filter(exchange -> exchange.line().matches(line))
        .map(Exchange::body)
        .toList();
  }

  static void until(Callable<Boolean> condition) {
    await().pollInterval(Duration.ofMillis(5)).atMost(Duration.ofMinutes(1)).until(condition);
  }

  static StorageException fails(ErrorKind kind, String message, Runnable call) {
    StorageException error = catchThrowableOfType(StorageException.class, call::run);
    assertThat(error).as("the error").isNotNull().hasMessageContaining(message);
    assertThat(error.kind()).as("the kind of: %s", error.getMessage()).isEqualTo(kind);
    return error;
  }

  /** Reads {@code key=value;key=value}. */
  static Map<String, String> pairs(String text) {
    return Stream.of(text.split(";"))
        .map(pair -> pair.split("=", 2))
        .collect(Collectors.toMap(pair -> pair[0].strip(), pair -> pair[1]));
  }
}
