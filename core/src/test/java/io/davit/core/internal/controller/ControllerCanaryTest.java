package io.davit.core.internal.controller;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import ch.qos.logback.classic.Level;
import ch.qos.logback.classic.Logger;
import ch.qos.logback.classic.spi.ILoggingEvent;
import ch.qos.logback.classic.spi.ThrowableProxyUtil;
import ch.qos.logback.core.AppenderBase;
import com.fasterxml.jackson.databind.node.ObjectNode;
import io.davit.api.ObjectRef;
import io.davit.api.Secret;
import io.davit.api.SecretData;
import io.davit.api.host.Command;
import io.davit.api.host.CommandResult;
import io.davit.core.internal.cluster.ApiResource;
import io.davit.core.internal.cluster.ClusterStore;
import io.davit.core.internal.objects.Json;
import java.util.Base64;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.slf4j.LoggerFactory;

/** A plugin puts its key in notices, and its back end first refuses each command by quoting it. */
class ControllerCanaryTest extends ClaimLifeFixture {
  private static final String KEY = "canary-class-key";
  private static final String INLINE_KEY = "canary-inline-key";

  private final Logger davit = (Logger) LoggerFactory.getLogger("io.davit");
  private final Level levelBefore = davit.getLevel();
  private final Set<String> refused = ConcurrentHashMap.newKeySet();
  private final Set<String> shown = ConcurrentHashMap.newKeySet();
  private final AppenderBase<ILoggingEvent> log =
      new AppenderBase<>() {
        @Override
        protected void append(ILoggingEvent event) {
          shown.add(
              "log: "
                  + event.getFormattedMessage()
                  + ThrowableProxyUtil.asString(event.getThrowableProxy()));
        }
      };

  @BeforeEach
  void listen() {
    log.start();
    davit.addAppender(log);
    davit.setAdditive(false);
    davit.setLevel(Level.DEBUG);
  }

  @AfterEach
  void stopListening() {
    davit.setLevel(levelBefore);
    davit.setAdditive(true);
    davit.detachAppender(log);
  }

  @Test
  void noKeyReachesAnEventAnObjectAMetricOrTheLog() {
    new ClusterStore(admin)
        .putSecret(ObjectRef.of("davit", "login"), SecretData.ofText(Map.of("key", KEY)));
    ObjectNode parameters = Json.object().put("key", INLINE_KEY);
    for (String use : List.of("provisioner", "controller-publish", "controller-expand")) {
      parameters.put("csi.storage.k8s.io/" + use + "-secret-name", "login");
      parameters.put("csi.storage.k8s.io/" + use + "-secret-namespace", "davit");
    }
    className = "keyed";
    storageClass(className, Json.object().set("parameters", parameters).toString());
    start();

    for (Step step : List.of(Step.PROVISION, Step.ATTACH, Step.DETACH, Step.EXPAND, Step.DELETE)) {
      ask(step);
      eventually(() -> assertThat(isDone(step)).isTrue());
      if (step == Step.PROVISION) {
        array.creations.set(1);
        finish(step);
      }
    }
    awaitEvent("VolumeDelete: logging in with .hidden.");
    look();
    meters.forEachMeter(meter -> shown.add("metric: " + meter.getId()));

    assertThat(refused).hasSize(6);
    for (String place : List.of("log", "Event", "VolumeAttachment")) {
      assertThat(shown).anyMatch(text -> text.startsWith(place) && text.contains(Secret.MASK));
    }
    for (String key : List.of(KEY, INLINE_KEY, CommandedPlugin.PUBLISHED_KEY)) {
      String encoded = Base64.getEncoder().withoutPadding().encodeToString(key.getBytes(UTF_8));
      assertThat(shown).noneMatch(text -> text.contains(key) || text.contains(encoded));
    }
  }

  /** Looks at each command too, when intents and errors are there that will not last. */
  @Override
  CommandResult serve(Command command) {
    look();
    return refused.add(command.arguments().get(0))
        ? CommandResult.of(command, 1, "", "bad login " + command.input())
        : CommandResult.of(command, 0, array.serve(command.arguments()), "");
  }

  private void look() {
    for (ApiResource kind :
        List.of(
            ApiResource.EVENT,
            ApiResource.VOLUME,
            ApiResource.CLAIM,
            ApiResource.ATTACHMENT,
            ApiResource.CONFIG_MAP)) {
      admin.list(kind, "").forEach(object -> shown.add(kind + ": " + object));
    }
  }
}
