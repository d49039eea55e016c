package io.davit.plugins.iscsi.lun;

import static org.assertj.core.api.Assertions.assertThat;

import io.davit.plugins.iscsi.Mutations;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import org.junit.jupiter.api.Test;

class LunTest {
  @Test
  void portalsGetTheirDefaultPortAndRepeatsGo() {
    Map<String, String> attributes =
        Map.of(
            "targetPortal",
            "[fd00::1]",
            "portals",
            "san, [fd00::1]:3260,10.0.0.1:99",
            "iqn",
            "eui.0123456789ABCDEF",
            "lun",
            "7",
            "wwid",
            "3600140501234ABCD");

    Lun lun = Lun.parse(name -> Optional.ofNullable(attributes.get(name)));

    assertThat(Portal.join(lun.portals())).isEqualTo("[fd00::1]:3260,san:3260,10.0.0.1:99");
    assertThat(lun.wwid()).contains("naa.600140501234abcd");
  }

  @Test
  void twoSpellingsOfAnAddressAreOnePortal() {
    assertThat(
            Portal.parse("[FD00:0::1]")
                .isSameAs(new Portal("fd00:0000:0000:0000:0000:0000:0000:0001", 3260)))
        .isTrue();
    assertThat(Portal.parse("localhost").isSameAs(Portal.parse("127.0.0.1"))).isTrue();
    assertThat(Portal.parse("10.0.0.1").isSameAs(Portal.parse("10.0.0.10"))).isFalse();
    assertThat(Portal.parse("10.0.0.1").isSameAs(Portal.parse("10.0.0.1:3261"))).isFalse();
  }

  @Test
  void whateverPortalIsAcceptedSurvivesARoundTrip() {
    for (String sample : List.of("[fd00::1%eth0]:3260", "san.example.org:860", "10.0.0.1:3260")) {
      Mutations.fuzz(
          sample,
          2000,
          text -> {
            Portal portal = Portal.parse(text);
            assertThat(Portal.parse(portal.toString())).isEqualTo(portal);
            assertThat(portal.toString()).matches("[^-\\s,/][^\\s,/]*");
          });
    }
  }

  @Test
  void whateverNameIsAcceptedIsOneWordAndOneFileName() {
    Mutations.fuzz(
        "iqn.2026-01.org.example:disk.1",
        3000,
        text -> assertThat(IscsiName.parse(text)).matches("iqn\\.[^\\s/,%\\x00]+"));
  }
}
