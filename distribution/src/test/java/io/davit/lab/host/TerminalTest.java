package io.davit.lab.host;

import static org.assertj.core.api.Assertions.assertThat;

import io.davit.lab.support.Archive;
import io.davit.lab.support.InProcess;
import io.davit.lab.support.Shell;
import io.davit.standin.heketi.HeketiStandIn;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.List;
import org.junit.jupiter.api.Test;

/** What only a real shell or terminal shows. */
class TerminalTest {
  private final Archive davit = new Archive(Archive.labState("terminal"));
  private final String path = "PATH=" + Archive.FOLDER.resolve("bin") + ":" + System.getenv("PATH");

  @Test
  void bashCompletesCommandsKindsAndOptions() {
    String script =
        """
        source <(davit completion bash)
        try() { COMP_WORDS=("$@") COMP_CWORD=$(($# - 1)) COMP_LINE="$*"; _complete_davit; echo "${COMPREPLY[*]}"; }
        try davit unm; try davit get mou; try davit mount --pe; try davit get mov
        try davit move --allow-loss hard
        """;
    assertThat(Shell.run("env", path, "bash", "-c", script).ok())
        .isEqualTo("unmount\nmounts\n--persist\nmoves\nhard-links\n");
  }

  @Test
  void zshCompletesWhenTabIsPressed() {
    String script =
        """
        zmodload zsh/zpty
        zpty shell zsh -f -i
        zpty -w shell 'source <(davit completion zsh); davit() { echo "ran:$*:"; }; echo ready$((1 + 1))'
        zpty -r shell seen '*ready2*'
        zpty -w shell $'davit unm\\t--kee\\t'
        zpty -r shell seen '*ran:*:*'
        print -r -- $seen
        """;
    assertThat(
            Shell.run(
                    "env",
                    path,
                    "HOME=" + Archive.labState(""),
                    "timeout",
                    "60",
                    "zsh",
                    "-fc",
                    script)
                .ok())
        .contains("ran:unmount --keep-unit:");
  }

  @Test
  void deleteAsksWhoeverTypedItAndNeverAScript() throws IOException {
    Archive own = new Archive(Archive.labState("asking"));
    for (String claim : List.of("typed", "sure", "scripted")) {
      InProcess.run(List.of("--home", own.home().toString(), "create", claim, "1Mi")).ok();
    }
    String delete = String.join(" ", own.command("delete", "claim")) + " ";
    Path script = Files.writeString(Archive.labState("clean.sh"), delete + "scripted; true\n");

    Shell.Result declined = typed(delete + "typed", "n\n");
    declined.failed(1);
    assertThat(declined.out()).contains("claim default/typed (1Mi)", "nothing was deleted");
    assertThat(typed(delete + "typed", "y\n").ok()).contains("[y/N]", "deleted");
    assertThat(typed(delete + "sure --yes", "n\n").ok()).doesNotContain("[y/N]");
    assertThat(typed("bash " + script, "n\n").ok()).doesNotContain("[y/N]");
    assertThat(own.home().resolve("plugins/local/volumes")).isEmptyDirectory();
  }

  private static Shell.Result typed(String command, String answer) {
    return Shell.run(List.of("script", "-qec", command, "/dev/null"), answer);
  }

  @Test
  void slowWorkShowsProgressOnlyOnATerminal() throws IOException {
    try (HeketiStandIn heketi =
        HeketiStandIn.builder()
            .withoutAuthentication()
            .jobDuration(Duration.ofSeconds(2))
            .start()) {
      String manifests =
          LocalVolumesTest.manifests("resturl: '" + heketi.url() + "'", "Filesystem")
              .replace("local.davit.io", "glusterfs");
      assertThat(davit.apply(manifests).err()).isEmpty();

      String command = String.join(" ", davit.command("expand", "data", "2Gi"));
      String shown = Shell.run("env", "TERM=xterm", "script", "-qec", command, "/dev/null").ok();
      assertThat(shown).containsPattern("growing default/data \\.\\.\\. \\d+ s");
      // Progress may show once more after the result, until the command ends.
      assertThat(shown.replaceAll("[^\n]*\r\033\\[K", ""))
          .as("what stays on the screen")
          .endsWith("claim default/data has 2Gi\r\n")
          .doesNotContain("growing");
    }
  }
}
