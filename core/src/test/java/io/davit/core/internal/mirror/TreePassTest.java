package io.davit.core.internal.mirror;

import static io.davit.core.internal.mirror.Pass.Purpose.LAST;
import static io.davit.core.internal.mirror.Pass.Purpose.LIVE;
import static io.davit.core.internal.mirror.Pass.Purpose.MEASURE;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.junit.jupiter.api.Assumptions.assumeTrue;

import io.davit.api.ErrorKind;
import io.davit.api.StorageException;
import java.util.Optional;
import java.util.OptionalLong;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

class TreePassTest extends PassCase {
  static final String EVERY_KIND =
      """
      cd source; mkdir -p a/b 'sp ace' empty closed
      echo one >a/b/f; ln a/b/f hard; ln -s /etc/passwd a/b/absolute; ln -s $'x\\ty' dangling; mkfifo pipe
      truncate -s 4M holes; echo end >>holes; ln holes a/holes
      for name in $'new\\nline' $'bad\\377' $'\\001' 100%0A -rf '#hash' 'back\\slash' '*' Twin twin; do echo "$name" >"./$name"; done
      echo x >closed/f; echo x >program; touch -d 1960-01-01 old
      if type -P setfacl setfattr; then
        setfacl -m u:77:r a/b/f; setfacl -d -m u:78:rw a; setfattr -n user.k -v v program .
      fi
      if ((EUID == 0)); then chown 7:8 program; chown -h 9:9 dangling; mknod device c 1 5 || true; fi
      chmod 6755 program; chmod 555 closed; chmod 2750 .; touch -d 2001-01-01 a/b .
      """;

  @ParameterizedTest
  @ValueSource(strings = {"rsync", "tar"})
  void keepsEveryKindOfFile(String tool) {
    use(tool);
    sh(EVERY_KIND);

    PassResult live = run(LIVE);
    PassResult last = run(LAST);

    assertSameTrees();
    assertThat(sh("stat -c %b target/holes").strip()).asInt().isLessThan(1024);
    assertThat(live.incremental()).isEqualTo(tool.equals("rsync"));
    assertThat(live.incremental() ? last.copiedBytes() : live.copiedBytes()).isZero();
  }

  @ParameterizedTest
  @ValueSource(strings = {"rsync", "tar"})
  void aLastPassCanBeRepeated(String tool) {
    use(tool);
    sh(EVERY_KIND);
    run(LAST);

    run(LAST);

    assertSameTrees();
  }

  @Test
  void theLastPassCopiesEveryChangeAndNothingElse() {
    use("rsync");
    sh(
        """
        cd source; mkdir one two linked gone becomes-file; head -c 1M /dev/zero >untouched; touch untouched{1..20}
        echo old >same-time; echo 1 >one/f; echo 2 >two/f; touch -r one/f two/f
        echo h >linked/h; ln linked/h h; echo s >split; ln split split2; touch gone/f becomes-file/f becomes-folder""");
    run(LIVE);
    sh(
        """
        cd source; touch -r same-time ../time; echo new >same-time; touch -r ../time same-time
        mv one swap; mv two one; mv swap two; mv linked renamed; cp -p split copy; mv copy split2
        rm -r gone becomes-file becomes-folder; touch becomes-file; mkdir becomes-folder""");
    verify = false;

    assertThat(run(LAST).copiedBytes()).isEqualTo(14);
    assertSameTrees();
  }

  @Test
  void aWriteJustAfterAFileWasReadIsNotMissed() {
    use("rsync");
    sh("echo old >source/f; touch -r source/f time");
    afterTheCopy("echo new >source/f; touch -r time source/f");
    run(LIVE);
    verify = false;

    run(LAST);

    assertThat(sh("cat target/f")).isEqualTo("new\n");
  }

  @Test
  void filesMayVanishDuringALivePass() {
    use("rsync");
    sh("touch source/stays{1..10}");
    run(LIVE);
    sh("mkdir source/d source/e; touch source/{d/f,e/f,g}");
    replace(
        "rsync",
        "[[ $* != *progress2* ]] || { rm -rf $top/source/{d,e,g}; touch $top/source/e; }; exec $real \"$@\"");

    run(LIVE);
    sh("rm bin/rsync");
    run(LAST);

    assertSameTrees();
  }

  @Test
  void aLivePassOutlastsWhatRsyncSaysOfABusyWriter() {
    use("rsync");
    sh("touch source/f");
    afterTheCopy(
        """
        printf '%s\\n' >&2 '' 'file has vanished: "g"' \\
          'rsync: [generator] get_acl: sys_acl_get_file(f, ACL_TYPE_DEFAULT): Permission denied (13)'
        status=23""");

    run(LIVE);
    run(LAST);

    assertSameTrees();
  }

  @Test
  void aLinkThatBecomesADirectoryLeadsNowhere() {
    use("rsync");
    sh("mkdir outside; echo mine >outside/f; ln -s $PWD/outside source/d");
    run(LIVE);
    sh("rm source/d; mkdir source/d; echo theirs >source/d/f; touch source/d/g");

    run(LAST);

    assertSameTrees();
    assertThat(sh("ls outside; cat outside/f")).isEqualTo("f\nmine\n");
  }

  @Test
  void aSourceEntryNamedAsTheStateLeadsNowhere() {
    use("rsync");
    sh("mkdir outside; ln -s $PWD/outside source/.davit-move-test; touch source/f{1..5}");

    run(LIVE);
    run(LAST);

    assertThat(sh("ls -A outside target")).isEqualTo("outside:\n\ntarget:\nf1\nf2\nf3\nf4\nf5\n");
  }

  @ParameterizedTest
  @ValueSource(strings = {"rsync", "tar"})
  void noFileInheritsAnAclFromTheTarget(String tool) {
    assumeTrue(!sh("type -P setfacl || true").isEmpty(), "needs setfacl");
    use(tool);
    sh("setfacl -m u:77:rwx,d:u:77:rwx target; mkdir source/d; touch source/f source/d/f");

    run(LAST);

    assertThat(sh("getfacl --recursive --skip-base target")).isEmpty();
  }

  @Test
  void aListOfChangesThatIsCutShortLosesNoWrite() {
    use("rsync");
    sh("echo old >source/f; touch -r source/f time");
    run(LIVE);
    sh("echo new >source/f; touch -r time source/f");
    replace(
        "awk",
        "$real \"$@\" || exit; [[ $* != *stale.txt* ]] || { truncate -s 0 $top/scratch/*/stale.txt; exit 2; }");
    assertThatThrownBy(() -> run(LIVE)).hasMessageContaining("ended with code 2");
    sh("rm bin/awk");
    verify = false;

    run(LAST);

    assertSameTrees();
  }

  @Test
  void aCheckThatCannotRunDoesNotPass() {
    replace("comm", "exit 1");

    assertFails(ErrorKind.FAILED, "cannot be compared");
  }

  @Test
  void aFullScratchFolderIsNotTakenForAPassWithNoComplaints() {
    use("rsync");
    sh("touch source/f");
    afterTheCopy("ln -s /dev/full $(echo scratch/*)/spare; status=23");

    assertFails(ErrorKind.FAILED, "scratch is full");
  }

  @Test
  void whatAnotherMachineDidNotFlushIsCopiedAgain() {
    use("rsync");
    sh("echo data >source/f");
    run(LIVE);
    sh(
        "echo DATA >target/f; touch -r source/f target/f; echo other >target/.davit-move-test/unflushed");
    verify = false;

    run(LAST);

    assertThat(sh("cat target/f")).isEqualTo("data\n");
  }

  @Test
  void aPassThatIsKilledKeepsWhatItHasCopied() {
    use("rsync");
    sh("echo data >source/f");
    afterTheCopy("touch target/.f.partial; kill $PPID");
    assertThatThrownBy(() -> run(LIVE)).hasMessageContaining("ended with code");

    assertThat(run(LAST).copiedBytes()).isZero();
    assertSameTrees();
  }

  @Test
  void aWriterDuringTheLastPassIsNoticed() {
    use("rsync");
    sh("echo old >source/f");
    afterTheCopy("echo more >>source/f");

    assertFails(ErrorKind.IN_USE, "something wrote to the old volume");
  }

  @Test
  void aCopyThatDiffersIsNoticed() {
    use("rsync");
    sh("echo data >source/f");
    afterTheCopy("rm target/f");

    assertFails(ErrorKind.FAILED, "the copy differs");
  }

  @Test
  void verifyingNamesTheFileWhoseBytesDiffer() {
    use("rsync");
    sh("echo data >source/e; echo data >source/f");
    afterTheCopy("echo DATA >target/f; touch -r source/f target/f");

    assertFails(ErrorKind.FAILED, "the checksums differ, first in ./f");
  }

  @Test
  void aSourceThatWasUnmountedIsNotAnEmptyOne() {
    use("rsync");
    sh("echo data >source/f");
    run(LIVE);
    sh("mv source elsewhere; mkdir source");

    assertFails(ErrorKind.UNAVAILABLE, "no longer mounted");
    assertThat(folder.resolve("target/f")).exists();
  }

  @Test
  void aFileThatCannotBeReadFailsEvenALivePass() {
    use("rsync");
    sh("touch source/f");
    replace(
        "rsync",
        "[[ $1 == --version ]] && exec $real $1; echo 'rsync: [sender] read errors mapping \"f\": Input/output error (5)' >&2; exit 23");

    assertThatThrownBy(() -> run(LIVE)).hasMessageContaining("a volume does not answer");
  }

  @Test
  void dataThatDoesNotFitIsRefusedBeforeAnyIsCopied() {
    sh("head -c 3M /dev/urandom >source/f; ln source/f source/g; truncate -s 1G source/holes");
    capacity = 2 << 20;

    assertFails(ErrorKind.NO_ROOM, "the data needs 3Mi, and the new volume has room for 2Mi");
    assertThat(sh("ls target")).isEmpty();
    assertThat(run(MEASURE))
        .extracting(PassResult::usedBytes, PassResult::files)
        .containsExactly(3L << 20, 3L);
  }

  @Test
  void onlyALostAndFoundThatHoldsFilesIsCopied() {
    sh("mkdir source/lost+found");
    run(LAST);
    assertThat(sh("ls -A target")).isEmpty();

    sh("mkdir target/lost+found; echo found >source/lost+found/12");
    run(LAST);
    assertSameTrees();
  }

  @ParameterizedTest
  @ValueSource(strings = {"rsync", "tar"})
  void theOldVolumesGroupBecomesTheNewOnes(String tool) {
    assumeTrue(sh("id -u").equals("0\n"), "needs root");
    use(tool);
    sh("touch source/own source/other; chgrp 2000 source source/own; chgrp 7 source/other");
    group = Optional.of(new Pass.GroupChange(2000, 3000));

    run(LAST);

    assertThat(sh("stat -c %g target target/own target/other")).isEqualTo("3000\n3000\n7\n");
  }

  @ParameterizedTest
  @ValueSource(strings = {"rsync", "tar"})
  void aLimitHoldsTheCopyBackAndItsBytesAreCounted(String tool) {
    use(tool);
    sh("head -c 3M /dev/urandom >source/f");
    limit = OptionalLong.of(1 << 20);

    assertThat(run(LAST).took().toSeconds()).isGreaterThanOrEqualTo(2);
    assertThat(progress)
        .filteredOn(step -> step.step().equals("copying"))
        .allMatch(step -> step.totalBytes().equals(OptionalLong.of(3 << 20)))
        .anyMatch(step -> step.doneBytes().orElse(0) > 0);
  }

  @Test
  void anImageWithoutTheToolsIsNamed() {
    use("tar");
    replace("tar", "echo BusyBox");
    assertFails(ErrorKind.UNSUPPORTED, "needs rsync 3.1.3 or later, or GNU tar");

    replace("find", "echo BusyBox");
    assertFails(ErrorKind.UNSUPPORTED, "needs GNU find");
  }

  private void assertFails(ErrorKind kind, String text) {
    assertThatThrownBy(() -> run(LAST))
        .hasMessageContaining(text)
        .isInstanceOfSatisfying(StorageException.class, e -> assertThat(e.kind()).isEqualTo(kind));
  }
}
