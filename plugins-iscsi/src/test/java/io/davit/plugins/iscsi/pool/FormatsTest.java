package io.davit.plugins.iscsi.pool;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.davit.api.Sizes;
import io.davit.plugins.iscsi.Mutations;
import io.davit.plugins.iscsi.lun.Resources;
import java.util.List;
import org.junit.jupiter.api.Test;

class FormatsTest {
  /** From tgt 1.0.85, recorded in the lab. */
  private static final String TGTADM = Resources.text(FormatsTest.class, "recorded-tgtadm.txt");

  /** Target hosts hold records of this form, so it must stay readable. */
  private static final String FIRST_FORMAT =
      """
      format 1
      target iqn.2026-01.io.davit:0123456789ab-data
      serial 0123456789abcdef012345678
      size 67108864
      listen 0.0.0.0:3260,[::0]:3261
      node.session.auth.password canary
      node.session.auth.username node
      attached 0123456789ab rack+1 iqn.2026-01.test.node:one rw
      fenced 0123456789ab two iqn.2026-01.test.node:two rw""";

  private static final String SNAPSHOT =
      """
      format snapshot-1
      source v1:0123456789ab-data
      wwid naa.60014050123456789abcdef012345678
      size 67108864
      mode FILESYSTEM
      taken 2026-03-01T12:00:00.123456789Z
      fsType xfs""";

  @Test
  void tgtadmsListingIsRead() {
    List<TgtTarget> targets = TgtTarget.parseAll(TGTADM);
    TgtTarget first = targets.get(0);

    assertThat(targets).extracting(TgtTarget::tid).containsExactly(7, 8);
    assertThat(first.connections())
        .hasSize(2)
        .doesNotHaveDuplicates()
        .allMatch(connection -> connection.initiator().equals("iqn.2026-01.test.davit:guest"));
    assertThat(first.accounts()).containsExactly("node", "target (outgoing)");
    assertThat(first.admitted())
        .containsExactlyInAnyOrder("0.0.0.0", "iqn.2026-01.test.davit:guest");
    assertThat(first.disk().orElseThrow().file()).endsWith("/1.img");
    assertThat(first.disk().orElseThrow().isSmallerThan(33 * Sizes.MIB)).isFalse();
    assertThat(first.disk().orElseThrow().isSmallerThan(34 * Sizes.MIB)).isTrue();
    assertThat(targets.get(1).disk()).isEmpty();
  }

  @Test
  void aBrokenListingIsNotTakenForAnEmptyOne() {
    String cut = TGTADM.substring(0, TGTADM.indexOf("    ACL information"));

    assertThatThrownBy(() -> TgtTarget.parseAll(cut)).hasMessageContaining("no ACL information");
    assertThatThrownBy(() -> TgtTarget.parseAll("noise")).hasMessageContaining("cannot be read");
  }

  @Test
  void aRecordOfTheFirstFormatIsReadAndWrittenAlike() {
    VolumeRecord record = VolumeRecord.parse("id", FIRST_FORMAT);

    assertThat(record.wwid()).isEqualTo("naa.60014050123456789abcdef012345678");
    assertThat(record.attachments())
        .containsExactly(
            new VolumeRecord.Attachment(
                "0123456789ab", "rack 1", "iqn.2026-01.test.node:one", false));
    assertThat(record.toText()).isEqualTo(FIRST_FORMAT);
    assertThat(record.toString()).doesNotContain("canary");
  }

  @Test
  void aRecordWithAReaderHasAFormatThatTheFirstReleaseRefuses() {
    VolumeRecord held = VolumeRecord.parse("id", FIRST_FORMAT).withReaders(List.of("/pool/copy"));

    assertThat(held.toText()).startsWith("format 2\n").endsWith("\nreader /pool/copy");
    assertThat(VolumeRecord.parse("id", held.toText())).isEqualTo(held);
    assertThat(held.withReaders(List.of()).toText()).isEqualTo(FIRST_FORMAT);
  }

  @Test
  void aSnapshotsRecordIsReadAndWrittenAlikeAndIsNoVolumes() {
    assertThat(SnapshotRecord.parse("id", SNAPSHOT).toText()).isEqualTo(SNAPSHOT);
    assertThatThrownBy(() -> VolumeRecord.parse("id", SNAPSHOT)).hasMessageContaining("damaged");
    assertThatThrownBy(() -> SnapshotRecord.parse("id", FIRST_FORMAT))
        .hasMessageContaining("damaged");
  }

  @Test
  void damagedTextGivesOnlyTypedErrors() {
    Mutations.fuzz(TGTADM, 1000, text -> assertThat(TgtTarget.parseAll(text)).hasSizeLessThan(3));
    Mutations.fuzz(SNAPSHOT, 1000, text -> SnapshotRecord.parse("id", text));
    Mutations.fuzz(
        "failed naa.1\ncopy 1 8 512 1.000000001\nsource 8 512\n1 cp: no\n",
        1000,
        CopyStatus::parse);
    Mutations.fuzz(
        "pool 0123\nblocks 1000 900 4096\n1048576 0123456789ab-a.copy\n4096 0123456789ab-b.img\n",
        1000,
        text -> assertThat(Space.parse(text).promisedBytesWithout("")).isNotNegative());
    Mutations.fuzz(
        "v1:0123456789ab-data",
        1000,
        text -> assertThat(PoolVolume.idOf(text)).matches("[-a-z0-9]+"));
    Mutations.fuzz(
        "pool 0123\nfree 1000 4096\ndisk 67108864 8 512\nrecord\n" + FIRST_FORMAT + "\n",
        3000,
        text ->
            Pool.Survey.parse("id", text)
                .record()
                .ifPresent(
                    record ->
                        assertThat(VolumeRecord.parse("id", record.toText())).isEqualTo(record)));
  }
}
