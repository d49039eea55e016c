package io.davit.plugins.iscsi;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.davit.api.AccessMode;
import io.davit.api.ErrorKind;
import io.davit.api.Volume;
import io.davit.core.Davit;
import io.davit.core.MountOptions;
import io.davit.core.NodeId;
import io.davit.core.Volumes;
import io.davit.standin.iscsi.SimulatedNode;
import java.util.List;
import java.util.Set;
import java.util.concurrent.atomic.AtomicBoolean;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

class FencingTest extends SimulatedCase {
  private static final NodeId ONE = NodeId.of("one", "iqn.2026-01.test.node:one");
  private static final NodeId TWO = NodeId.of("two", "iqn.2026-01.test.node:two");
  private static final MountOptions READING = MountOptions.defaults().withReadOnly(true);

  private final SimulatedNode otherNode = san.addNode("two");

  @ParameterizedTest
  @ValueSource(strings = {"lio", "tgt"})
  void aSecondNodeGetsInOnlyOnceTheFirstHasLetGoOrIsFenced(String target) {
    Volumes first = start();
    Volumes second = start(otherNode, "second");
    Volume volume = first.provision(specWithChap("data", target).build());
    first.mount(volume, at("one"));

    assertRefused(ErrorKind.IN_USE, "attached to node one", () -> second.mount(volume, at("two")));
    assertRefused(ErrorKind.IN_USE, "attached to node one", () -> second.delete(volume));
    first.unmount(at("one"));
    second.mount(volume, at("two"));

    first.fence(volume, NodeId.of("two"));
    assertThat(otherNode.sessions()).singleElement().asString().endsWith("down");
    first.mount(volume, at("one"));
    second.unmount(at("two"));
    assertThat(admitted(volume)).containsExactly(ONE.identity().orElseThrow());

    first.unmount(at("one"));
    first.delete(volume);
    assertThat(san.leftovers()).isEmpty();
  }

  @ParameterizedTest
  @ValueSource(strings = {"lio", "tgt"})
  void aRestartedHostAdmitsWhomItDidBeforeAndNobodyElse(String target) {
    Volumes davit = start();
    Volume volume = davit.provision(specWithChap("data", target).build());
    san.host().restart();
    assertThat(admitted(volume)).isEmpty();
    assertThatThrownBy(() -> davit.node().stage(volume, at("staging"), MountOptions.defaults()))
        .hasMessageContaining("this initiator");

    davit.attach(volume, TWO, false);
    davit.fence(volume, TWO);
    davit.attach(volume, ONE, false);
    san.host().restart();

    assertThat(admitted(volume)).containsExactly(ONE.identity().orElseThrow());
    davit.node().stage(volume, at("staging"), MountOptions.defaults());
  }

  @Test
  void aSecondHomeOnTheSameNodeNeitherGetsInNorShutsTheFirstOut() {
    Volumes first = start();
    Volumes second = start(node, "second");
    Volume volume = first.provision(spec("data", "lio").build());
    first.mount(volume, at("one"));

    assertRefused(ErrorKind.IN_USE, "by another home", () -> second.mount(volume, at("two")));
    second.detach(volume, ONE);

    assertThat(node.sessions()).singleElement().asString().doesNotEndWith("down");
    assertThat(second.node().staged()).isEmpty();
  }

  @Test
  void aFenceSparesAnotherClustersNodeOfTheSameName() {
    Volumes first = start();
    Volume volume = first.provision(spec("data", "lio").build());
    first.attach(volume, ONE, false);

    start(otherNode, "second").fence(volume, NodeId.of("one", "iqn.2026-01.test.elsewhere:one"));

    assertThat(admitted(volume)).containsExactly(ONE.identity().orElseThrow());
  }

  @Test
  void anInstallationThatFencesAnothersNodeByItsFullIdCanLiftTheFence() {
    Volumes first = start();
    Volumes successor = start(otherNode, "second");
    Volume volume = first.provision(spec("data", "lio").build());
    NodeId clone = NodeId.of("clone", ONE.identity().orElseThrow());
    first.attach(volume, ONE, false);

    successor.fence(volume, ONE);
    assertRefused(
        ErrorKind.IN_USE, "fenced node one", () -> successor.attach(volume, clone, false));
    successor.detach(volume, ONE);
    successor.attach(volume, clone, false);

    assertThat(admitted(volume)).containsExactly(ONE.identity().orElseThrow());
  }

  @Test
  void readersShareAVolumeButNeverWithAWriter() {
    Volumes davit = start();
    Volume volume =
        davit.provision(
            spec("data", "tgt")
                .accessModes(Set.of(AccessMode.READ_WRITE_ONCE, AccessMode.READ_ONLY_MANY))
                .build());
    davit.attach(volume, ONE, false);
    davit.attach(volume, ONE, true);
    assertRefused(ErrorKind.IN_USE, "node one", () -> davit.attach(volume, TWO, true));
    davit.detach(volume, ONE);

    davit.attach(volume, ONE, true);
    davit.attach(volume, TWO, true);
    assertRefused(ErrorKind.IN_USE, "node two", () -> davit.attach(volume, ONE, false));
    assertThat(admitted(volume)).hasSize(2);
  }

  @Test
  void aReadWriteOnceVolumeHasOneReaderToo() {
    Volumes davit = start();
    Volume volume =
        davit.provision(
            spec("data", "lio").accessModes(Set.of(AccessMode.READ_WRITE_ONCE)).build());
    davit.attach(volume, ONE, true);

    assertRefused(ErrorKind.IN_USE, "node one", () -> davit.attach(volume, TWO, true));
  }

  @Test
  void twoNodesWithOneInitiatorNameAreRefused() {
    Volumes davit = start();
    Volume volume =
        davit.provision(spec("data", "lio").accessModes(Set.of(AccessMode.READ_ONLY_MANY)).build());
    davit.attach(volume, ONE, true);
    otherNode.setInitiatorName("iqn.2026-01.test.node:ONE");

    assertRefused(
        ErrorKind.IN_USE,
        "same initiator name",
        () -> start(otherNode, "second").mount(volume, at("two"), READING));
  }

  @Test
  void aFencedNodesInitiatorNameIsKeptFromOthersUntilItHasLetGo() {
    Volumes davit = start();
    Volume volume = davit.provision(spec("data", "lio").build());
    NodeId clone = NodeId.of("clone", ONE.identity().orElseThrow());
    davit.attach(volume, ONE, false);
    davit.fence(volume, ONE);

    assertRefused(ErrorKind.IN_USE, "fenced node one", () -> davit.attach(volume, clone, false));
    assertThat(admitted(volume)).isEmpty();

    davit.detach(volume, ONE);
    davit.attach(volume, clone, false);
    davit.fence(volume, clone);
    davit.attach(volume, clone, false);
    assertThat(admitted(volume)).hasSize(1);
  }

  @ParameterizedTest
  @ValueSource(strings = {"lio", "tgt"})
  void anInitiatorNameWithCapitalsLogsIn(String target) {
    node.setInitiatorName("eui.02004567A425678D");
    Volumes davit = start();
    Volume volume = davit.provision(spec("data", target).build());

    davit.mount(volume, at("first"));
    davit.mount(volume, at("second"));

    assertThat(node.sessions()).singleElement().asString().doesNotEndWith("down");
  }

  @Test
  void whenTwoAttachAtOnceTheSlowerOneLoses() {
    Volume volume = start().provision(spec("data", "tgt").build());
    Volumes rival = start(otherNode, "second");
    AtomicBoolean raced = new AtomicBoolean();
    Davit slow =
        runtime(
            node,
            "home",
            intercept(
                (command, real) -> {
                  if (command.input().contains("\nsave '") && !raced.getAndSet(true)) {
                    rival.attach(volume, TWO, false);
                  }
                  return real.run(command);
                }));

    assertRefused(ErrorKind.IN_USE, "node two", () -> slow.attach(volume, ONE, false));
    assertThat(admitted(volume)).containsExactly(TWO.identity().orElseThrow());
  }

  @Test
  void aFenceThatCouldNotReachTgtdFailsAndIsFinishedByTheNextAttach() {
    Volumes davit = start();
    Volume volume = davit.provision(spec("data", "tgt").build());
    start(otherNode, "second").mount(volume, at("two"));
    san.host().setTgtdRunning(false);
    assertRefused(ErrorKind.UNAVAILABLE, "tgtd is not running", () -> davit.fence(volume, TWO));

    san.host().setTgtdRunning(true);
    davit.attach(volume, ONE, false);

    assertThat(otherNode.sessions()).singleElement().asString().endsWith("down");
  }

  @Test
  void fencingTheWrongNodeSaysWhoIsAttached() {
    Volumes davit = start();
    Volume volume = davit.provision(spec("data", "lio").build());
    davit.attach(volume, NodeId.of("rack 1\nattached", "iqn.2026-01.test:x"), false);

    davit.fence(volume, NodeId.of("rack"));

    assertThat(notices).singleElement().asString().contains("was not attached", "rack 1");
    assertThat(admitted(volume)).containsExactly("iqn.2026-01.test:x");
  }

  private List<String> admitted(Volume volume) {
    return san.host().admitted(volume.requiredAttribute("iqn"));
  }
}
