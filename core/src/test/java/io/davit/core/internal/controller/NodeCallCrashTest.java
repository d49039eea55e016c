package io.davit.core.internal.controller;

import static org.assertj.core.api.Assertions.assertThat;

import com.fasterxml.jackson.databind.node.ObjectNode;
import io.davit.core.internal.cluster.ApiResource;
import io.davit.core.internal.cluster.Meta;
import io.davit.core.internal.cluster.WellKnownNames;
import io.davit.core.internal.objects.Json;
import io.fabric8.kubernetes.client.KubernetesClient;
import io.fabric8.kubernetes.client.KubernetesClientBuilder;
import io.fabric8.kubernetes.client.KubernetesClientException;
import io.fabric8.kubernetes.client.http.BasicBuilder;
import io.fabric8.kubernetes.client.http.HttpRequest;
import io.fabric8.kubernetes.client.http.Interceptor;
import java.util.List;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.function.BooleanSupplier;
import java.util.function.IntConsumer;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.EnumSource;

/**
 * Kills the agent or the controller after the first effect of a provision or a delete, then after
 * the second, and so on until none is left. An effect is a step of the plugin, or a write to the
 * API server by either of them, other than an event or the Lease.
 */
class NodeCallCrashTest extends AgentFixture {
  private static final int DISARMED = -1;

  private enum Party {
    AGENT,
    CONTROLLER
  }

  private final AtomicInteger effectsToSpare = new AtomicInteger(DISARMED);
  private final List<String> lastEffects = new CopyOnWriteArrayList<>();
  private final Set<String> statuses = ConcurrentHashMap.newKeySet();
  private volatile Party victim = Party.AGENT;
  private volatile boolean dead;
  private Supervisor controller;

  @BeforeEach
  void startTappedParties() {
    client = tapped(client, Party.CONTROLLER);
    agentClient = tapped(agentClient, Party.AGENT);
    withoutLocal();
    removeNode("b");
    stopAgent("a");
    startAgent("a");
    ShelfPlugin.STEPS.put(
        shelf("a"),
        step -> {
          noteEffect(step);
          if (isDead(Party.AGENT)) {
            throw new IllegalStateException("killed");
          }
        });
    controller = start();
  }

  @ParameterizedTest
  @EnumSource(Party.class)
  void aVolumeIsMadeOnceAndDeleted(Party party) {
    sweep(
        party,
        spared -> {
          String name = disturbedProvision(spared);
          restart();
          bind("data", name);
          assertThat(onShelf("a")).containsExactly(volume(name).handle());
          // The controller's label is no part of the delete.
          eventually(
              () ->
                  assertThat(Meta.label(get(ApiResource.VOLUME, name), WellKnownNames.HANDLE))
                      .isPresent());

          effectsToSpare.set(spared);
          release("data", name);
          awaitKillOr(() -> admin.find(ApiResource.VOLUME, "", name).isEmpty());
          restart();
        });
    assertThat(lastEffects).contains("remove draft", "remove", "DELETE persistentvolumes");
  }

  @ParameterizedTest
  @EnumSource(Party.class)
  void aClaimThatIsDeletedInsteadLeavesNothing(Party party) {
    sweep(
        party,
        spared -> {
          String name = disturbedProvision(spared);
          admin.delete(ApiResource.CLAIM, "team", "data");
          restart();
          eventually(() -> assertThat(intents()).isEmpty());
          admin.find(ApiResource.VOLUME, "", name).ifPresent(made -> phase(name, "Released"));
        });
  }

  /** Runs a claim's life with 0, 1, 2… effects spared, until it meets no kill. */
  private void sweep(Party party, IntConsumer life) {
    victim = party;
    int before = -1;
    for (int spared = 0; lastEffects.size() > before; spared++) {
      before = lastEffects.size();
      try {
        life.accept(spared);
        awaitNoObjects();
        assertThat(onShelf("a")).isEmpty();
      } catch (AssertionError | RuntimeException e) {
        throw new AssertionError("after %d effects; so far %s".formatted(spared, lastEffects), e);
      }
    }
    assertThat(lastEffects)
        .contains("POST nodecalls", "PATCH nodecalls", "draft", "finish", "POST persistentvolumes");
  }

  private String disturbedProvision(int spared) {
    effectsToSpare.set(spared);
    String name = claimOn("a", "data", ShelfPlugin.DRIVER, "{}");
    awaitKillOr(() -> admin.find(ApiResource.VOLUME, "", name).isPresent() && intents().isEmpty());
    return name;
  }

  private void awaitKillOr(BooleanSupplier done) {
    eventually(() -> assertThat(dead || done.getAsBoolean()).isTrue());
    if (effectsToSpare.getAndSet(DISARMED) == DISARMED) {
      eventually(() -> assertThat(dead).isTrue());
    }
  }

  private void restart() {
    if (isDead(Party.AGENT)) {
      stopAgent("a");
      dead = false;
      startAgent("a");
    } else if (dead) {
      controller.close();
      // In place of waiting for the dead leader's Lease to run out.
      admin.delete(ApiResource.LEASE, "davit", WellKnownNames.LEASE);
      dead = false;
      controller = start();
    }
  }

  private boolean isDead(Party party) {
    return dead && victim == party;
  }

  private void noteEffect(String effect) {
    if (effectsToSpare.getAndUpdate(left -> Math.max(DISARMED, left - 1)) == 0) {
      lastEffects.add(effect);
      dead = true;
    }
  }

  /** How many beats an agent writes depends on the machine's speed. */
  private boolean saysSomethingNew(String path, String patch) {
    ObjectNode status = Json.parse(patch).withObjectProperty("status").without("beat");
    return !status.isEmpty() && statuses.add(path + status);
  }

  private KubernetesClient tapped(KubernetesClient model, Party party) {
    Interceptor tap =
        new Interceptor() {
          @Override
          public void before(BasicBuilder builder, HttpRequest request, RequestTags tags) {
            if (isDead(party) && !request.method().equals("GET")) {
              throw new KubernetesClientException("killed");
            }
            String path = request.uri().getPath();
            String write =
                request.method()
                    + " "
                    + path.replaceFirst(".*/v1/(?:namespaces/[^/]+/)?([a-z]+).*", "$1");
            if (!write.matches("GET .*|.* (events|leases|.*reviews|csi.*)")
                && (party == Party.CONTROLLER || saysSomethingNew(path, request.bodyString()))) {
              noteEffect(write);
            }
          }
        };
    KubernetesClient tapped =
        new KubernetesClientBuilder()
            .withConfig(model.getConfiguration())
            .withHttpClientBuilderConsumer(http -> http.addOrReplaceInterceptor("tap", tap))
            .build();
    toClose.add(tapped);
    return tapped;
  }
}
