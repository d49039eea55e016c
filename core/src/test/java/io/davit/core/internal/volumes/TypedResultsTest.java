package io.davit.core.internal.volumes;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.tuple;

import io.davit.api.Volume;
import io.davit.core.Problem;
import io.davit.core.Unmounted;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Optional;
import org.junit.jupiter.api.Test;

class TypedResultsTest extends EmbeddingFixture {
  @Test
  void aProblemHasAKindASubjectAndTheSentenceOfTheDiagnosis() {
    davit.mount(davit.provision(scripted("a")), target);
    backEnd.node.reboot();

    assertThat(davit.problems())
        .extracting(Problem::kind, Problem::subject)
        .contains(tuple(Problem.Kind.BROKEN_MOUNT, target.toString()));
    assertThat(davit.problems()).map(Problem::toString).isEqualTo(davit.diagnose());
  }

  @Test
  void anUnmountSaysWhetherItFoundAMountAndWhichTarget() throws IOException {
    Volume volume = davit.provision(scripted("a"));
    davit.mount(volume, target);
    assertThat(davit.node().targets(volume)).containsExactly(target);
    Path link = Files.createSymbolicLink(folder.resolve("link"), target);

    Unmounted byLink = davit.node().unmount(link);
    Unmounted again = davit.node().unmount(target);
    davit.mount(volume, target);
    backEnd.node.reboot();
    Unmounted afterReboot = davit.node().unmount(target);

    assertThat(List.of(byLink, again, afterReboot))
        .extracting(Unmounted::wasMounted, Unmounted::target)
        .containsExactly(
            tuple(true, Optional.of(target)),
            tuple(false, Optional.empty()),
            tuple(false, Optional.of(target)));
  }
}
