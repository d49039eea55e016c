package io.davit.core.internal.controller;

import static io.davit.core.internal.cluster.ApiResource.CONFIG_MAP;
import static io.davit.core.internal.cluster.ApiResource.SNAPSHOT_CONTENT;
import static io.davit.core.internal.cluster.ApiResource.VOLUME;
import static org.assertj.core.api.Assertions.assertThat;

import com.fasterxml.jackson.databind.node.ObjectNode;
import io.davit.api.ErrorKind;
import io.davit.core.internal.cluster.ApiResource;
import io.davit.core.internal.cluster.IntentFormat;
import io.davit.core.internal.cluster.Meta;
import io.davit.core.internal.cluster.StoredIntent;
import io.davit.core.internal.cluster.WellKnownNames;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** What becomes of a copy's source when the intent cannot be read, or does not end cleanly. */
class DisturbedIntentsTest extends SnapshotFixture {
  private static final String DAMAGED = "{'data':{'intent.json':'{'}}";

  @ParameterizedTest
  @ValueSource(
      strings = {
        DAMAGED,
        "{'metadata':{'labels':{'davit.io/snapshot-intent':'v9'}}}",
        "{'metadata':{'annotations':{'" + WellKnownNames.OWNER + "':'elsewhere'}}}"
      })
  void aVolumeWaitsUntilASnapshotsUnusableIntentIsDeleted(String edit) {
    Supervisor first = start();
    String volume = source();
    keepCopying("snapshot");
    snapshot("nightly", volume);
    awaitCalls("snapshot", 1);
    first.close();
    ObjectNode intent = snapshotIntents().get(0);
    admin.patch(CONFIG_MAP, intent, json(edit));

    release("data", volume);
    start();

    awaitEvent("VolumeDelete: waiting: .* ConfigMap " + Meta.key(intent) + ".*");
    assertThat(textOf(volume)).isEqualTo("first");
    admin.delete(CONFIG_MAP, "davit", Meta.name(intent));
    awaitGone(VOLUME, volume);
  }

  @Test
  void aDamagedRestoreHoldsEverythingAndOnceMendedOnlyItsSnapshot() {
    Supervisor first = start();
    String volume = source();
    snapshot("nightly", volume);
    String handle = ready("nightly");
    keepCopying("restore");
    String copy = request("copy", fromSnapshot("nightly"));
    awaitCalls("restore", 1);
    first.close();
    ObjectNode intent = StoredIntent.configMaps(admin, "davit").get(0);
    admin.patch(CONFIG_MAP, intent, json(DAMAGED));

    release("data", volume);
    deleteSnapshot("nightly");
    start();

    awaitEvent("SnapshotDeletePending: .* ConfigMap " + Meta.key(intent) + ".*");
    awaitEvent("VolumeDelete: waiting: .* ConfigMap " + Meta.key(intent) + ".*");
    admin.patch(CONFIG_MAP, intent, intent.objectNode().set("data", intent.get("data")));
    awaitGone(VOLUME, volume);
    assertThat(snapshotsOnBackEnd()).containsExactly(handle);
    backEnd.script.clear();
    assertThat(textOf(bind("copy", copy))).isEqualTo("first");
    awaitGone(SNAPSHOT_CONTENT, "nightly");
  }

  @Test
  void aDamagedIntentOfAnEmptyVolumeHoldsNothing() {
    ObjectNode damaged = CONFIG_MAP.object("davit", IntentFormat.configMapName("pvc-1"));
    damaged.withObject("/metadata/labels").put(WellKnownNames.INTENT, "v1");
    admin.create(CONFIG_MAP, damaged);
    start();
    String volume = request("data", "{}");
    eventually(() -> get(VOLUME, volume));

    release("data", volume);

    awaitGone(VOLUME, volume);
  }

  @Test
  void aKeptCloneLetsGoOfItsSourceThoughTheAnswerToItsDeleteIsLost() {
    start();
    String copy = cloneThatHoldsItsSource();
    server.loseAnswer("DELETE configmaps.*");

    rescue(copy);

    eventually(() -> assertThat(intents()).isEmpty());
    eventually(() -> assertThat(holdsOnSources()).isEmpty());
  }

  @Test
  void aKeptCloneLetsGoOfItsSourceThoughItsLeaderEndsDuringItsDelete() {
    Supervisor first = start();
    String copy = cloneThatHoldsItsSource();
    int before = server.requests("DELETE configmaps.*").size();
    server.held = "DELETE configmaps.*";

    rescue(copy);
    eventually(() -> assertThat(server.requests(server.held)).hasSizeGreaterThan(before));
    first.close();

    assertThat(holdsOnSources()).isEmpty();
    assertThat(intents())
        .as("it cannot go on without its hold")
        .singleElement()
        .matches(StoredIntent::abandoned);
  }

  @Test
  void anIntentThatIsDeletedByHandLetsGoOfItsSource() {
    start();
    String copy = cloneThatHoldsItsSource();
    backEnd.fail("abandon", ErrorKind.UNAVAILABLE);
    admin.delete(ApiResource.CLAIM, "team", "copy");
    awaitEvent("ProvisioningCleanupFailed: .*");

    admin.delete(CONFIG_MAP, "davit", IntentFormat.configMapName(copy));

    eventually(() -> assertThat(holdsOnSources()).isEmpty());
  }

  private String cloneThatHoldsItsSource() {
    source();
    backEnd.copiesOnlyAtRest = true;
    keepCopying("clone");
    String copy = request("copy", fromClaim("data"));
    awaitCalls("clone", 1);
    assertThat(holdsOnSources()).hasSize(1);
    return copy;
  }

  private void rescue(String copy) {
    create(
        VOLUME,
        copy,
        "{'spec':{'csi':{'driver':'%s','volumeHandle':'a/%s'}}}".formatted(DRIVER, copy));
  }
}
