package io.davit.plugins.iscsi.node;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.davit.plugins.iscsi.Mutations;
import io.davit.plugins.iscsi.lun.Portal;
import io.davit.plugins.iscsi.lun.Resources;
import java.util.List;
import org.junit.jupiter.api.Test;

/** Output of open-iscsi 2.1.8 and Linux 6.1, recorded in the lab. */
class RecordedOutputTest {
  private static final String TARGET = "iqn.2026-01.test.array:a";
  private static final String SESSIONS =
      Resources.text(RecordedOutputTest.class, "recorded-sessions.txt");
  private static final String RECORDS =
      Resources.text(RecordedOutputTest.class, "recorded-node-records.txt");

  @Test
  void theDeviceBehindAnIpv6PortalIsFoundUnderItsBareAddress() {
    List<Session> sessions = SessionReport.parse(SESSIONS).on("default");

    assertThat(sessions)
        .extracting(Session::portal)
        .containsExactly(Portal.parse("10.78.0.1"), Portal.parse("[fd00::1]"));
    assertThat(sessions)
        .allSatisfy(
            session -> {
              Session.Unit unit = session.unit(1).orElseThrow();
              assertThat(session.loggedIn() && unit.isUsable()).isTrue();
              assertThat(session.host()).isEqualTo("host" + unit.address().charAt(0));
              assertThat(unit.wwid()).isEqualTo("naa.60014050123456789abcdef012345678");
              assertThat(unit.map().orElseThrow().sectors()).isEqualTo(33 * 2048);
              assertThat(
                      unit.map()
                          .orElseThrow()
                          .isAt("/dev/mapper/360014050123456789abcdef012345678"))
                  .isTrue();
              assertThat(unit.blocks()).hasSize(2).noneMatch(Session.Block::isForeign);
            });
  }

  @Test
  void aControllerIsNoDiskAndAMountedPartitionBelongsToItsDisk() {
    SessionReport snapshot = SessionReport.parse(SESSIONS);
    Session session = snapshot.sessions().get(0);

    assertThat(session.unit(0).orElseThrow().storage()).isFalse();
    assertThat(session.unit(0).orElseThrow().disk()).isEmpty();
    assertThat(session.unit(2).orElseThrow().above())
        .singleElement()
        .matches(block -> snapshot.liveFileSystems().contains(block.name()));
  }

  @Test
  void recordsAreReadWithoutTheirEmptySettings() {
    assertThat(Iscsiadm.parseRecords(RECORDS))
        .allSatisfy(
            record ->
                assertThat(record)
                    .containsEntry("node.conn[0].timeo.auth_timeout", "45")
                    .doesNotContainKey("iface.initiatorname"))
        .extracting(record -> record.get("node.conn[0].address"))
        .containsExactlyInAnyOrder("10.78.0.1", "fd00::1");
  }

  @Test
  void discoveryGivesThisPortalsTagAndIgnoresALongerName() {
    String listing =
        "10.0.0.1:3260,7 %1$s1\n10.0.0.1:3260,1026 %1$s\n[fd00::1]:3260,1027 %1$s\n"
            .formatted(TARGET);

    assertThat(Discovery.groupTag(listing, TARGET, Portal.parse("[fd00::1]"))).contains("1027");
    assertThat(Discovery.groupTag(listing, TARGET, Portal.parse("san"))).contains("1026");
    assertThat(Discovery.groupTag(listing, TARGET + "2", Portal.parse("san"))).isEmpty();
  }

  @Test
  void noiseIsNotTakenForAnEmptyList() {
    assertThatThrownBy(() -> SessionReport.parse("noise")).hasMessageContaining("cannot be read");
    assertThatThrownBy(() -> Iscsiadm.parseRecords("noise")).hasMessageContaining("cannot be read");
  }

  @Test
  void damagedOutputNeverInventsASessionOrARecord() {
    Mutations.fuzz(
        SESSIONS,
        500,
        text -> assertThat(SessionReport.parse(text).on("default")).hasSizeLessThan(3));
    Mutations.fuzz(
        RECORDS, 500, text -> assertThat(Iscsiadm.parseRecords(text)).hasSizeLessThan(3));
  }
}
