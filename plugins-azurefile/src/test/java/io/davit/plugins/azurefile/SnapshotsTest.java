package io.davit.plugins.azurefile;

import static org.assertj.core.api.Assertions.assertThat;

import io.davit.api.ErrorKind;
import io.davit.api.ListedVolume;
import io.davit.api.ObjectRef;
import io.davit.api.Sizes;
import io.davit.api.Snapshot;
import io.davit.api.Volume;
import io.davit.core.Intent;
import io.davit.core.VolumeSpec;
import io.davit.standin.azure.AzureStandIn.Way;
import io.davit.standin.azure.Call;
import io.davit.standin.azure.Fault;
import io.davit.standin.azure.Item;
import java.time.Instant;
import java.util.List;
import java.util.Map;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.EnumSource;

/** Taking, finding and deleting snapshots, and what they mean for their share. */
class SnapshotsTest extends AzureTestBase {
  @ParameterizedTest
  @EnumSource(Way.class)
  void anUnansweredRequestLeavesOneSnapshotOrNone(Way way) {
    Volume volume = provision(claim("a", way));
    Intent kept = Intent.inMemory();
    Intent dropped = Intent.inMemory();
    azure.inject(Call.CREATE_SNAPSHOT, new Fault.LoseAnswer(), new Fault.LoseAnswer());
    assertFails(ErrorKind.OUTCOME_UNKNOWN, () -> davit.snapshots().take(volume, "kept", kept));
    assertFails(ErrorKind.OUTCOME_UNKNOWN, () -> davit.snapshots().take(volume, "no", dropped));
    assertThat(subscription.snapshots()).hasSize(2);

    Snapshot snapshot = davit.snapshots().take(volume, "kept", kept);
    davit.snapshots().abandon(volume, "no", dropped);

    assertThat(subscription.snapshots()).containsOnlyKeys(id(snapshot));
    assertThat(azure.requests(Call.CREATE_SNAPSHOT)).hasSize(2);
  }

  @ParameterizedTest
  @EnumSource(Way.class)
  void theTwinOfARequestThatWasRepeatedOrCameLateGoes(Way way) {
    Volume volume = provision(claim("a", way));
    azure.inject(Call.CREATE_SNAPSHOT, new Fault.FailAfterwards(500, "InternalError"));

    Snapshot snapshot = davit.snapshots().take(volume, "first");
    assertThat(azure.requests(Call.CREATE_SNAPSHOT)).hasSize(2);
    assertThat(subscription.snapshots()).containsOnlyKeys(id(snapshot));

    Map<String, String> marks = subscription.snapshots().get(id(snapshot)).metadata();
    subscription.addSnapshot(account(volume), shareName(volume), marks);
    davit.snapshots().delete(snapshot);
    assertThat(subscription.snapshots()).isEmpty();
  }

  @ParameterizedTest
  @EnumSource(Way.class)
  void ownSnapshotsKeepTheirShareEvenIfOthersMayGo(Way way) {
    Volume volume = provision(claim("a", way).parameter("deleteSnapshots", "true"));
    subscription.addSnapshot(account(volume), shareName(volume));
    Snapshot snapshot = davit.snapshots().take(volume, "nightly", Intent.inMemory());
    assertThat(davit.snapshots().listOnBackEnd(claim("any", way).build()))
        .extracting(ListedVolume::name)
        .containsExactly("nightly");
    assertThat(subscription.snapshots().get(id(snapshot)).metadata().keySet())
        .doesNotContainAnyElementsOf(share(volume).metadata().keySet());

    assertFails(ErrorKind.IN_USE, () -> davit.delete(volume), "nightly", "would delete");
    assertThat(subscription.snapshots()).hasSize(2);
    assertThat(davit.exists(volume)).isTrue();

    davit.snapshots().delete(snapshot);
    davit.delete(volume);
    assertThat(subscription.shares()).isEmpty();
  }

  @ParameterizedTest
  @EnumSource(Way.class)
  void abandoningAVolumeTakesNobodysSnapshotAlong(Way way) {
    VolumeSpec spec = claim("a", way).parameter("deleteSnapshots", "true").build();
    Intent intent = Intent.inMemory();
    Volume volume = davit.provision(spec, intent);
    subscription.addSnapshot(account(volume), shareName(volume));

    assertFails(ErrorKind.IN_USE, () -> davit.abandon(spec, intent), "snapshots");

    assertThat(subscription.snapshots()).hasSize(1);
  }

  @ParameterizedTest
  @EnumSource(Way.class)
  void aHandleThatCouldReachAShareIsRefusedBeforeAnyRequest(Way way) {
    Volume volume = provision(claim("a", way));
    Snapshot others = davit.snapshots().take(provision(claim("b", way)), "others");
    String share = "v1:" + account(volume) + ":" + shareName(volume);
    int requests = azure.requests().size();

    for (String handle :
        List.of(
            share,
            share + "@",
            share + "@" + " ".repeat(28),
            share + "@2026-01-30T11:06:35Z",
            share + "@2026-02-30T11:06:35.0000000Z",
            share + "@&x=6-01-30T11:06:35.0000000Z",
            others.handle())) {
      Snapshot forged = Snapshot.builder(handle, volume, Instant.EPOCH).build();
      assertFails(ErrorKind.INVALID, () -> davit.snapshots().delete(forged), handle.strip());
    }

    assertThat(azure.requests()).hasSize(requests);
  }

  @ParameterizedTest
  @EnumSource(Way.class)
  void theLimitOfSnapshotsIsNamedAndLeavesNothing(Way way) {
    Volume volume = provision(claim("a", way));
    subscription.pageSize(100);
    for (int i = 0; i < 200; i++) {
      subscription.addSnapshot(account(volume), shareName(volume));
    }

    assertFails(ErrorKind.NO_ROOM, () -> davit.snapshots().take(volume, "one"), "200 snapshots");
    assertFails(
        ErrorKind.NO_ROOM, () -> provision(claim("b", way).fromVolume(volume)), "200 snapshots");

    assertThat(subscription.shares()).hasSize(1);
    assertThat(subscription.accounts()).hasSize(1);
    assertThat(azure.requests(Call.GET_SNAPSHOT)).hasSizeLessThanOrEqualTo(200);
  }

  @ParameterizedTest
  @EnumSource(Way.class)
  void aSnapshotThatAnotherTookIsImportedByItsHandle(Way way) {
    Volume volume = provision(claim("a", way).size("2Gi"));
    subscription.putItem(account(volume), shareName(volume), "file", Item.newFile("then"));
    String time = subscription.addSnapshot(account(volume), shareName(volume));
    String handle = "v1:%s:%s@%s".formatted(account(volume), shareName(volume), time);
    VolumeSpec place = claim("any", way).build();

    Snapshot found = davit.snapshots().findOnBackEnd(place, handle).orElseThrow();
    Volume restored = provision(claim("b", way).size("2Gi").fromSnapshot(found));

    assertThat(found.sizeBytes()).isEqualTo(2 * Sizes.GIB);
    assertThat(items(restored).get("file").content()).isEqualTo("then");
    assertThat(davit.snapshots().findOnBackEnd(place, "v1:elsewhere:data@" + time)).isEmpty();
  }

  @Test
  void aVolumeOfMicrosoftsDriverIsRestoredAndCloned() {
    store.putSecret(
        ObjectRef.of("kube-system", "azure-cloud-provider"),
        azure.access(Way.RESOURCE_MANAGER).secretData());
    String account = "a".repeat(24);
    String share = "s".repeat(63);
    subscription.addAccount(account, "Standard_LRS", Map.of());
    subscription.addShare(account, share, 1, Map.of("createdBy", MicrosoftDriver.NAME));
    subscription.putItem(account, share, "file", Item.newFile("theirs"));
    Volume theirs =
        Volume.builder(MicrosoftDriver.NAME)
            .name("pv")
            .handle("cluster#%s#%s###team".formatted(account, share))
            .sizeBytes(Sizes.GIB)
            .build();

    Snapshot snapshot = davit.snapshots().take(theirs, "first");
    Volume restored = provision(bareClaim("a").fromSnapshot(snapshot));
    Volume clone = provision(bareClaim("b").fromVolume(theirs));
    davit.snapshots().delete(snapshot);

    assertThat(items(restored)).isEqualTo(subscription.items(account, share)).hasSize(2);
    assertThat(items(clone)).isEqualTo(items(restored));
    assertThat(subscription.snapshots()).isEmpty();
  }

  private static String id(Snapshot snapshot) {
    return snapshot.handle().substring("v1:".length()).replaceFirst(":", "/");
  }
}
