package io.davit.lab.host;

import static org.assertj.core.api.Assertions.assertThat;

import io.davit.lab.support.Archive;
import io.davit.lab.support.Shell;
import java.nio.file.Path;
import org.junit.jupiter.api.Test;

/** Real mounts, in a mount namespace whose end takes them all as a reboot does. */
class RebootTest {
  private final Path folder = Archive.labState("mount-all");
  private final Archive davit = new Archive(folder.resolve("home"));

  private Shell.Result boot(String script) {
    String start = "davit() { %s \"$@\"; }; mkdir -p %s; cd %2$s\n";
    return Shell.run(
        "unshare",
        "--mount",
        "bash",
        "-ec",
        start.formatted(String.join(" ", davit.command()), folder) + script);
  }

  @Test
  void mountsComeBackWithTheirOptions() {
    Shell.Result first =
        boot(
            """
            davit create outer 1Mi; davit create inner 1Mi
            mkdir rw; touch rw/hidden
            davit mount outer rw --fs-group 4242; echo kept >rw/file
            davit mount outer ro --read-only --fs-group 4242
            davit mount inner rw/below; echo nested >rw/below/file
            """);
    first.ok();
    assertThat(first.err())
        .containsOnlyOnce("holds files, which are hidden")
        .containsOnlyOnce("the fsGroup is not applied: a read-only mount changes no file");

    String second =
        boot("""
                test ! -e rw/file; chgrp 0 home/plugins/local/volumes/*/data
                davit mount --all >&2
                cat ro/file rw/below/file; stat -c %g rw; findmnt -no VFS-OPTIONS ro | cut -d, -f1
                """)
            .ok();

    assertThat(second).isEqualTo("kept\nnested\n4242\nro\n");
  }
}
