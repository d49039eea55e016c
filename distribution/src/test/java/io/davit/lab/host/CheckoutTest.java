package io.davit.lab.host;

import static org.assertj.core.api.Assertions.assertThat;

import io.davit.lab.support.Archive;
import io.davit.lab.support.Shell;
import java.nio.file.Path;
import java.util.List;
import org.junit.jupiter.api.Test;

/** The README's first command, by an ordinary user in a fresh clone of the last commit. */
class CheckoutTest {
  private final Path user = Archive.labState("user");

  private List<String> asUser(String script) {
    return List.of(
        "setpriv",
        "--reuid=nobody",
        "--regid=nogroup",
        "--clear-groups",
        "env",
        "-C",
        user.resolve("my checkout").toString(),
        "-u",
        "XDG_STATE_HOME",
        "-u",
        "DAVIT_HOME",
        "HOME=" + user,
        "MAVEN_OPTS=-Duser.home=" + user + " -XX:TieredStopAtLevel=1",
        "DAVIT_CLASS_CACHE=off",
        "bash",
        "-ec",
        script);
  }

  @Test
  void twoAtOnceBuildOnceAndLeaveAWritableVolume() {
    // The user gets a copy of the Maven repository that built this lab, and downloads nothing.
    Shell.bash(
        """
        mkdir -p %1$s/.m2
        git clone --quiet --depth=1 "%2$s" '%1$s/my checkout'
        tar -C ~/.m2 --exclude=_remote.repositories -c repository | tar -C %1$s/.m2 -x
        echo --offline >>'%1$s/my checkout/.mvn/maven.config'
        chown -R nobody %1$s
        """
            .formatted(user, Archive.ROOT.toUri()));
    List<String> quickStart = asUser("./davit apply -f examples/quickstart.yaml --mount volumes");

    Shell.Running other = Shell.start(quickStart, "");
    List<Shell.Result> both = List.of(Shell.run(quickStart, ""), other.finish());

    both.forEach(result -> assertThat(result.ok()).contains("mounted at volumes/data"));
    assertThat(both).filteredOn(result -> result.err().contains("davit: building")).hasSize(1);
    Shell.Result later =
        Shell.run(
            asUser("echo written >volumes/data/file; cat volumes/data/file; ./davit get claims"),
            "");
    assertThat(later.ok()).startsWith("written\n").containsOnlyOnce("Bound");
    assertThat(later.err()).isEmpty();
    assertThat(user.resolve(".local/state/davit/catalog.db")).exists();
  }
}
