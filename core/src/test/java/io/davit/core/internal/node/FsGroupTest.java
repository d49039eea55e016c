package io.davit.core.internal.node;

import static org.assertj.core.api.Assertions.assertThat;

import io.davit.api.Staged;
import io.davit.api.Volume;
import io.davit.core.Davit;
import io.davit.core.MountOptions;
import io.davit.core.PuppetPlugin;
import io.davit.testkit.FakeNode;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.attribute.PosixFilePermissions;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class FsGroupTest {
  @ParameterizedTest
  @CsvSource({"true,2770,rw-------", "true,0770,rw-rw----", "false,2770,rw-rw----"})
  void aMountSkipsTheFilesOnlyIfAskedToAndTheRootFits(
      boolean onRootMismatch, String rootMode, String expected, @TempDir Path folder)
      throws IOException {
    Path root = Files.createDirectory(folder.toRealPath().resolve("root"));
    Path file = Files.createFile(root.resolve("file"));
    Files.setAttribute(root, "unix:mode", Integer.parseInt(rootMode, 8));
    Files.setAttribute(file, "unix:mode", 0600);
    PuppetPlugin.Script script = new PuppetPlugin.Script();
    script.stage = (request, mounts) -> Staged.asDirectory(root);

    // Unprivileged, the directory is linked: a fake mount would hold no files.
    try (Davit davit =
        script
            .install(new FakeNode().install(Davit.builder().home(folder.resolve("home"))))
            .privileged(false)
            .build()) {
      davit.mount(
          Volume.builder("scripted").handle("v1:a").name("a").build(),
          folder.resolve("target"),
          MountOptions.defaults()
              .withFsGroupOnRootMismatch(onRootMismatch)
              .withFsGroup((Integer) Files.getAttribute(root, "unix:gid")));
    }

    assertThat(PosixFilePermissions.toString(Files.getPosixFilePermissions(file)))
        .isEqualTo(expected);
  }
}
