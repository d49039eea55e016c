package io.davit.core.internal.volumes;

import static io.davit.core.Failures.assertFails;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatCode;

import io.davit.api.ErrorKind;
import io.davit.api.ObjectRef;
import io.davit.api.Parameter;
import io.davit.api.PluginInfo;
import io.davit.api.ProvisionRequest;
import io.davit.api.ProvisionResult;
import io.davit.api.Provisioner;
import io.davit.api.SecretData;
import io.davit.api.StoragePlugin;
import io.davit.api.Volume;
import io.davit.api.VolumeRequest;
import io.davit.api.host.Secrets;
import io.davit.core.Davit;
import io.davit.core.DavitBuilder;
import io.davit.core.GuiceModules;
import io.davit.core.Intent;
import io.davit.core.VolumeSpec;
import io.davit.core.claims.Claims;
import io.davit.core.claims.Manifests;
import io.davit.core.internal.catalog.CatalogVolumes;
import io.davit.core.internal.cluster.Meta;
import io.davit.core.internal.objects.Kind;
import jakarta.inject.Inject;
import java.nio.file.Path;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** Each volume keeps a key that works, whatever is asked for later. */
class InlineKeysTest {
  @TempDir Path home;
  private final Servers servers = new Servers();
  private Davit davit;

  /** The keys that each server takes. */
  static final class Servers {
    final Map<String, Set<String>> keys = new ConcurrentHashMap<>();
  }

  public static final class Plugin implements StoragePlugin, Provisioner {
    static final Parameter<String> SERVER = Parameter.text("server").withDefault("a");
    static final Parameter<String> TIER = Parameter.text("tier");
    static final Parameter<ObjectRef> KEY = Parameter.secret("key").withScope(SERVER);

    private final Servers servers;
    private final Secrets secrets;

    @Inject
    Plugin(Servers servers, Secrets secrets) {
      this.servers = servers;
      this.secrets = secrets;
    }

    @Override
    public PluginInfo info() {
      return PluginInfo.builder("keyed").parameters(SERVER, TIER, KEY).build();
    }

    @Override
    public ProvisionResult provision(ProvisionRequest request) {
      String server = request.parameters().get(SERVER);
      ObjectRef key = request.parameters().get(KEY);
      logIn(server, key);
      return ProvisionResult.builder("v1:" + request.name(), request.sizeBytes())
          .attribute("server", server)
          .attribute("key", key.toString())
          .build();
    }

    @Override
    public boolean isNameTaken(ProvisionRequest request) {
      logIn(request.parameters().get(SERVER), request.parameters().get(KEY));
      return false;
    }

    @Override
    public void abandon(ProvisionRequest request) {}

    @Override
    public void delete(VolumeRequest request) {
      Volume volume = request.volume();
      logIn(volume.requiredAttribute("server"), ObjectRef.parse(volume.requiredAttribute("key")));
    }

    private void logIn(String server, ObjectRef key) {
      if (!servers.keys.get(server).contains(secrets.get(key).get("key").reveal())) {
        throw ErrorKind.DENIED.error("wrong key");
      }
    }
  }

  private DavitBuilder builder() {
    return GuiceModules.install(
        Davit.builder().home(home).plugin(Plugin.class),
        binder -> binder.bind(Servers.class).toInstance(servers));
  }

  @BeforeEach
  void start() {
    servers.keys.put("a", Set.of("first-key", "second-key"));
    servers.keys.put("b", Set.of("other-key"));
    davit = builder().build();
  }

  @AfterEach
  void stop() {
    davit.close();
  }

  private static VolumeSpec.Builder spec(String name, String key) {
    return VolumeSpec.builder(name, "keyed").parameter("key", key);
  }

  private Path secrets() {
    return home.resolve("objects/secrets/davit-system");
  }

  @Test
  void withNoClassEachVolumeHasAKeyThatGoesWithIt() {
    Volume first = davit.provision(spec("first", "first-key").build());
    Volume second = davit.provision(spec("second", "second-key").build());

    servers.keys.put("a", Set.of("first-key"));
    davit.delete(first);
    servers.keys.put("a", Set.of("second-key"));
    davit.delete(second);

    assertThat(secrets()).isEmptyDirectory();
  }

  @Test
  void aDeleteCanBeRepeatedAfterItsKeyHasGone() {
    Volume volume = davit.provision(spec("first", "first-key").build());
    davit.delete(volume);

    assertThatCode(() -> davit.delete(volume)).doesNotThrowAnyException();
  }

  @Test
  void anAbandonedRequestLeavesNoKey() {
    VolumeSpec spec = spec("first", "wrong-key").build();
    assertFails(ErrorKind.DENIED, () -> davit.provision(spec));
    assertThat(secrets()).isNotEmptyDirectory();

    davit.abandon(spec);

    assertThat(secrets()).isEmptyDirectory();
  }

  @Test
  void aStoredRequestKeepsItsKeyWhenItsVolumeGoes() {
    VolumeSpec stored = davit.withoutInlineSecrets(spec("first", "first-key").build());
    Volume second =
        davit.provision(
            VolumeSpec.builder("second", "keyed").parameters(stored.parameters()).build());

    davit.delete(davit.provision(stored));

    assertThatCode(() -> davit.delete(second)).doesNotThrowAnyException();
    assertThat(davit.provision(stored).name()).isEqualTo("first");
  }

  @Test
  void aWrongKeyNeverReplacesOneThatWorks() {
    Volume volume = davit.provision(spec("first", "first-key").build());

    assertFails(ErrorKind.DENIED, () -> davit.provision(spec("first", "wrong-key").build()));
    davit.abandon(spec("first", "wrong-key").build());

    assertThatCode(() -> davit.delete(volume)).doesNotThrowAnyException();
  }

  @Test
  void aSecondIntentThatNeverGotToTryLeavesTheVolumesKey() {
    Volume volume = davit.provision(spec("first", "first-key").build(), Intent.inMemory());
    VolumeSpec wrong = spec("first", "wrong-key").build();
    Intent second = Intent.inMemory();
    assertFails(ErrorKind.DENIED, () -> davit.provision(wrong, second));

    davit.abandon(wrong, second);
    davit.abandon(wrong, Intent.inMemory());

    assertThatCode(() -> davit.delete(volume)).doesNotThrowAnyException();
  }

  @Test
  void aClassThatMovesToAnotherServerLeavesItsOldVolumesTheirKey() {
    Volume old = davit.provision(spec("old", "first-key").className("gold").build());

    davit.provision(spec("new", "other-key").parameter("server", "b").className("gold").build());

    assertThatCode(() -> davit.delete(old)).doesNotThrowAnyException();
  }

  @Test
  void aNewKeyForTheSameServerReachesTheOldVolumes() {
    Volume old = davit.provision(spec("old", "first-key").className("gold").build());
    servers.keys.put("a", Set.of("second-key"));

    davit.provision(spec("new", "second-key").parameter("tier", "x").className("gold").build());

    assertThatCode(() -> davit.delete(old)).doesNotThrowAnyException();
  }

  @ParameterizedTest
  @CsvSource({"a,second-key,second-key", "b,other-key,first-key"})
  void theFirstReleasesSecretFollowsOnlyItsOwnServer(String server, String key, String expected) {
    String storageClass =
        "apiVersion: storage.k8s.io/v1\nkind: StorageClass\nmetadata: {name: gold}\nprovisioner: keyed\nparameters: {server: %s, key: %s}";
    ObjectRef old = ObjectRef.of("davit-system", "davit-class-gold");
    try (Claims claims = Claims.open(builder())) {
      claims.apply(Manifests.parse(storageClass.formatted("a", "first-key")));
    }
    try (CatalogVolumes volumes = CatalogVolumes.open(builder());
        Claims claims = Claims.open(builder())) {
      volumes
          .catalog()
          .list(Kind.SECRET)
          .forEach(secret -> claims.deleteSecret(ObjectRef.of("davit-system", Meta.name(secret))));
      volumes.store().putSecret(old, SecretData.ofText(Map.of("key", "first-key")));

      claims.apply(Manifests.parse(storageClass.formatted(server, key)));

      assertThat(volumes.store().findSecret(old).orElseThrow().get("key").reveal())
          .isEqualTo(expected);
    }
  }
}
