package io.davit.core.internal.volumes;

import static io.davit.core.Failures.assertFails;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.catchThrowableOfType;
import static org.awaitility.Awaitility.await;

import io.davit.api.AccessMode;
import io.davit.api.ErrorKind;
import io.davit.api.GroupIdRange;
import io.davit.api.ObjectRef;
import io.davit.api.ProvisionRequest;
import io.davit.api.ProvisionResult;
import io.davit.api.PublishedAddresses;
import io.davit.api.PublishedSecret;
import io.davit.api.SecretData;
import io.davit.api.SecretUse;
import io.davit.api.StorageException;
import io.davit.api.Volume;
import io.davit.core.Davit;
import io.davit.core.DavitListener;
import io.davit.core.Intent;
import io.davit.core.Operation;
import io.davit.core.OperationEvent;
import io.davit.core.PuppetPlugin;
import io.davit.core.VolumeSpec;
import io.davit.core.Volumes;
import io.davit.testkit.FakeNode;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.attribute.PosixFilePermissions;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.concurrent.CountDownLatch;
import java.util.concurrent.Semaphore;
import java.util.concurrent.atomic.AtomicReference;
import java.util.function.Function;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

class RoutingTest {
  private static final ObjectRef SECRET = ObjectRef.of("team", "login");

  @TempDir Path home;
  private final PuppetPlugin.Script script = new PuppetPlugin.Script();
  private final List<OperationEvent> events = new CopyOnWriteArrayList<>();
  private final Map<ObjectRef, SecretData> vault = new ConcurrentHashMap<>();
  private final FakeNode node = new FakeNode();
  private Davit davit;

  @BeforeEach
  void start() {
    davit =
        script
            .install(node.install(Davit.builder().home(home)))
            .secrets(ref -> Optional.ofNullable(vault.get(ref)))
            .listener(
                new DavitListener() {
                  @Override
                  public void operationEnded(OperationEvent event) {
                    events.add(event);
                  }
                })
            .build();
  }

  @AfterEach
  void stop() {
    davit.close();
  }

  private static VolumeSpec.Builder spec(String name) {
    return VolumeSpec.builder(name, "scripted");
  }

  @ParameterizedTest
  @ValueSource(strings = {"scripted", "scripted.davit.io", "example.com/scripted"})
  void routesByIdDriverNameAndAlias(String name) {
    Volume volume = davit.provision(VolumeSpec.builder("a", name).build());

    assertThat(volume.driver()).isEqualTo("scripted.davit.io");
    assertThat(volume.accessModes())
        .containsExactly(AccessMode.READ_WRITE_ONCE, AccessMode.READ_ONLY_MANY);
    assertThat(events)
        .extracting(OperationEvent::operation, OperationEvent::pluginId, OperationEvent::subject)
        .containsExactly(
            org.assertj.core.api.Assertions.tuple(Operation.PROVISION, "scripted", "a"));
  }

  @ParameterizedTest
  @CsvSource({
    "kubernetes.io/azure-file,azurefile",
    "file.csi.azure.com,azurefile",
    "glusterfs.davit.io,glusterfs"
  })
  void aMissingPluginIsNamed(String provisioner, String id) {
    assertFails(
            ErrorKind.UNAVAILABLE,
            () -> davit.provision(VolumeSpec.builder("a", provisioner).build()))
        .hasMessageContaining("the jar of plugin " + id);
  }

  @Test
  void readsASourceAndRefusesWhatThePluginDoesNotRead() {
    Volume volume =
        davit.readSource(
            "scripted",
            Map.of("path", "p", "lun", 3, "secretRef", Map.of("name", "login")),
            "pv",
            "team");

    assertThat(volume.handle()).isEqualTo("v1:p3[]");
    assertThat(volume.secretRef(SecretUse.MOUNT)).contains(SECRET);
    assertFails(
            ErrorKind.INVALID,
            () -> davit.readSource("scripted", Map.of("path", "p", "portal", "x"), "pv", "team"))
        .hasMessageContaining("did you mean \"portals\"");
    assertFails(
            ErrorKind.INVALID,
            () -> davit.readSource("scripted", Map.of("path", "p", "lun", 1.5), "pv", "team"))
        .hasMessage("scripted.lun must be a whole number");
    assertFails(
            ErrorKind.INVALID,
            () -> davit.readSource("scripted", Map.of("paht", "p"), "pv", "team"))
        .hasMessageContaining("paht");
  }

  @Test
  void aHungCallEndsAtItsDeadlineKeepsItsLockAndDelaysNoOther() {
    Semaphore release = new Semaphore(0);
    CountDownLatch entered = new CountDownLatch(1);
    Function<ProvisionRequest, ProvisionResult> normal = script.provision;
    script.provision =
        request -> {
          if (request.name().equals("hung") && entered.getCount() > 0) {
            entered.countDown();
            release.acquireUninterruptibly();
          }
          return normal.apply(request);
        };
    Volumes hasty = davit.withTimeout(Duration.ofMillis(200));

    // A try whose worker starts after the deadline is "busy", and never reaches the plugin.
    List<ErrorKind> tries = new CopyOnWriteArrayList<>();
    await()
        .atMost(Duration.ofMinutes(1))
        .until(
            () -> {
              tries.add(
                  catchThrowableOfType(
                          StorageException.class, () -> hasty.provision(spec("hung").build()))
                      .kind());
              return entered.getCount() == 0;
            });
    assertThat(tries)
        .contains(ErrorKind.OUTCOME_UNKNOWN)
        .isSubsetOf(ErrorKind.OUTCOME_UNKNOWN, ErrorKind.BUSY);
    assertFails(ErrorKind.BUSY, () -> hasty.provision(spec("hung").build()));
    assertThat(davit.provision(spec("other").build()).name()).isEqualTo("other");

    release.release();
    assertThat(davit.provision(spec("hung").build()).name()).isEqualTo("hung");
  }

  @Test
  void anUntypedErrorLeavesTheOutcomeUnknownAndShowsNoSecret() {
    vault.put(SECRET, SecretData.ofText(Map.of("password", "canary-secret", "username", "alice")));
    script.provision =
        request -> {
          throw new AssertionError(
              "alice: " + request.secret().orElseThrow().get("password").reveal(),
              new IOException("canary-secret"));
        };

    assertFails(
            ErrorKind.OUTCOME_UNKNOWN,
            () -> davit.provision(spec("a").secretRef(SecretUse.PROVISION, SECRET).build()))
        .hasStackTraceContaining("alice: [hidden]")
        .satisfies(
            e ->
                assertThat(
                        org.assertj.core.util.Throwables.getStackTrace(e)
                            + ((StorageException) e).detail())
                    .doesNotContain("canary-secret"));
    assertThat(events.get(0).error()).isPresent();
  }

  @Test
  void aRefusedSecretIsReadAgainAndTheCallersOwnWins() {
    vault.put(SECRET, SecretData.ofText(Map.of("password", "old-one")));
    Function<ProvisionRequest, ProvisionResult> normal = script.provision;
    script.provision =
        request -> {
          if (request.secret().orElseThrow().get("password").reveal().equals("old-one")) {
            throw ErrorKind.DENIED.error("wrong password");
          }
          return normal.apply(request);
        };
    VolumeSpec spec = spec("a").secretRef(SecretUse.PROVISION, SECRET).build();
    assertFails(ErrorKind.DENIED, () -> davit.provision(spec));
    vault.put(SECRET, SecretData.ofText(Map.of("password", "new-one")));

    assertThat(davit.provision(spec).secretRef(SecretUse.PROVISION)).contains(SECRET);
    assertFails(
        ErrorKind.DENIED,
        () -> davit.withSecret(SecretData.ofText(Map.of("password", "old-one"))).provision(spec));
  }

  @Test
  void anInlineKeyMovesToOnePrivateSecretPerClass() throws IOException {
    VolumeSpec inline = spec("a").className("gold").parameter("KEY", "canary-secret").build();
    davit.validate(inline);
    assertThat(home.resolve("objects")).doesNotExist();
    AtomicReference<ObjectRef> seen = new AtomicReference<>();
    script.abandon = request -> seen.set(request.parameters().get(PuppetPlugin.KEY));

    VolumeSpec stored = davit.withoutInlineSecrets(inline);
    davit.abandon(stored);

    assertThat(stored.parameters().toString()).doesNotContain("canary-secret");
    assertThat(seen.get().toString()).matches("davit-system/davit-class-gold-\\p{XDigit}{12}");
    assertThat(script.secrets.get(seen.get()).get("key").reveal()).isEqualTo("canary-secret");
    assertThat(Files.getPosixFilePermissions(home.resolve("objects/secrets/" + seen.get())))
        .isEqualTo(PosixFilePermissions.fromString("rw-------"));
  }

  @Test
  void standardKeysNameSecretsAndTheFileSystem() {
    Volume volume =
        davit.provision(
            spec("pv")
                .claim(ObjectRef.of("team", "db"))
                .parameter("csi.storage.k8s.io/fstype", "xfs")
                .parameter("csi.storage.k8s.io/node-stage-secret-name", "${pvc.name}-${pv.name}")
                .parameter("csi.storage.k8s.io/node-stage-secret-namespace", "${pvc.namespace}")
                .build());

    assertThat(volume.fsType()).contains("xfs");
    assertThat(volume.secretRef(SecretUse.MOUNT)).contains(ObjectRef.of("team", "db-pv"));
    assertFails(
            ErrorKind.INVALID,
            () ->
                davit.validate(
                    "scripted",
                    Map.of(
                        "csi.storage.k8s.io/fstyp", "xfs",
                        "csi.storage.k8s.io/node-stage-secret-name", "alone",
                        "csi.storage.k8s.io/provisioner-secret-name", "x",
                        "csi.storage.k8s.io/provisioner-secret-namespace", "${pvc.name}",
                        "sever", "x")))
        .hasMessageContainingAll(
            "fstype\"?", "both or neither", "${pvc.name} cannot be used there", "\"server\"?");
  }

  @Test
  void aGroupIdIsRequiredWhenThePluginHasARange() {
    script.groupIds = GroupIdRange.of(2000, 2002);

    assertFails(ErrorKind.INVALID, () -> davit.provision(spec("a").build()))
        .hasMessageContaining("2000..2002");
    assertThat(davit.provision(spec("a").groupId(2001).build()).annotations())
        .containsEntry(Volume.GROUP_ID_ANNOTATION, "2001");
  }

  @Test
  void choicesOutliveTheRuntimeUntilTheVolumeIsAbandoned() {
    script.provision =
        request -> {
          request.remember("cluster", "c1");
          throw ErrorKind.UNAVAILABLE.error("lost");
        };
    assertFails(ErrorKind.UNAVAILABLE, () -> davit.provision(spec("a").build()));
    stop();
    start();
    List<Optional<String>> recalled = new CopyOnWriteArrayList<>();
    script.abandon = request -> recalled.add(request.recall("cluster"));

    davit.abandon(spec("a").build());
    davit.abandon(spec("a").build());

    assertThat(recalled).containsExactly(Optional.of("c1"), Optional.empty());
  }

  @ParameterizedTest
  @ValueSource(booleans = {true, false})
  void publishedObjectsGoWithTheVolumeUnlessShared(boolean abandoned) {
    ObjectRef shared = ObjectRef.of("team", "shared");
    SecretData data = SecretData.ofText(Map.of("key", "value"));
    script.provision =
        request ->
            ProvisionResult.builder("v1:a", request.sizeBytes())
                .publish(PublishedSecret.of(SECRET, data))
                .publish(PublishedSecret.shared(shared, data))
                .publish(PublishedAddresses.of(SECRET, List.of("10.0.0.1"), "example.com/for", "a"))
                .build();
    Intent intent = Intent.inMemory();
    Volume volume = davit.provision(spec("a").build(), intent);
    assertThat(script.secrets.find(SECRET)).contains(data);
    assertThat(home.resolve("objects/addresses/team/login")).exists();

    if (abandoned) {
      davit.abandon(spec("a").build(), intent);
    } else {
      davit.delete(volume);
    }

    assertThat(script.secrets.find(SECRET)).isEmpty();
    assertThat(script.secrets.find(shared)).contains(data);
    assertThat(home.resolve("objects/addresses/team/login")).doesNotExist();
  }

  @Test
  void abandoningAfterARefusedRepeatKeepsTheFinishedVolume() {
    Volume volume = davit.provision(VolumeSpec.builder("db", "local").size("16Mi").build());
    VolumeSpec larger = VolumeSpec.builder("db", "local").size("1Gi").build();
    assertFails(ErrorKind.ALREADY_EXISTS, () -> davit.provision(larger));

    davit.abandon(larger);

    assertThat(davit.exists(volume)).isTrue();
  }

  @Test
  void anotherPluginCanMountWhatOneProvisions() {
    Volume directory = davit.provision(VolumeSpec.builder("backing", "local").build());
    script.provision =
        request ->
            ProvisionResult.builder(directory.handle(), request.sizeBytes())
                .mountedBy("local")
                .build();
    Volume volume = davit.provision(spec("a").build());

    davit.mount(volume, home.resolve("target"));
    assertFails(ErrorKind.IN_USE, () -> davit.delete(volume));
    davit.unmount(home.resolve("target"));
    davit.delete(volume);

    assertThat(volume.driver()).isEqualTo("local.davit.io");
    assertThat(script.log).containsExactly("delete");
  }

  @ParameterizedTest
  @ValueSource(strings = {"bind", "noatime,remount", "--make-shared", "a=\"b"})
  void aMountOptionCannotChangeWhatMountDoes(String option) {
    assertFails(
        ErrorKind.INVALID, () -> davit.validate(spec("a").mountOptions(List.of(option)).build()));
  }
}
