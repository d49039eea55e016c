package io.davit.core.internal.controller;

import static java.util.Objects.requireNonNull;
import static org.assertj.core.api.Assertions.assertThat;

import io.davit.api.ErrorKind;
import io.davit.api.ListRequest;
import io.davit.api.ListedVolume;
import io.davit.api.Lister;
import io.davit.api.PluginInfo;
import io.davit.api.Provisioner;
import io.davit.api.StoragePlugin;
import io.davit.api.VolumeRequest;
import io.davit.api.host.Host;
import io.davit.core.DavitBuilder;
import io.davit.core.internal.cluster.ApiResource;
import io.davit.core.internal.cluster.IntentFormat;
import io.davit.core.internal.controller.ScriptedPlugin.BackEnd;
import jakarta.inject.Inject;
import java.time.Duration;
import java.time.Instant;
import java.util.List;
import java.util.Optional;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** What the leader says of back ends that do not answer, and of work that does not end. */
class BackEndHealthTest extends ControllerFixture {
  /** It cannot tell its room, and a list reaches the step {@code list}. */
  public static final class ListingPlugin implements StoragePlugin, Lister {
    private final Host host;

    @Inject
    ListingPlugin(Host host) {
      this.host = host;
    }

    @Override
    public PluginInfo info() {
      return PluginInfo.builder("listing").build();
    }

    @Override
    public Optional<Provisioner> provisioner() {
      return Optional.of(new ScriptedPlugin(host));
    }

    @Override
    public List<ListedVolume> list(ListRequest request) {
      BackEnd backEnd = requireNonNull(ScriptedPlugin.BACK_ENDS.get(host.installationId()));
      backEnd.reach("list");
      return List.of();
    }

    @Override
    public boolean exists(VolumeRequest request) {
      return false;
    }
  }

  @Override
  DavitBuilder runtime() {
    return super.runtime().plugin(PooledPlugin.class).plugin(ListingPlugin.class);
  }

  @BeforeEach
  void hurry() {
    firstRetry = Duration.ofMillis(3);
    backEnd.texts.put("all", "10Gi");
  }

  @ParameterizedTest
  @CsvSource({"pooled,pools all,UNAVAILABLE", "listing,list,DENIED"})
  void anOutageIsReportedOnceAndSoIsItsEnd(String plugin, String step, ErrorKind kind) {
    storageClass("watched", "{'provisioner':'%s.davit.io'}".formatted(plugin));
    start();
    awaitGauges(plugin + " watched 1.0");
    assertThat(events()).isEmpty();

    backEnd.fail(step, kind);
    awaitGauges(plugin + " watched 0.0");
    awaitCalls(step, (int) backEnd.count(step) + 2);
    backEnd.script.clear();
    awaitGauges(plugin + " watched 1.0");

    awaitEvent("BackEndReachable: its back end answers again");
    assertThat(events())
        .hasSize(2)
        .anyMatch(event -> event.matches("BackEndUnreachable: .*scripted failure"));
    assertThat(server.requests("PATCH events.*")).isEmpty();

    admin.delete(ApiResource.CLASS, "", "watched");
    awaitGauges();
  }

  @Test
  void failedWorkIsTriedAgainOnceItsBackEndAnswersAgain() {
    String volume = claimInALongPause();
    backEnd.fail("pools all", ErrorKind.UNAVAILABLE);
    awaitGauges("pooled watched 0.0");

    backEnd.script.clear();

    provisioned(volume);
  }

  @Test
  void failedWorkIsTriedAgainOnceItsPoolHasGainedRoom() {
    String volume = claimInALongPause();

    backEnd.texts.put("all", "20Gi");

    provisioned(volume);
  }

  /** A refusal is tried again only after five minutes, however often the back end is polled. */
  private String claimInALongPause() {
    storageClass("watched", "{'provisioner':'pooled.davit.io','parameters':{'overcommit':'1'}}");
    backEnd.fail("provision", ErrorKind.INVALID);
    start();
    String volume =
        claim(
            "data",
            "watched",
            claim -> claim.withObject("/metadata/annotations").put(HAND_OFF, PooledPlugin.DRIVER));
    awaitEvent("ProvisioningFailed: .*");
    backEnd.script.clear();
    awaitCalls("pools all", (int) backEnd.count("pools all") + 3);
    assertThat(backEnd.count("provision")).isOne();
    return volume;
  }

  @Test
  void aBusyBackEndIsUpAndOneThatCannotTellHasNoGauge() {
    storageClass("watched", "{'provisioner':'listing.davit.io'}");
    backEnd.fail("list", ErrorKind.BUSY);
    start();
    awaitGauges("listing watched 1.0");

    backEnd.fail("list", ErrorKind.UNSUPPORTED);
    awaitGauges();
    assertThat(events()).isEmpty();
  }

  @Test
  void anIntentKeepsItsAgeUnderANewLeader() {
    backEnd.fail("provision", ErrorKind.UNAVAILABLE);
    Supervisor first = start();
    assertThat(intentAge()).isZero();
    String volume = claim("data", "fast");
    eventually(() -> assertThat(intentAge()).isPositive());

    first.close();
    admin.patch(
        ApiResource.CONFIG_MAP,
        ApiResource.CONFIG_MAP.object("davit", IntentFormat.configMapName(volume)),
        json(
            "{'metadata':{'creationTimestamp':'%s'}}".formatted(Instant.now().minusSeconds(3600))));
    start();
    assertThat(intentAge()).isGreaterThanOrEqualTo(3600);

    backEnd.script.clear();
    provisioned(volume);
    eventually(() -> assertThat(intentAge()).isZero());
  }

  private double intentAge() {
    return meters.get("davit.controller.intent.age.seconds").gauge().value();
  }

  private void awaitGauges(String... expected) {
    eventually(
        () ->
            assertThat(meters.find("davit.back.end.up").gauges())
                .map(
                    gauge ->
                        "%s %s %s"
                            .formatted(
                                gauge.getId().getTag("plugin"),
                                gauge.getId().getTag("class"),
                                gauge.value()))
                .containsExactly(expected));
  }
}
