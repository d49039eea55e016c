package io.davit.plugins.iscsi;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.davit.api.StorageException;
import io.davit.api.Volume;
import io.davit.core.NodeId;
import io.davit.core.Volumes;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** What systemd does to a target host, and what it has yet to do on a new node. */
class SystemdTest extends SimulatedCase {
  private static final NodeId WRITER = NodeId.of("writer", "iqn.2026-01.test.node:writer");

  @ParameterizedTest
  @ValueSource(strings = {"target.service", "rtslib-fb-targetctl.service"})
  void targetsComeBackAfterTheHostsOwnServiceWipesThem(String service) {
    Volumes davit = start();
    Volume old = davit.provision(spec("old", "lio").build());
    davit.attach(old, WRITER, false);
    // Release 0.1.0 wrote the same unit, and no drop-in.
    san.host().files().keySet().removeIf(file -> file.contains(".service.d/"));
    Volume other = davit.provision(spec("other", "lio").build());
    davit.delete(other);

    san.host().restartService(service);

    assertThat(san.host().admitted(old.requiredAttribute("iqn")))
        .containsExactly("iqn.2026-01.test.node:writer");
    davit.detach(old, WRITER);
    davit.delete(old);
    assertThat(san.leftovers()).isEmpty();
  }

  @Test
  void aNodeWhoseIscsidHasNeverRunGetsItsInitiatorName() {
    node.neverStartedIscsid(false);
    Volumes davit = start();
    Volume volume = davit.provision(spec("data", "lio").build());

    davit.mount(volume, at("data"));

    assertThat(san.host().admitted(volume.requiredAttribute("iqn")))
        .containsExactly("iqn.2026-01.test.node:one");
  }

  @Test
  void aNodeWhoseIscsidCannotStartSaysWhy() {
    node.neverStartedIscsid(true);

    assertThatThrownBy(() -> start().node().id("iscsi"))
        .hasMessageContaining("no initiator name")
        .isInstanceOfSatisfying(
            StorageException.class, e -> assertThat(e.detail().orElseThrow()).contains("masked"));
  }
}
