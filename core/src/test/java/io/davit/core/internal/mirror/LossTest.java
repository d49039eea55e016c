package io.davit.core.internal.mirror;

import static io.davit.core.internal.mirror.Pass.Purpose.LAST;
import static io.davit.core.internal.mirror.Pass.Purpose.LIVE;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.junit.jupiter.api.Assumptions.assumeTrue;

import io.davit.api.FileFeature;
import java.util.Set;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** A target lacks a feature when the program that tries it fails. The lab has real such targets. */
class LossTest extends PassCase {
  @ParameterizedTest
  @ValueSource(strings = {"rsync", "tar"})
  void aLossIsRefusedUntilItIsAllowed(String tool) {
    use(tool);
    replace("ln", "exit 1");
    sh("cd source; echo data >f; ln f hard; ln -s f $'soft\\ndavit done yes 0 0 0 0'");

    assertThatThrownBy(() -> run(LIVE))
        .hasMessageContaining(
            "cannot keep hard-links (as in ./hard), symbolic-links (as in ./soft%0A")
        .hasMessageEndingWith("--allow-loss hard-links,symbolic-links");
    assertThat(sh("ls target")).isEmpty();

    allowed = Set.of(FileFeature.HARD_LINKS, FileFeature.SYMBOLIC_LINKS);
    run(LAST);

    assertThat(sh("cd target; stat -c '%n %h %s' *")).isEqualTo("f 1 5\nhard 1 5\n");
    assertThat(notices).singleElement().asString().contains("symbolic-links, so 1 of the entries");
  }

  @Test
  void anSmbShareKeepsNoHardLinksEvenIfItsServerMakesThem() {
    replace("stat", "if [[ $* == *%T* ]]; then echo smb2; else exec $real \"$@\"; fi");
    sh("cd source; echo data >f; ln f hard");

    assertThatThrownBy(() -> run(LAST)).hasMessageEndingWith("--allow-loss hard-links");
  }

  @Test
  void tarLosesTheHardLinksOfAPipe() {
    use("tar");
    sh("cd source; mkfifo pipe; ln pipe hard");
    assertThatThrownBy(() -> run(LAST)).hasMessageEndingWith("--allow-loss hard-links");

    allowed = Set.of(FileFeature.HARD_LINKS);
    run(LAST);

    assertThat(sh("stat -c '%F %h' target/*")).isEqualTo("fifo 1\nfifo 1\n");
  }

  @Test
  void lossesThatCannotBeCountedAreNotAllowed() {
    replace("ln", "exit 1");
    replace("awk", "[[ $* != *source-losses ]] || exit 2; exec $real \"$@\"");
    sh("ln -s f source/soft");

    assertThatThrownBy(() -> run(LAST)).hasMessageContaining("ended with code 2");
  }

  @Test
  void whatTheSourceDoesNotUseIsNoLoss() {
    replace("ln", "exit 1");
    replace("chown", "exit 1");
    sh("echo data >source/f");

    run(LAST);

    assertSameTrees();
  }

  @ParameterizedTest
  @ValueSource(strings = {"rsync", "tar"})
  void aProgramThatLosesItsOwnerDoesNotRunAsRoot(String tool) {
    assumeTrue(sh("id -u").equals("0\n"), "needs root");
    use(tool);
    replace("chown", "exit 1");
    sh("touch source/program; chown 7:7 source/program; chmod 6755 source/program");
    assertThatThrownBy(() -> run(LAST)).hasMessageEndingWith("--allow-loss owners");

    allowed = Set.of(FileFeature.OWNERS);
    run(LAST);

    assertThat(sh("stat -c '%u %a' target/program")).isEqualTo("0 755\n");
  }

  @Test
  void aFullTargetIsNotTakenForOneThatLacksAFeature() {
    replace("ln", "echo 'ln: No space left on device' >&2; exit 1");
    allowed = Set.of(FileFeature.values());

    assertThatThrownBy(() -> run(LAST)).hasMessageContaining("the new volume is full");
  }

  /** The complaint is the one from an xfs disk that was half full. */
  @Test
  void roomThatAFlushFreesIsUsed() {
    use("rsync");
    sh("mkdir source/593; echo kept >source/593/24");
    replace("sync", "[[ $1 != -f ]] || rm -f $top/unflushed; exec $real \"$@\"");
    replace(
        "rsync",
        """
        [[ $* == *progress2* && -e $top/unflushed ]] || exec $real "$@"
        echo 'rsync: [receiver] rename "593/.24.FhfbXj" -> "593/24": No space left on device (28)' >&2
        exit 23""");
    sh("touch unflushed");

    run(LAST);

    assertSameTrees();
  }

  @Test
  void aSecondTryKeepsTheComplaintsAboutOtherFiles() {
    use("rsync");
    sh("touch source/f unflushed; truncate -s 1M source/sparse");
    replace(
        "rsync",
        """
        if [[ $* == *--sparse* ]]; then
          echo 'rsync: [receiver] rsync_xal_set: lsetxattr("sparse","user.k") failed: Operation not supported (95)' >&2
        elif [[ $* == *progress2* ]] && rm $top/unflushed 2>/dev/null; then
          echo 'rsync: [receiver] mkstemp "f" failed: No space left on device (28)' >&2
          exit 23
        fi
        exec $real "$@"
        """);

    assertThatThrownBy(() -> run(LAST)).hasMessageEndingWith("--allow-loss xattrs");
  }

  @Test
  void aTargetThatIsStillFullAfterAFlushFailsThePass() {
    use("rsync");
    sh("touch source/f");
    replace(
        "rsync",
        """
        [[ $* == *progress2* ]] || exec $real "$@"
        echo 'rsync: [receiver] mkstemp "f" failed: No space left on device (28)' >&2
        exit 23""");

    assertThatThrownBy(() -> run(LAST)).hasMessageContaining("the new volume is full");
  }

  @Test
  void anAttributeThatFailedInAPassThatWasKilledIsTriedAgain() {
    use("rsync");
    sh("touch source/f");
    afterTheCopy("kill $PPID");
    assertThatThrownBy(() -> run(LIVE)).hasMessageContaining("ended with code");
    sh("rm bin/rsync");
    replace(
        "rsync",
        """
        for option; do
          [[ $option == --recursive ]] &&
            echo 'rsync: [generator] rsync_xal_set: lsetxattr("f","user.k") failed: Operation not supported (95)' >&2
        done
        exec $real "$@"
        """);

    assertThatThrownBy(() -> run(LAST)).hasMessageEndingWith("--allow-loss xattrs");
  }
}
