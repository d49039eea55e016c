package io.davit.plugins.iscsi;

import static org.assertj.core.api.Assertions.assertThat;

import io.davit.api.ErrorKind;
import io.davit.api.Sizes;
import io.davit.api.host.CommandResult;
import io.davit.api.host.MountCall;
import io.davit.core.Davit;
import io.davit.core.Volumes;
import io.davit.standin.iscsi.Export;
import io.davit.testkit.FakeDisk;
import java.util.List;
import java.util.Map;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

/** Nodes whose open-iscsi and multipath are not as Debian ships them. */
class NodeSettingsTest extends SimulatedCase {
  private static final long SIZE = 64 * Sizes.MIB;
  private static final Map<String, Object> WITH_CHAP =
      Map.of("chapAuthSession", true, "secretRef", Map.of("name", "chap"));

  private final Export array = san.export(ARRAY, PORTAL, SECOND_PORTAL);
  private final FakeDisk disk = array.addLun(0, NAA + "0", SIZE);

  @ParameterizedTest
  @ValueSource(booleans = {true, false})
  void aLoginThatIscsidNeverConfirmsCounts(boolean versionIsKnown) {
    node.setOpenIscsiVersion("2.1.10");
    Davit davit =
        runtime(
            node,
            "home",
            intercept(
                (command, real) ->
                    versionIsKnown || !command.arguments().contains("--version")
                        ? real.run(command)
                        : CommandResult.of(command, 0, "iscsiadm version 2.1.9", "")));

    davit.mount(existing(davit, 0, Map.of("portals", List.of(SECOND_PORTAL))), at("data"));

    assertThat(node.sessions()).hasSize(2);
    assertThat(disk.timesFormatted()).isOne();
    assertThat(node.fake().commandLog())
        .filteredOn(command -> command.arguments().contains("--login"))
        .map(command -> command.timeout().toSeconds() <= 3)
        .containsOnly(versionIsKnown);
    davit.unmount(at("data"));
    array.requireChap("node", "another");
    assertRefused(
        ErrorKind.DENIED,
        "password is wrong",
        () -> davit.mount(existing(davit, 0, WITH_CHAP), at("data")));
    assertThat(san.leftovers()).isEmpty();
  }

  @ParameterizedTest
  @CsvSource({
    "off, false, /dev/dm-0",
    "no, false, /dev/dm-0",
    "greedy, false, /dev/dm-0",
    "off, true, /dev/sda",
    "strict, false, /dev/sda",
    "on, false, /dev/sda"
  })
  void oneDiskIsUsedAsMultipathdWillHaveIt(String setting, boolean blacklisted, String device) {
    node.setFindMultipaths(setting);
    if (blacklisted) {
      node.blacklistDisks();
    }
    Volumes davit = start();

    davit.mount(existing(davit, 0, Map.of()), at("data"));

    assertThat(node.fake().mountLog()).map(MountCall::source).containsExactly(device);
    assertThat(node.fake().commandLog())
        .filteredOn(command -> command.toString().startsWith("multipathd add"))
        .hasSizeLessThan(2);
    davit.unmount(at("data"));
    assertThat(san.leftovers()).isEmpty();
  }

  @Test
  void aRecordThatADiscoveryLeftGetsChapAndOneLunAndIsGivenBack() {
    array.addLun(1, NAA + "1", SIZE);
    array.requireChap("node", PASSWORD);
    node.discover(PORTAL, "automatic");
    String before = record();
    Volumes davit = start();

    davit.mount(existing(davit, 0, WITH_CHAP), at("data"));
    assertThat(node.fake().devices().values()).containsExactly(disk);
    assertThat(record())
        .as("what the next boot would do")
        .contains("node.startup = automatic", "node.session.scan = auto");
    start().unmount(at("data"));

    assertThat(node.sessions()).isEmpty();
    assertThat(record()).isEqualTo(before);
  }

  @ParameterizedTest
  @ValueSource(booleans = {true, false})
  void aDiscoveryUnderAMountedVolumeDoesNotTakeItsSession(boolean recordWasThere) {
    if (recordWasThere) {
      node.discover(PORTAL, "automatic");
    }
    Volumes davit = start();
    davit.mount(existing(davit, 0, Map.of()), at("data"));

    node.discover(PORTAL, "automatic");
    davit.unmount(at("data"));

    assertThat(node.sessions()).isEmpty();
  }

  @Test
  void theCredentialsThatTheHostBootsWithAreKept() {
    array.requireChap("host", "secret");
    node.discover(PORTAL, "automatic");
    setHostsCredentials();
    String before = record();
    Volumes davit = start();

    davit.mount(existing(davit, 0, WITH_CHAP), at("data"));
    davit.unmount(at("data"));

    assertThat(notices).anyMatch(notice -> notice.contains("instead of the Secret's"));
    assertThat(record()).isEqualTo(before);
  }

  @Test
  void credentialsThatTheHostAddsUnderAVolumeWithNoneAreKept() {
    node.discover(PORTAL, "automatic");
    Volumes davit = start();
    davit.mount(existing(davit, 0, Map.of()), at("data"));

    setHostsCredentials();
    davit.unmount(at("data"));

    assertThat(record())
        .contains("node.session.auth.authmethod = CHAP", "node.session.auth.username = host");
  }

  private void setHostsCredentials() {
    Map.of("authmethod", "CHAP", "username", "host", "password", "secret")
        .forEach(
            (name, value) ->
                node.iscsiadm(
                        "-m node -T %s -p %s -I default -o update -n node.session.auth.%s -v %s"
                            .formatted(ARRAY, PORTAL, name, value)
                            .split(" "))
                    .orThrow());
  }

  private String record() {
    return node.iscsiadm("-m", "node", "-T", ARRAY, "-o", "show").orThrow().stdout();
  }
}
