package io.davit.core.internal.loading;

import static io.davit.core.Failures.assertFails;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatIllegalArgumentException;
import static org.awaitility.Awaitility.await;

import io.davit.api.ErrorKind;
import io.davit.api.PluginInfo;
import io.davit.api.StoragePlugin;
import io.davit.core.DavitBuilder;
import io.davit.core.GuiceModules;
import io.fabric8.kubernetes.client.Config;
import io.fabric8.kubernetes.client.KubernetesClient;
import io.fabric8.kubernetes.client.KubernetesClientBuilder;
import io.micrometer.core.instrument.Gauge;
import io.micrometer.core.instrument.MeterRegistry;
import io.micrometer.core.instrument.simple.SimpleMeterRegistry;
import jakarta.inject.Inject;
import java.io.IOException;
import java.lang.reflect.Proxy;
import java.nio.file.Files;
import java.time.Clock;
import java.time.Instant;
import java.time.ZoneOffset;
import java.util.List;
import java.util.Optional;
import java.util.concurrent.CopyOnWriteArrayList;
import org.junit.jupiter.api.Test;

class InjectionTest extends PluginFolder {
  private static final String CLIENT =
      """
      @jakarta.inject.Inject io.fabric8.kubernetes.client.KubernetesClient client;
      @jakarta.inject.Inject java.util.Optional<io.fabric8.kubernetes.client.KubernetesClient> maybe;
      public void close() { client.close(); }
      """;

  private final List<String> clientCalls = new CopyOnWriteArrayList<>();

  private DavitBuilder withCluster() {
    Object client =
        Proxy.newProxyInstance(
            getClass().getClassLoader(),
            new Class<?>[] {KubernetesClient.class},
            (proxy, method, arguments) -> {
              clientCalls.add(method.getName());
              return "storage";
            });
    return builder().offer(KubernetesClient.class, (KubernetesClient) client);
  }

  private static TestJar withModule(String bindings) {
    return new TestJar("wired")
        .manifest("Davit-Module", "sample.Sample$Wiring")
        .members(
            """
            static class Wiring extends com.google.inject.AbstractModule { %s }
            @com.google.inject.Inject CharSequence greeting;
            """
                .formatted(bindings))
        .answer("greeting");
  }

  private static TestJar metered(int value) {
    return new TestJar("metered")
        .version(value + ".0.0")
        .manifest("Davit-Uses", "micrometer")
        .members(
            """
            final io.micrometer.core.instrument.MeterRegistry meters;
            @jakarta.inject.Inject Sample(io.micrometer.core.instrument.MeterRegistry meters) {
              this.meters = meters;
              meters.gauge("hosts.gauge", this, plugin -> -1);
              meters.gauge("own.gauge", this, plugin -> %d);
            }
            double count() { meters.counter("own.calls").increment(); return 0; }
            public void close() { meters.close(); }
            """
                .formatted(value))
        .answer("count()");
  }

  @Test
  void aPluginsModuleBindsItsOwnTypesFromTheHostsServices() throws IOException {
    drop(
        "a.jar",
        withModule(
            "@com.google.inject.Provides CharSequence greet(io.davit.api.host.Host host) { return \"on \" + host.nodeName(); }"));
    davit = builder().nodeName("n1").build();

    assertThat(ask("wired")).isEqualTo("on n1");
  }

  @Test
  void aPluginsModuleCannotReplaceAService() throws IOException {
    drop(
        "a.jar",
        withModule("@com.google.inject.Provides java.time.Clock clock() { return null; }"));
    davit = builder().build();

    assertThat(failures()).singleElement().asString().contains("Clock was bound multiple times");
  }

  @Test
  void theHostsBindingWins() throws IOException {
    drop(
        "a.jar",
        new TestJar("timed")
            .members("@jakarta.inject.Inject java.time.Clock clock;")
            .answer("clock.instant()"));
    Clock fixed = Clock.fixed(Instant.EPOCH, ZoneOffset.UTC);
    davit =
        GuiceModules.install(builder(), binder -> binder.bind(Clock.class).toInstance(fixed))
            .build();

    assertThat(ask("timed")).isEqualTo("1970-01-01T00:00:00Z");
    assertThat(failures()).isEmpty();
  }

  @Test
  void aHostModuleThatWouldFailEveryPluginFailsTheBuild() {
    DavitBuilder broken = GuiceModules.install(builder(), binder -> binder.bind(Runnable.class));

    assertFails(ErrorKind.INVALID, broken::build)
        .hasMessageContainingAll("the host's Guice modules", "Runnable");
    davit = builder().build();
  }

  @Test
  void aPluginUsesTheHostsClientAndCannotCloseIt() throws IOException {
    drop(
        "a.jar",
        new TestJar("reader")
            .manifest("Davit-Uses", "kubernetes")
            .members(CLIENT)
            .answer("client.getNamespace() + \" \" + maybe.get().getNamespace()"));
    davit = withCluster().build();

    assertThat(ask("reader")).isEqualTo("storage storage");
    davit.close();
    assertThat(clientCalls).containsExactly("getNamespace", "getNamespace");
  }

  @Test
  void norCanItCloseAClientThatComesFromIt() throws IOException {
    drop(
        "a.jar",
        new TestJar("reader")
            .manifest("Davit-Uses", "kubernetes")
            .members(
                CLIENT
                    + """
                    String use() {
                      client.apps().close();
                      try (var any = client.adapt(io.fabric8.kubernetes.client.NamespacedKubernetesClient.class); var other = any.inNamespace("other")) {
                        return other.getNamespace();
                      }
                    }
                    """)
            .answer("use()"));
    Config nowhere = Config.empty();
    nowhere.setMasterUrl("http://127.0.0.1:1");
    try (KubernetesClient client = new KubernetesClientBuilder().withConfig(nowhere).build()) {
      davit = builder().offer(KubernetesClient.class, client).build();

      assertThat(ask("reader")).isEqualTo("other");
      assertThat(client.getHttpClient().isClosed()).isFalse();
    }
  }

  @Test
  void aPluginThatBundlesTheTypeAndForgetsToOptInIsToldHow() throws IOException {
    drop(
        "a.jar",
        new TestJar("reader")
            .bundling(KubernetesClient.class, io.fabric8.kubernetes.client.Client.class)
            .members(CLIENT));
    davit = withCluster().build();

    assertThat(failures()).singleElement().asString().contains("Davit-Uses: kubernetes");
  }

  @Test
  void withNoClusterThePluginLoadsAndItsClientSaysSo() throws IOException {
    drop(
        "a.jar",
        new TestJar("reader")
            .manifest("Davit-Uses", "kubernetes")
            .members(CLIENT)
            .answer("request.name().equals(\"optional\") ? maybe : client.configMaps()"));
    davit = builder().build();

    assertThat(ask("reader", "optional")).isEqualTo("Optional.empty");
    assertFails(ErrorKind.UNAVAILABLE, () -> ask("reader"))
        .hasMessageContaining("plugin reader needs a Kubernetes cluster");
  }

  @Test
  void aPluginThatDoesNotOptInKeepsItsOwnCopies() throws IOException {
    drop(
        "a.jar",
        new TestJar("apart")
            .bundling(io.fabric8.kubernetes.client.Version.class)
            .answer(
                "Class.forName(\"io.fabric8.kubernetes.client.Version\").getClassLoader() == getClass().getClassLoader()"));
    drop("b.jar", new TestJar("reader").manifest("Davit-Uses", "kubernetes").members(CLIENT));
    davit = withCluster().build();

    assertThat(failures()).isEmpty();
    assertThat(ask("apart")).isEqualTo("true");
  }

  @Test
  void countersGoOnThroughAnUpgradeAndGaugesFollowThePlugin() throws IOException {
    MeterRegistry meters = new SimpleMeterRegistry();
    meters.config().commonTags("host", "ours");
    meters.gauge("hosts.gauge", this, test -> 7);
    drop("a.jar", metered(1));
    davit = builder().offer(MeterRegistry.class, meters).build();
    ask("metered");
    assertThat(meters.get("own.gauge").gauge().value()).isEqualTo(1);

    drop("a.jar", metered(2));
    davit.reloadPlugins();
    await()
        .atMost(PATIENCE)
        .untilAsserted(
            () -> assertThat(meters.find("own.gauge").gauges()).map(Gauge::value).contains(2.0));
    ask("metered");
    assertThat(meters.get("own.calls").counter().count()).isEqualTo(2);

    Files.delete(folder.resolve("a.jar"));
    davit.reloadPlugins();
    await().atMost(PATIENCE).until(() -> meters.find("own.gauge").gauge() == null);
    assertThat(meters.get("hosts.gauge").gauge().value()).isEqualTo(7);
    assertThat(meters.isClosed()).isFalse();
  }

  @Test
  void withNoRegistryMetersStillWork() throws IOException {
    drop("a.jar", metered(1));
    davit = builder().build();

    assertThat(ask("metered")).isEqualTo("0.0");
  }

  static final class OnClassPath implements StoragePlugin {
    @Inject Optional<KubernetesClient> client;

    @Override
    public PluginInfo info() {
      return PluginInfo.builder("plain").description(client.get().getNamespace()).build();
    }
  }

  @Test
  void aPluginGivenAsAClassNeedNotOptIn() {
    davit = withCluster().plugin(OnClassPath.class).build();

    assertThat(davit.plugin("plain").info().description()).isEqualTo("storage");
  }

  @Test
  void onlyTheClientAndTheRegistryCanBeOffered() {
    assertThatIllegalArgumentException()
        .isThrownBy(() -> builder().offer(Clock.class, Clock.systemUTC()))
        .withMessageContaining("GuiceModules");
    davit = builder().build();
  }
}
