package io.davit.csi;

import static io.davit.lab.support.CsiClient.fileSystem;
import static io.davit.lab.support.CsiClient.withMode;
import static org.assertj.core.api.Assertions.assertThat;

import io.davit.api.host.MountEntry;
import io.davit.core.Davit;
import io.davit.csi.wire.VolumeCapability.Mode;
import io.davit.lab.support.CsiClient.Handle;
import io.davit.testkit.FakeNode;
import java.io.IOException;
import java.nio.file.Path;
import java.util.Map;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** Nomad's calls for a reader and a writer of one share, on a node whose catalog lacks it. */
class TwoStagingPathsTest {
  private final FakeNode node = new FakeNode();
  @TempDir Path temporary;

  @ParameterizedTest
  @CsvSource({"true, true", "true, false", "false, true", "false, false"})
  void bothWorkAndEitherMayLeaveFirstAfterARestart(boolean readerComes, boolean readerLeaves)
      throws IOException {
    SharePlugin.backEnd = new SharePlugin.BackEnd();
    try (Served served = serve()) {
      come(served, readerComes);
      come(served, !readerComes);
    }
    try (Served served = serve()) {
      come(served, readerLeaves);
      leave(served, readerLeaves);
      assertThat(user(served, !readerLeaves).stats(path("target", !readerLeaves)))
          .matches(stats -> !stats.getVolumeCondition().getAbnormal());

      // The repair needs the Secret that came with a stage, though that path has left.
      node.breakMount(path("staging", !readerLeaves));
      publish(served, !readerLeaves);
      leave(served, !readerLeaves);
    }
    assertThat(SharePlugin.backEnd.keysSeen).containsExactly("stage k", "stage k");
    assertThat(node.mounts().table()).isEmpty();
  }

  private void come(Served served, boolean reader) throws IOException {
    user(served, reader).withSecrets(Map.of("key", "k")).stage(path("staging", reader));
    publish(served, reader);
  }

  private void publish(Served served, boolean reader) throws IOException {
    user(served, reader).publish(path("staging", reader), path("target", reader), false);
    assertThat(node.mounts().at(path("target", reader)).map(MountEntry::readOnly)).contains(reader);
  }

  private void leave(Served served, boolean reader) throws IOException {
    user(served, reader).unpublish(path("target", reader));
    user(served, reader).unstage(path("staging", reader));
  }

  private static Handle user(Served served, boolean reader) {
    Mode mode = reader ? Mode.MULTI_NODE_READER_ONLY : Mode.MULTI_NODE_MULTI_WRITER;
    return served
        .client()
        .existing("v1:a", Map.of("server", "filer"), withMode(fileSystem(""), mode));
  }

  private Path path(String kind, boolean reader) throws IOException {
    return temporary.toRealPath().resolve(kind).resolve(reader ? "ro" : "rw");
  }

  private Served serve() {
    return Served.start(
        node.install(Davit.builder().home(temporary.resolve("home")).plugin(SharePlugin.class)),
        "share",
        temporary.resolve("csi.sock"));
  }
}
