package io.davit.core.internal.view;

import io.davit.core.internal.nodecalls.NodeMounts;
import io.davit.core.kubernetes.Health;
import java.util.Optional;

/** What an agent's answer means for one mount. */
record MountState(Health health, Optional<String> reason) {
  static MountState of(NodeMounts.Mounted mount) {
    if (mount.problem().isPresent()) {
      return new MountState(Health.FAILING, mount.problem());
    }
    return new MountState(
        mount.impairment().isPresent() ? Health.DEGRADED : Health.OK, mount.impairment());
  }
}
