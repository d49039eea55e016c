package io.davit.core.internal.lifecycle;

import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import com.fasterxml.jackson.databind.node.ObjectNode;
import io.davit.api.ObjectRef;
import io.davit.api.Sizes;
import io.davit.api.StorageException;
import io.davit.core.Davit;
import io.davit.core.VolumeSpec;
import io.davit.core.claims.Claims;
import io.davit.core.claims.Manifests;
import io.davit.core.internal.catalog.Catalog;
import io.davit.core.internal.cluster.ApiResource;
import io.davit.core.internal.cluster.ClusterApi;
import io.davit.core.internal.cluster.FakeApiServer;
import io.davit.core.internal.cluster.StoredIntent;
import io.davit.core.internal.controller.ControllerSettings;
import io.davit.core.internal.controller.Supervisor;
import io.davit.core.internal.controller.Timing;
import io.davit.core.internal.objects.Json;
import io.fabric8.kubernetes.client.KubernetesClient;
import io.micrometer.core.instrument.Timer;
import io.micrometer.core.instrument.simple.SimpleMeterRegistry;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.Set;

/** One volume's life through one of the three intent stores. Each step returns once it has run. */
interface FrontEnd extends AutoCloseable {
  String CLASS =
      "{'apiVersion':'storage.k8s.io/v1','kind':'StorageClass','metadata':{'name':'fast'},'provisioner':'disks.davit.io','allowVolumeExpansion':true}"
          .replace('\'', '"');
  String CLAIM =
      """
      {'apiVersion':'v1','kind':'PersistentVolumeClaim','metadata':{'name':'data','namespace':'team',
       'annotations':{'volume.kubernetes.io/storage-provisioner':'disks.davit.io'}},
       'spec':{'storageClassName':'fast','accessModes':['ReadWriteOnce'],'resources':{'requests':{'storage':'1Gi'}}}}"""
          .replace('\'', '"');

  /** Asks for the volume, or asks again. A failure is not thrown. */
  void ask();

  /** Says that nobody wants the unfinished volume, or says so again. */
  void withdraw();

  boolean hasIntent();

  @Override
  void close();

  enum Store {
    EMBEDDING,
    CATALOG,
    CONTROLLER;

    FrontEnd open(Disks disks, Path home) {
      return switch (this) {
        case EMBEDDING -> new Embedded(disks.runtime(home).build());
        case CATALOG -> new OnCatalog(Claims.open(disks.runtime(home)));
        case CONTROLLER -> new InCluster(disks, home);
      };
    }
  }

  private static void attempt(Runnable step) {
    try {
      step.run();
    } catch (StorageException e) {
      assertThat(e).hasMessageContaining("planted fault");
    }
  }

  record Embedded(Davit davit) implements FrontEnd {
    private static final VolumeSpec SPEC =
        VolumeSpec.builder("data", "disks").sizeBytes(Sizes.GIB).build();

    @Override
    public void ask() {
      attempt(() -> davit.provision(SPEC));
    }

    @Override
    public void withdraw() {
      attempt(() -> davit.abandon(SPEC));
    }

    @Override
    public boolean hasIntent() {
      Path file = davit.home().resolve("intents/disks/data");
      try {
        return Files.exists(file) && !Files.readString(file).contains("davit.io/finished");
      } catch (IOException e) {
        throw new UncheckedIOException(e);
      }
    }

    @Override
    public void close() {
      davit.close();
    }
  }

  record OnCatalog(Claims claims) implements FrontEnd {
    @Override
    public void ask() {
      claims.apply(Manifests.parse(CLASS + "\n---\n" + CLAIM));
    }

    @Override
    public void withdraw() {
      attempt(() -> claims.deleteClaim(ObjectRef.of("team", "data")));
    }

    @Override
    public boolean hasIntent() {
      try (Catalog catalog = new Catalog(claims.runtime().home())) {
        return !catalog.unfinished().isEmpty();
      }
    }

    @Override
    public void close() {
      claims.close();
    }
  }

  /** A controller that never retries by itself: a change of the claim starts each run. */
  final class InCluster implements FrontEnd {
    private static final Duration NEVER = Duration.ofHours(1);

    private final SimpleMeterRegistry meters = new SimpleMeterRegistry();
    private final FakeApiServer server;
    private final KubernetesClient client;
    private final ClusterApi api;
    private final Supervisor controller;
    private int edits;

    InCluster(Disks disks, Path home) {
      try {
        server = new FakeApiServer();
      } catch (IOException e) {
        throw new UncheckedIOException(e);
      }
      client = server.client("davit");
      api = new ClusterApi(client);
      api.create(ApiResource.CLASS, Json.parse(CLASS));
      Timing timing = new Timing(NEVER, NEVER, NEVER, NEVER, NEVER, Duration.ZERO);
      controller =
          new Supervisor(
              api,
              disks.runtime(home),
              new ControllerSettings("davit", Set.of(), 1, false, false, meters, timing));
      controller.start();
      await()
          .pollInterval(Duration.ofMillis(5))
          .atMost(Duration.ofMinutes(1))
          .until(controller::isReady);
    }

    @Override
    public void ask() {
      ObjectNode claim = Json.parse(CLAIM);
      if (edits++ == 0) {
        afterARun(() -> api.create(ApiResource.CLAIM, claim));
      } else {
        ObjectNode patch = Json.object();
        patch.withObject("/metadata/labels").put("edit", "n" + edits);
        afterARun(() -> api.patch(ApiResource.CLAIM, claim, patch));
      }
    }

    @Override
    public void withdraw() {
      afterARun(() -> api.delete(ApiResource.CLAIM, "team", "data"));
    }

    @Override
    public boolean hasIntent() {
      return StoredIntent.list(api, "davit").stream()
          .anyMatch(intent -> api.find(ApiResource.VOLUME, "", intent.spec().name()).isEmpty());
    }

    private void afterARun(Runnable change) {
      long before = runs();
      change.run();
      await()
          .pollInterval(Duration.ofMillis(5))
          .atMost(Duration.ofMinutes(1))
          .until(() -> runs() > before);
    }

    private long runs() {
      return meters.find("davit.controller.runs").tag("job", "provision").timers().stream()
          .mapToLong(Timer::count)
          .sum();
    }

    @Override
    public void close() {
      controller.close();
      client.close();
      server.close();
    }
  }
}
