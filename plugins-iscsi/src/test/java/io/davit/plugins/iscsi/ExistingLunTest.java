package io.davit.plugins.iscsi;

import static org.assertj.core.api.Assertions.assertThat;

import io.davit.api.ErrorKind;
import io.davit.api.ObjectRef;
import io.davit.api.SecretUse;
import io.davit.api.Sizes;
import io.davit.api.Volume;
import io.davit.api.VolumeMode;
import io.davit.api.host.Command;
import io.davit.api.host.CommandResult;
import io.davit.api.host.Commands;
import io.davit.api.host.SshTarget;
import io.davit.core.Davit;
import io.davit.core.MountOptions;
import io.davit.core.NodeId;
import io.davit.core.Volumes;
import io.davit.standin.iscsi.Export;
import io.davit.testkit.FakeDisk;
import java.nio.file.Path;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CountDownLatch;
import java.util.function.UnaryOperator;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

/** The node's side, against targets that Davit does not manage. */
class ExistingLunTest extends SimulatedCase {
  private static final long SIZE = 64 * Sizes.MIB;
  private static final Map<String, Object> TWO_PORTALS = Map.of("portals", List.of(SECOND_PORTAL));

  private final Export array = san.export(ARRAY, PORTAL, SECOND_PORTAL);
  private final FakeDisk disk = array.addLun(0, NAA + "0", SIZE);

  @Test
  void aSharedSessionEndsWithItsLastLunOnEveryPortal() {
    array.addLun(1, NAA + "1", SIZE);
    array.addLun(2, NAA + "2", SIZE);
    san.export(ARRAY + "1", PORTAL).addLun(0, NAA + "3", SIZE);
    Volumes davit = start();
    davit.mount(
        existing(davit, 0, TWO_PORTALS).toBuilder().volumeMode(VolumeMode.BLOCK).build(),
        at("block"));
    davit.mount(existing(davit, 1, Map.of()), at("files"));
    davit.mount(existing(davit, 0, Map.of("iqn", ARRAY + "1")), at("neighbour"));
    assertThat(node.fake().devices()).as("two paths and their map, and two more disks").hasSize(5);

    davit = start();
    davit.unmount(at("block"));
    assertThat(node.sessions()).hasSize(3);
    assertThat(node.fake().devices()).hasSize(2);

    davit.unmount(at("files"));
    assertThat(node.sessions()).containsExactly(ARRAY + "1 " + PORTAL);
    davit.unmount(at("neighbour"));
    assertThat(san.leftovers()).isEmpty();
  }

  @Test
  void releasingWhatIsGoneSucceedsAndSparesTheDiskThatTookItsName() {
    san.export(ARRAY + "1", PORTAL).addLun(0, NAA + "3", SIZE);
    Volumes davit = start();
    davit.mount(existing(davit, 0, Map.of()), at("old"));
    Set<Path> oldDevices = node.fake().devices().keySet();
    node.reboot();
    davit.mount(existing(davit, 0, Map.of("iqn", ARRAY + "1")), at("new"));

    davit.unmount(at("old"));
    davit.unmount(at("old"));

    assertThat(node.fake().devices()).containsOnlyKeys(oldDevices);
    davit.unmount(at("new"));
    assertThat(san.leftovers()).isEmpty();
  }

  @ParameterizedTest
  @CsvSource({
    "[fd00::1]:3260, [fd00::1]:3260",
    "[fd00::1], [fd00::1]:3260",
    "203.0.113.9, 203.0.113.9:3260",
    "localhost:3261, 127.0.0.1:3261"
  })
  void everyFormOfPortalLeadsToTheDevice(String written, String address) {
    FakeDisk far = san.export(ARRAY + "-far", address).addLun(0, NAA + "9", SIZE);
    Volumes davit = start();

    davit.mount(
        existing(davit, 0, Map.of("targetPortal", written, "iqn", ARRAY + "-far")), at("data"));
    davit.unmount(at("data"));

    assertThat(far.timesFormatted()).isOne();
    assertThat(san.leftovers()).isEmpty();
  }

  @Test
  void aDiskThatTookOverTheLunNumberIsNeverFormatted() {
    logInByHand();
    FakeDisk successor = array.addLun(0, NAA + "f", SIZE);
    Volumes davit = start();
    Volume old =
        existing(davit, 0, Map.of()).toBuilder().attribute("wwid", "3" + NAA + "0").build();

    assertRefused(ErrorKind.NOT_FOUND, "is another disk", () -> davit.mount(old, at("data")));
    assertThat(successor.timesFormatted() + disk.timesFormatted()).isZero();
    assertThat(node.fake().mountLog()).isEmpty();
  }

  @Test
  void aStaleDeviceIsReplacedUnlessItIsInUse() {
    logInByHand();
    FakeDisk successor = array.addLun(0, NAA + "f", SIZE);
    Volumes davit = start();
    Volume volume = existing(davit, 0, Map.of());
    davit.mount(volume, at("data"));
    assertThat(successor.timesFormatted()).isOne();
    assertThat(disk.timesFormatted()).isZero();

    FakeDisk third = array.addLun(0, NAA + "e", SIZE);
    Volume twin = volume.toBuilder().handle("twin").build();
    assertRefused(ErrorKind.IN_USE, "is now another disk", () -> davit.mount(twin, at("twin")));
    assertThat(third.timesFormatted()).isZero();
  }

  @Test
  void portalsThatLeadToDifferentDisksAreRefused() {
    FakeDisk other = san.export(ARRAY, "203.0.113.3:3260").addLun(0, NAA + "7", SIZE);
    Volumes davit = start();

    assertRefused(
        ErrorKind.FAILED,
        "different disks",
        () ->
            davit.mount(existing(davit, 0, Map.of("portals", List.of("203.0.113.3"))), at("data")));
    assertThat(other.timesFormatted() + disk.timesFormatted()).isZero();
    assertThat(san.leftovers()).isEmpty();
  }

  @Test
  void aSessionThatWasThereBeforeStays() {
    logInByHand();
    String record = record();
    Volumes davit = start();

    davit.mount(existing(davit, 0, TWO_PORTALS), at("data"));
    davit.unmount(at("data"));

    assertThat(node.sessions()).containsExactly(ARRAY + " " + PORTAL);
    assertThat(record()).isEqualTo(record);
  }

  @Test
  void aDeviceThatWasThereBeforeStaysAndOneThatWeScannedGoes() {
    disk.withUnknownData();
    logInByHand();
    array.addLun(1, NAA + "1", SIZE);
    Volumes davit = start();

    assertRefused(
        ErrorKind.INVALID,
        "unknown kind",
        () -> davit.mount(existing(davit, 0, Map.of()), at("data")));
    davit.mount(existing(davit, 1, Map.of()), at("data"));
    davit.unmount(at("data"));

    assertThat(node.fake().devices().values()).containsExactly(disk);
  }

  @Test
  void aRecordThatWasThereBeforeIsUsedAndGivenBack() {
    array.requireChap("host", "the host's own");
    byHand("-o", "new");
    byHand(
        "-o",
        "update",
        "-n",
        "node.session.auth.authmethod",
        "-v",
        "CHAP",
        "-n",
        "node.session.auth.username",
        "-v",
        "host",
        "-n",
        "node.session.auth.password",
        "-v",
        "the host's own",
        "-n",
        "node.conn[0].timeo.login_timeout",
        "-v",
        "33");
    String record = record();
    Volumes davit = start();

    davit.mount(existing(davit, 0, Map.of("chapAuthSession", true)), at("data"));
    davit.unmount(at("data"));

    assertThat(node.sessions()).isEmpty();
    assertThat(record()).isEqualTo(record);
  }

  @ParameterizedTest
  @ValueSource(strings = {"Filesystem", "Block"})
  void withEveryRecordLostTheMountTableAndSysfsSuffice(String mode) {
    Volumes davit = start();
    Volume volume =
        existing(
                davit,
                0,
                Map.of("portals", List.of(SECOND_PORTAL), "initiatorName", "iqn.2026-01.test:own"))
            .toBuilder()
            .volumeMode(VolumeMode.parse(mode))
            .build();
    davit.node().stage(volume, at("staging"), MountOptions.defaults());
    assertThat(san.leftovers()).anyMatch(thing -> thing.contains("interface davit-"));

    start(node, "new-home").node().unstage("iscsi", volume.handle(), at("staging"));

    assertThat(san.leftovers()).isEmpty();
  }

  @Test
  void aDiskThatSomethingIsBuiltOnIsNotReleased() {
    Volumes davit = start();
    davit.mount(
        existing(davit, 0, Map.of()).toBuilder().volumeMode(VolumeMode.BLOCK).build(), at("data"));
    node.setDisksHeld(true);

    assertRefused(ErrorKind.IN_USE, "vg-data is built on it", () -> davit.unmount(at("data")));
    assertThat(node.fake().devices()).hasSize(1);

    node.setDisksHeld(false);
    davit.unmount(at("data"));
    assertThat(san.leftovers()).isEmpty();
  }

  @Test
  void aLunThatAnotherVolumeHasMountedStaysConnected() {
    Volumes davit = start();
    Volume volume = existing(davit, 0, Map.of());
    davit.mount(volume, at("first"));
    davit.mount(volume.toBuilder().handle("twin").build(), at("twin"));

    davit.unmount(at("first"));
    assertThat(notices).anyMatch(notice -> notice.contains("stays connected"));
    davit.unmount(at("twin"));
    assertThat(san.leftovers()).isEmpty();
  }

  @Test
  void discoveryChapAndAnInitiatorNameOfItsOwnReachTheTarget() {
    san.requireDiscoveryChap(PORTAL, "finder", PASSWORD);
    array.admitOnly("iqn.2026-01.test:own");
    secrets.put(
        "find",
        Map.of(
            "discovery.sendtargets.auth.username",
            "finder",
            "discovery.sendtargets.auth.password",
            PASSWORD));
    secrets.put(
        "stale",
        Map.of(
            "discovery.sendtargets.auth.username",
            "finder",
            "discovery.sendtargets.auth.password",
            "older"));
    Volumes davit = start();
    Volume volume =
        existing(
            davit,
            0,
            Map.of(
                "initiatorName",
                "iqn.2026-01.test:own",
                "chapAuthDiscovery",
                true,
                "secretRef",
                Map.of("name", "find")));
    Volume stale =
        volume.toBuilder().secretRef(SecretUse.MOUNT, ObjectRef.of("default", "stale")).build();

    assertRefused(ErrorKind.DENIED, "discovery CHAP", () -> davit.mount(stale, at("data")));
    davit.mount(volume, at("data"));
    davit.unmount(at("data"));
    assertThat(san.leftovers()).isEmpty();
  }

  @Test
  void anInterfaceOfTheHostIsUsedAndLeftAsItWas() {
    String before = addInterface("storage", "iqn.2026-01.test:card");
    array.admitOnly("iqn.2026-01.test:card");
    Volumes davit = start();

    davit.mount(existing(davit, 0, Map.of("iscsiInterface", "storage")), at("data"));
    assertThat(record()).contains("iface.iscsi_ifacename = storage\n");
    davit.unmount(at("data"));

    assertThat(san.leftovers()).containsExactly("one: interface storage");
    assertThat(showInterface("storage")).isEqualTo(before);
  }

  @Test
  void anInitiatorNameOfItsOwnGoesIntoACopyOfTheInterface() {
    String before = addInterface("storage", "iqn.2026-01.test:card");
    array.admitOnly("iqn.2026-01.test:own");
    Volumes davit = start();

    davit.mount(
        existing(
            davit, 0, Map.of("iscsiInterface", "storage", "initiatorName", "iqn.2026-01.test:own")),
        at("data"));
    String copy = record().replaceFirst("(?s).*iface.iscsi_ifacename = (\\S+).*", "$1");
    assertThat(showInterface(copy)).contains("iface.mtu = 9000");
    davit.unmount(at("data"));

    assertThat(san.leftovers()).containsExactly("one: interface storage");
    assertThat(showInterface("storage")).isEqualTo(before);
  }

  @Test
  void eachWayOfFailingHasItsOwnMessageAndLeavesNothing() {
    Volumes davit = start();
    assertRefused(
        ErrorKind.NOT_FOUND,
        "has no target",
        () -> davit.mount(existing(davit, 0, Map.of("iqn", ARRAY + "x")), at("a")));
    assertRefused(
        ErrorKind.UNAVAILABLE,
        "does not answer",
        () -> davit.mount(existing(davit, 0, Map.of("targetPortal", "203.0.113.99")), at("a")));
    assertRefused(
        ErrorKind.NOT_FOUND,
        "no disk at LUN 5",
        () -> davit.mount(existing(davit, 5, Map.of()), at("a")));
    assertRefused(
        ErrorKind.UNAVAILABLE,
        "no iSCSI interface",
        () -> davit.mount(existing(davit, 0, Map.of("iscsiInterface", "bnx2i.0")), at("a")));
    array.requireChap("node", "another");
    assertRefused(
        ErrorKind.DENIED,
        "it wants CHAP",
        () -> davit.mount(existing(davit, 0, Map.of()), at("a")));
    Volume withChap =
        existing(davit, 0, Map.of("chapAuthSession", true, "secretRef", Map.of("name", "chap")));
    assertRefused(ErrorKind.DENIED, "password is wrong", () -> davit.mount(withChap, at("a")));
    node.setIscsidRunning(false);
    assertRefused(
        ErrorKind.UNAVAILABLE, "iscsid is not running", () -> davit.mount(withChap, at("a")));
    assertThat(san.leftovers()).isEmpty();
  }

  @Test
  void fewerPathsThanPortalsAreReported() {
    Volumes davit = start();
    node.setMultipathdRunning(false);
    davit.mount(existing(davit, 0, TWO_PORTALS), at("data"));
    assertThat(notices)
        .anyMatch(notice -> notice.endsWith("1 of its 2 portals: multipathd is not running"));
    davit.unmount(at("data"));

    node.setMultipathdRunning(true);
    san.cut(PORTAL);
    davit.mount(existing(davit, 0, TWO_PORTALS), at("data"));
    assertThat(notices)
        .contains("portal " + PORTAL + " does not answer")
        .anyMatch(notice -> notice.endsWith("1 of its 2 portals"));

    san.cut(SECOND_PORTAL);
    davit.unmount(at("data"));
    assertThat(san.leftovers()).isEmpty();
  }

  @Test
  void aLoginThatNeverReturnsIsEndedAndDelaysNoOtherTarget() throws InterruptedException {
    san.export(ARRAY + "1", PORTAL).addLun(0, NAA + "3", SIZE);
    CountDownLatch hanging = new CountDownLatch(1);
    CompletableFuture<Boolean> timeIsUp = new CompletableFuture<>();
    Davit davit =
        runtime(
            node,
            "home",
            intercept(
                (command, real) -> {
                  if (command.arguments().containsAll(List.of("--login", ARRAY))
                      && !timeIsUp.isDone()) {
                    assertThat(command.timeout()).isLessThan(Duration.ofSeconds(30));
                    hanging.countDown();
                    timeIsUp.join();
                    throw ErrorKind.OUTCOME_UNKNOWN.error("iscsiadm did not end within its limit");
                  }
                  return real.run(command);
                }));
    Volume stuck = existing(davit, 0, Map.of());
    CompletableFuture<Void> first =
        CompletableFuture.runAsync(
            () ->
                assertRefused(
                    ErrorKind.UNAVAILABLE,
                    "does not answer",
                    () -> davit.mount(stuck, at("stuck"))));
    hanging.await();

    davit.mount(existing(davit, 0, Map.of("iqn", ARRAY + "1")), at("other"));
    timeIsUp.complete(true);
    first.join();

    davit.mount(stuck, at("stuck"));
    assertThat(node.sessions()).hasSize(2);
  }

  @Test
  void itCanBeNeitherFencedNorGrownNorDeleted() {
    Volumes davit = start();
    Volume volume = existing(davit, 0, Map.of());

    assertRefused(
        ErrorKind.UNSUPPORTED, "cannot be fenced", () -> davit.fence(volume, NodeId.of("two")));
    assertRefused(ErrorKind.UNSUPPORTED, "cannot be grown", () -> davit.expand(volume, 2 * SIZE));
    assertRefused(ErrorKind.UNSUPPORTED, "cannot be deleted", () -> davit.delete(volume));
  }

  @Test
  void doctorReportsStoppedDaemons() {
    Davit davit = runtime(node, "home", commands -> commands);
    assertThat(davit.diagnose()).isEmpty();

    node.setIscsidRunning(false);
    node.setMultipathdRunning(false);
    assertThat(String.join("\n", davit.diagnose()))
        .contains("iscsid is not running", "multipathd is not running");
  }

  @Test
  void doctorTellsMissingDaemonsFromStoppedOnes() {
    Davit davit = runtime(node, "home", without("iscsid", "multipathd"));

    assertThat(String.join("\n", davit.diagnose()))
        .contains("iscsid is not installed", "install open-iscsi", "multipathd is not installed")
        .doesNotContain("not running");
  }

  private static UnaryOperator<Commands> without(String... programs) {
    return real ->
        new Commands() {
          @Override
          public CommandResult run(Command command) {
            assertThat(command.arguments().get(0)).isNotIn(List.of(programs));
            return real.run(command);
          }

          @Override
          public boolean has(String program) {
            return !List.of(programs).contains(program) && real.has(program);
          }

          @Override
          public Commands over(SshTarget target) {
            return this;
          }
        };
  }

  /** Returns the new interface's settings. */
  private String addInterface(String name, String initiator) {
    node.iscsiadm("-m", "iface", "-I", name, "-o", "new").orThrow();
    Map.of("iface.initiatorname", initiator, "iface.mtu", "9000")
        .forEach(
            (key, value) ->
                node.iscsiadm("-m", "iface", "-I", name, "-o", "update", "-n", key, "-v", value)
                    .orThrow());
    return showInterface(name);
  }

  private String showInterface(String name) {
    return node.iscsiadm("-m", "iface", "-I", name, "-o", "show").orThrow().stdout();
  }

  private void logInByHand() {
    byHand("-o", "new");
    byHand("--login");
  }

  private void byHand(String... arguments) {
    node.iscsiadm(
            Stream.concat(
                    Stream.of("-m", "node", "-T", ARRAY, "-p", PORTAL, "-I", "default"),
                    Stream.of(arguments))
                .toArray(String[]::new))
        .orThrow();
  }

  private String record() {
    return node.iscsiadm("-m", "node", "-T", ARRAY, "-o", "show").orThrow().stdout();
  }
}
