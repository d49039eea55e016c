package io.davit.csi;

import static io.davit.csi.Served.code;
import static io.davit.lab.support.CsiClient.fileSystem;
import static io.davit.lab.support.CsiClient.withMode;
import static io.grpc.Status.Code.ABORTED;
import static io.grpc.Status.Code.ALREADY_EXISTS;
import static io.grpc.Status.Code.DEADLINE_EXCEEDED;
import static io.grpc.Status.Code.FAILED_PRECONDITION;
import static io.grpc.Status.Code.INVALID_ARGUMENT;
import static io.grpc.Status.Code.NOT_FOUND;
import static io.grpc.Status.Code.OK;
import static io.grpc.Status.Code.PERMISSION_DENIED;
import static io.grpc.Status.Code.UNIMPLEMENTED;
import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import ch.qos.logback.classic.Level;
import ch.qos.logback.classic.Logger;
import ch.qos.logback.classic.spi.ILoggingEvent;
import ch.qos.logback.classic.spi.ThrowableProxyUtil;
import ch.qos.logback.core.read.ListAppender;
import io.davit.api.ErrorKind;
import io.davit.api.Sizes;
import io.davit.core.Davit;
import io.davit.core.DavitBuilder;
import io.davit.csi.wire.VolumeCapability;
import io.davit.lab.support.CsiClient;
import io.davit.lab.support.CsiClient.Handle;
import io.davit.testkit.FakeNode;
import io.grpc.Status;
import java.io.IOException;
import java.nio.charset.StandardCharsets;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.slf4j.LoggerFactory;

/** Attaching, secrets and slow calls, with a stand-in plugin on a fake node. */
class CsiAttachTest {
  private static final String NODE = "node1/initiator-1";
  private static final String OTHER_NODE = "node2/initiator-2";

  private final SharePlugin.BackEnd backEnd = new SharePlugin.BackEnd();
  private @TempDir Path folder;
  private Served served;
  private CsiClient csi;

  @BeforeEach
  void start() {
    SharePlugin.backEnd = backEnd;
    DavitBuilder builder =
        Davit.builder().home(folder.resolve("home")).nodeName("node1").plugin(SharePlugin.class);
    served = Served.start(new FakeNode().install(builder), "share", folder.resolve("csi.sock"));
    csi = served.client();
  }

  @AfterEach
  void stop() {
    served.close();
  }

  @Test
  void advertisesAttachingAndAMountGroupButNoGrowth() {
    assertThat(csi.nodeId()).isEqualTo(NODE);
    assertThat(csi.controllerCapabilities())
        .map(Enum::name)
        .contains("PUBLISH_UNPUBLISH_VOLUME", "PUBLISH_READONLY")
        .doesNotContain("EXPAND_VOLUME");
    assertThat(csi.nodeCapabilities())
        .map(Enum::name)
        .contains("VOLUME_MOUNT_GROUP")
        .doesNotContain("EXPAND_VOLUME");
    assertThat(code(() -> volume("a").expand(2 * Sizes.GIB))).isEqualTo(UNIMPLEMENTED);
    assertThat(code(() -> csi.create("raw", 1, CsiClient.block(), Map.of(), Map.of())))
        .isEqualTo(INVALID_ARGUMENT);
  }

  @Test
  void attachingRefusesWhatIsMissingUnknownOrIncompatible() {
    Handle volume = volume("a");
    Handle unknown = csi.existing("fake-vol-id", Map.of(), fileSystem(""));
    assertThat(code(() -> unknown.attach("", false))).isEqualTo(INVALID_ARGUMENT);
    assertThat(code(() -> unknown.using(VolumeCapability.getDefaultInstance()).attach(NODE, false)))
        .isEqualTo(INVALID_ARGUMENT);
    assertThat(code(() -> unknown.attach(NODE, false))).isEqualTo(NOT_FOUND);
    assertThat(code(() -> unknown.detach(NODE))).isEqualTo(OK);
    assertThat(code(() -> volume.attach("fake-node-id", false))).isEqualTo(NOT_FOUND);

    assertThat(volume.attach(NODE, false).attachment())
        .isEqualTo(volume.attach(NODE, false).attachment())
        .containsEntry("ticket", "node1");
    assertThat(code(() -> volume.attach(NODE, true))).isEqualTo(ALREADY_EXISTS);
    assertThat(code(() -> volume.attach(OTHER_NODE, false))).isEqualTo(FAILED_PRECONDITION);
    assertThat(code(volume::delete)).isEqualTo(FAILED_PRECONDITION);
    assertThat(backEnd.admitted).containsExactly("initiator-1");
    assertThat(backEnd.shares).containsExactly("a");
  }

  @Test
  void detachingFromNoNodeMeansFromAll() {
    Handle volume =
        volume("a").using(withMode(fileSystem(""), VolumeCapability.Mode.MULTI_NODE_MULTI_WRITER));
    volume.attach(NODE, false);
    volume.attach(OTHER_NODE, false);
    assertThat(backEnd.admitted).hasSize(2);
    volume.detach("");
    volume.delete();
    assertThat(backEnd.admitted).isEmpty();
    assertThat(backEnd.shares).isEmpty();
  }

  @ParameterizedTest
  @CsvSource({"DENIED, OK", "OUTCOME_UNKNOWN, FAILED_PRECONDITION"})
  void aFailedAttachHoldsTheVolumeOnlyIfItMayHaveHappened(
      ErrorKind kind, Status.Code forAnotherNode) {
    Handle volume = volume("a");
    backEnd.beforeEachCall =
        step -> {
          throw kind.error("no");
        };
    assertThat(code(() -> volume.attach(NODE, false))).isNotEqualTo(OK);
    backEnd.beforeEachCall = step -> {};
    assertThat(code(() -> volume.attach(OTHER_NODE, false))).isEqualTo(forAnotherNode);
  }

  @Test
  void eachCallUsesItsOwnSecretsAndNoneIsLoggedOrStored() throws IOException {
    Logger logger = (Logger) LoggerFactory.getLogger("io.davit");
    Level before = logger.getLevel();
    ListAppender<ILoggingEvent> log = new ListAppender<>();
    log.start();
    logger.addAppender(log);
    logger.setLevel(Level.DEBUG);
    Status failure;
    try {
      Handle volume = csi.create("a", 1, fileSystem(""), Map.of(), key("hush-1"));
      volume
          .withSecrets(key("hush-2"))
          .attach(NODE, false)
          .withSecrets(key("hush-3"))
          .stage(folder.resolve("staging"));
      volume.unstage(folder.resolve("staging"));
      volume.withSecrets(key("hush-4")).detach(NODE);
      backEnd.beforeEachCall =
          step -> {
            throw ErrorKind.DENIED
                .error("bad key hush-5")
                .withDetail("the server's words on hush-5");
          };
      failure = CsiClient.statusOf(volume.withSecrets(key("hush-5"))::delete);
    } finally {
      logger.setLevel(before);
      logger.detachAppender(log);
    }
    assertThat(backEnd.keysSeen)
        .containsExactly(
            "provision hush-1", "attach hush-2", "stage hush-3", "detach hush-4", "delete hush-5");
    assertThat(failure.getCode()).isEqualTo(PERMISSION_DENIED);
    assertThat(failure.getDescription())
        .contains("bad key")
        .doesNotContain("hush", "server's words");
    assertThat(
            log.list.stream()
                .map(
                    event ->
                        event.getFormattedMessage()
                            + ThrowableProxyUtil.asString(event.getThrowableProxy()))
                .collect(Collectors.joining()))
        .contains("server's words")
        .doesNotContain("hush");
    try (Stream<Path> files = Files.walk(folder.resolve("home"))) {
      assertThat(files.filter(Files::isRegularFile))
          .isNotEmpty()
          .allSatisfy(
              file ->
                  assertThat(Files.readString(file, StandardCharsets.ISO_8859_1))
                      .doesNotContain("hush"));
    }
  }

  @Test
  void aCallOutlivesItsCallerAndKeepsOnlyItsOwnVolumeBusy() {
    Handle slow = volume("slow");
    Handle other = volume("other");
    CompletableFuture<Void> entered = new CompletableFuture<>();
    CompletableFuture<Void> release = new CompletableFuture<>();
    backEnd.beforeEachCall =
        step -> {
          if (entered.complete(null)) {
            release.join();
          }
        };
    try (CsiClient impatient = new CsiClient(folder.resolve("csi.sock"))) {
      new Thread(() -> code(impatient.existing(slow.id(), Map.of(), fileSystem(""))::delete))
          .start();
      entered.join();
    }
    try {
      assertThat(code(slow::delete)).isEqualTo(ABORTED);
      assertThat(code(() -> slow.stage(folder.resolve("staging")))).isEqualTo(ABORTED);
      assertThat(code(other::delete)).isEqualTo(OK);
    } finally {
      release.complete(null);
    }
    await().atMost(Duration.ofMinutes(1)).until(() -> csi.listedIds().isEmpty());
    assertThat(backEnd.shares).isEmpty();
  }

  @Test
  void aCrashInThePluginNeverReadsAsNothingCreated() {
    backEnd.beforeEachCall =
        step -> {
          throw new IllegalStateException("broken");
        };
    assertThat(code(() -> volume("a"))).isEqualTo(DEADLINE_EXCEEDED);
    assertThat(served.unfinishedWork()).hasSize(1);
  }

  private Handle volume(String name) {
    return csi.create(name, Sizes.GIB, fileSystem(""), Map.of(), Map.of());
  }

  private static Map<String, String> key(String value) {
    return Map.of("key", value);
  }
}
