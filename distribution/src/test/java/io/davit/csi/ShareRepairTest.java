package io.davit.csi;

import static org.assertj.core.api.Assertions.assertThat;

import io.davit.api.AccessMode;
import io.davit.api.Volume;
import io.davit.core.Davit;
import io.davit.core.MountOptions;
import io.davit.testkit.FakeNode;
import java.io.IOException;
import java.nio.file.Path;
import java.util.Set;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** Nodes share such a volume, so its repair must not wait for an API server. */
class ShareRepairTest {
  @Test
  void aShareIsRepairedWithNoWordOnItsAttachment(@TempDir Path temporary) throws IOException {
    SharePlugin.backEnd = new SharePlugin.BackEnd();
    FakeNode node = new FakeNode();
    Path home = temporary.toRealPath().resolve("home");
    Path target = home.resolveSibling("target");
    Volume share =
        Volume.builder("share")
            .handle("v1:a")
            .attribute("server", "filer")
            .accessModes(Set.of(AccessMode.READ_WRITE_MANY))
            .build();
    try (Davit davit = node.install(Davit.builder().home(home).plugin(SharePlugin.class)).build()) {
      davit.mount(share, target, MountOptions.defaults());
      node.breakMount(target);

      assertThat(davit.node().repair(share, () -> false)).isTrue();
    }
  }
}
