package io.davit.plugins.azurefile;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.catchThrowableOfType;

import io.davit.api.ErrorKind;
import io.davit.api.ObjectRef;
import io.davit.api.PublishedAddresses;
import io.davit.api.SecretData;
import io.davit.api.SecretUse;
import io.davit.api.StorageException;
import io.davit.api.StoragePlugin;
import io.davit.api.Volume;
import io.davit.api.host.Http;
import io.davit.core.Davit;
import io.davit.core.DavitBuilder;
import io.davit.core.GuiceModules;
import io.davit.core.ObjectStore;
import io.davit.core.VolumeSpec;
import io.davit.core.Volumes;
import io.davit.standin.azure.Access;
import io.davit.standin.azure.AzureStandIn;
import io.davit.standin.azure.AzureStandIn.Way;
import io.davit.standin.azure.Item;
import io.davit.standin.azure.Subscription;
import io.davit.testkit.FakeNode;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.function.Consumer;
import java.util.stream.Stream;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.io.TempDir;

/** A runtime on a fake node, whose HTTP client can reach the stand-in and nothing else. */
abstract class AzureTestBase {
  /** The plugin's environment variables. */
  static final Map<String, String> ENVIRONMENT = new ConcurrentHashMap<>();

  final AzureStandIn azure = AzureStandIn.start();
  final Subscription subscription = azure.subscription();
  final FakeNode node = new FakeNode().installed("mount.cifs");
  final MemoryStore store = new MemoryStore();
  final List<String> notices = new CopyOnWriteArrayList<>();
  @TempDir Path folder;
  Davit runtime;
  Volumes davit;

  @BeforeEach
  final void start() {
    ENVIRONMENT.clear();
    ENVIRONMENT.put("AZURE_POD_IDENTITY_AUTHORITY_HOST", azure.address().toString());
    restart(builder -> {});
  }

  @AfterEach
  final void stop() {
    try (azure) {
      runtime.close();
    }
  }

  final void restart(Consumer<DavitBuilder> change) {
    restart(AzureFilePlugin.class, change);
  }

  final void restart(Class<? extends StoragePlugin> plugin, Consumer<DavitBuilder> change) {
    if (runtime != null) {
      runtime.close();
    }
    DavitBuilder builder =
        node.install(Davit.builder())
            .home(folder.resolve("home"))
            .store(store)
            .plugin(plugin)
            .decorate(Http.class, azure::confine);
    // Cuts the plugin off from the real environment of whoever runs the tests.
    GuiceModules.install(
        builder,
        binder ->
            binder.bind(Environment.class).toInstance(new Environment(ENVIRONMENT, nodeConfig())));
    change.accept(builder);
    runtime = builder.build();
    davit = runtime.withNotices(notices::add);
  }

  /** Returns what stands for /etc/kubernetes/azure.json. */
  final Path nodeConfig() {
    return folder.resolve("node-azure.json");
  }

  /** Returns a claim of 1Gi in the namespace "team", with no credentials. */
  static VolumeSpec.Builder bareClaim(String name) {
    return VolumeSpec.builder(name, "kubernetes.io/azure-file")
        .size("1Gi")
        .claim(ObjectRef.of("team", name));
  }

  final VolumeSpec.Builder claim(String name) {
    return claim(name, Way.RESOURCE_MANAGER);
  }

  /** Also applies the class's Secret. */
  final VolumeSpec.Builder claim(String name, Way way) {
    Access access = azure.access(way);
    store.putSecret(access.secretRef(), access.secretData());
    return bareClaim(name).parameters(access.parameters());
  }

  final Volume provision(VolumeSpec.Builder spec) {
    return davit.provision(spec.build());
  }

  static String account(Volume volume) {
    return volume.requiredAttribute("storageAccount");
  }

  static String shareName(Volume volume) {
    return volume.requiredAttribute("shareName");
  }

  final Subscription.Share share(Volume volume) {
    return subscription.shares().get(account(volume) + "/" + shareName(volume));
  }

  final Map<String, Item> items(Volume volume) {
    return subscription.items(account(volume), shareName(volume).replaceFirst("/.*", ""));
  }

  final String mountKey(Volume volume) {
    ObjectRef secret = volume.secretRef(SecretUse.MOUNT).orElseThrow();
    return store.findSecret(secret).orElseThrow().get("azurestorageaccountkey").reveal();
  }

  /** Asserts an error's kind and words, and that it keeps the server's own from tenants. */
  static StorageException assertFails(ErrorKind kind, Runnable call, String... words) {
    StorageException error = catchThrowableOfType(StorageException.class, call::run);
    assertThat(error).as("the error").isNotNull();
    assertThat(error.kind()).as("%s%n%s", error, error.detail()).isEqualTo(kind);
    assertThat(error.getMessage()).doesNotContain(AzureStandIn.ERROR_TEXT);
    Stream.of(words).forEach(word -> assertThat(error.getMessage()).contains(word));
    return error;
  }

  /** Holds Secrets. The plugin has no use for address lists. */
  static final class MemoryStore implements ObjectStore {
    final Map<ObjectRef, SecretData> secrets = new ConcurrentHashMap<>();

    @Override
    public Optional<SecretData> findSecret(ObjectRef ref) {
      return Optional.ofNullable(secrets.get(ref));
    }

    @Override
    public void putSecret(ObjectRef ref, SecretData data) {
      secrets.put(ref, data);
    }

    @Override
    public void removeSecret(ObjectRef ref) {
      secrets.remove(ref);
    }

    @Override
    public Optional<List<String>> findAddresses(ObjectRef ref) {
      throw new UnsupportedOperationException();
    }

    @Override
    public void putAddresses(PublishedAddresses addresses) {
      throw new UnsupportedOperationException();
    }

    @Override
    public void removeAddresses(ObjectRef ref, String labelName) {
      throw new UnsupportedOperationException();
    }
  }
}
