package io.davit.core.internal.controller;

import static org.assertj.core.api.Assertions.assertThat;

import io.davit.api.ErrorKind;
import io.davit.api.host.Command;
import io.davit.api.host.CommandResult;
import io.davit.core.internal.cluster.ApiResource;
import io.davit.core.internal.cluster.WellKnownNames;
import io.fabric8.kubernetes.client.KubernetesClientBuilder;
import io.fabric8.kubernetes.client.KubernetesClientException;
import io.fabric8.kubernetes.client.http.AsyncBody;
import io.fabric8.kubernetes.client.http.BasicBuilder;
import io.fabric8.kubernetes.client.http.HttpRequest;
import io.fabric8.kubernetes.client.http.HttpResponse;
import io.fabric8.kubernetes.client.http.Interceptor;
import java.nio.ByteBuffer;
import java.util.List;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.function.IntConsumer;
import java.util.regex.Pattern;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.EnumSource;

/**
 * Disturbs the first effect of a step, then in a new claim's life the second, and so on until none
 * is left. An effect is a command, or a write to the API server other than an event or the Lease.
 * The controller keeps no files, so a kill after one effect is also the kill before the next.
 */
class ControllerCrashTest extends ClaimLifeFixture {
  private static final Pattern PLURAL =
      Pattern.compile(".*/v1/(?:namespaces/[^/]+/)?([a-z]+)(?:/.*)?");
  private static final int DISARMED = -1;

  private enum Disturbance {
    KILL,
    LOST_ANSWER,
    ERROR_500,
    THROTTLED
  }

  private final AtomicInteger effectsToSpare = new AtomicInteger(DISARMED);
  private volatile Disturbance disturbance = Disturbance.KILL;
  private final List<String> victims = new CopyOnWriteArrayList<>();
  private volatile boolean dead;
  private Supervisor controller;

  @BeforeEach
  void startTappedController() {
    client =
        new KubernetesClientBuilder()
            .withConfig(client.getConfiguration())
            .withHttpClientBuilderConsumer(http -> http.addOrReplaceInterceptor("tap", new Tap()))
            .build();
    toClose.add(0, client);
    controller = start();
  }

  @ParameterizedTest
  @EnumSource(Disturbance.class)
  void whicheverEffectIsDisturbedEachStepIsFinishedOnce(Disturbance how) {
    sweep(
        how,
        spared -> {
          for (Step step : Step.values()) {
            disturb(step, spared);
            restartIfDead();
            finish(step);
          }
        });
  }

  @ParameterizedTest
  @CsvSource({
    "KILL, PROVISION",
    "KILL, EXPAND",
    "KILL, ATTACH",
    "KILL, DETACH",
    "LOST_ANSWER, PROVISION",
    "ERROR_500, PROVISION",
    "THROTTLED, PROVISION"
  })
  void aClaimThatIsDeletedInsteadLeavesNothing(Disturbance how, Step step) {
    sweep(
        how,
        spared -> {
          for (Step earlier : step.history()) {
            ask(earlier);
            finish(earlier);
          }
          disturb(step, spared);
          deleteClaim();
          restartIfDead();
          awaitNoTrace();
        });
  }

  /** Runs a claim's life with 0, 1, 2… effects spared, until it meets no disturbance. */
  private void sweep(Disturbance how, IntConsumer life) {
    disturbance = how;
    int before = -1;
    for (int spared = 0; victims.size() > before; spared++) {
      before = victims.size();
      try {
        life.accept(spared);
      } catch (AssertionError | RuntimeException e) {
        throw new AssertionError(
            "%s after %d effects; so far at %s".formatted(how, spared, victims), e);
      }
    }
    System.out.printf("%s at %d effects%n", how, victims.size());
    assertThat(victims)
        .as("both API writes and commands were reached")
        .anyMatch(effect -> effect.matches("[A-Z]+ .*"))
        .anyMatch(effect -> effect.matches("[a-z]+"));
  }

  /** Asks for a step, and returns once it has been disturbed or has too few effects for that. */
  private void disturb(Step step, int spared) {
    int before = victims.size();
    effectsToSpare.set(spared);
    ask(step);
    eventually(() -> assertThat(victims.size() > before || isDone(step)).isTrue());
    if (effectsToSpare.getAndSet(DISARMED) == DISARMED) {
      eventually(() -> assertThat(victims).hasSizeGreaterThan(before));
    }
    if (dead) {
      controller.close();
    }
  }

  private void restartIfDead() {
    if (dead) {
      // In place of waiting for the dead leader's Lease to run out.
      admin.delete(ApiResource.LEASE, "davit", WellKnownNames.LEASE);
      dead = false;
      controller = start();
    }
  }

  private boolean isDue() {
    return effectsToSpare.getAndUpdate(left -> Math.max(DISARMED, left - 1)) == 0;
  }

  @Override
  CommandResult serve(Command command) {
    if (dead) {
      throw new IllegalStateException("killed");
    }
    if (!isDue()) {
      return CommandResult.of(command, 0, array.serve(command.arguments()), "");
    }
    dead = disturbance == Disturbance.KILL;
    if (dead || disturbance == Disturbance.LOST_ANSWER) {
      array.serve(command.arguments());
    }
    victims.add(command.arguments().get(0));
    throw switch (disturbance) {
      case KILL, LOST_ANSWER -> ErrorKind.OUTCOME_UNKNOWN.error("no answer");
      case ERROR_500 -> ErrorKind.FAILED.error("refused");
      case THROTTLED -> ErrorKind.BUSY.error("busy");
    };
  }

  private final class Tap implements Interceptor {
    private volatile String doomed = "";

    @Override
    public void before(BasicBuilder builder, HttpRequest request, RequestTags tags) {
      if (dead && !request.method().equals("GET")) {
        throw new KubernetesClientException("killed");
      }
      String write = describe(request);
      if (write.matches("GET .*|.* (events|leases)") || !isDue()) {
        return;
      }
      doomed = write;
      dead = disturbance == Disturbance.KILL;
      switch (disturbance) {
        case KILL, LOST_ANSWER -> server.loseAnswer(write + "(/.*)?");
        case ERROR_500 -> server.refuse(write + "(/.*)?", 500, 1);
        case THROTTLED -> server.refuse(write + "(/.*)?", 429, 1);
      }
    }

    @Override
    public void after(
        HttpRequest request, HttpResponse<?> response, AsyncBody.Consumer<List<ByteBuffer>> body) {
      if (describe(request).equals(doomed) && response.code() >= 429) {
        doomed = "";
        victims.add(describe(request));
      }
    }

    private static String describe(HttpRequest request) {
      return request.method() + " " + PLURAL.matcher(request.uri().getPath()).replaceFirst("$1");
    }
  }
}
