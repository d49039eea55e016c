package io.davit.plugins.iscsi.pool;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import io.davit.api.Sizes;
import io.davit.plugins.iscsi.pool.CopyStatus.State;
import java.io.IOException;
import java.io.OutputStream;
import java.io.RandomAccessFile;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.attribute.PosixFilePermissions;
import java.time.Instant;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** The steps of a sparse copy, in a real shell and with a real worker. */
class CopyScriptTest {
  private static final String NOTE = "naa.1";
  private static final long SIZE = 64 * Sizes.MIB;

  @TempDir Path pool;
  @TempDir Path programs;
  private String stem;
  private Path source;

  private record Result(int code, String output) {}

  @BeforeEach
  void beginACopy() throws Exception {
    stem = pool.resolve("new").toString();
    source = pool.resolve("old.img");
    Files.writeString(pool.resolve(".davit-pool"), "identity\n");
    Files.writeString(pool.resolve("old.record"), "size 1\nheld\n");
    try (RandomAccessFile file = new RandomAccessFile(source.toFile(), "rw")) {
      file.setLength(SIZE);
    }
    ok(
        new Script()
            .add("lock", pool.toString())
            .add("copy_begin", stem, NOTE, String.valueOf(SIZE)));
  }

  @AfterEach
  void droppingLeavesOnlyTheSource() throws Exception {
    ok(new Script().add("copy_drop", stem, NOTE));
    assertThat(pool).isDirectoryNotContaining("glob:**/new.copy*");
    ok(new Script().add("copy_unread", source.toString()));
  }

  @Test
  void aCopyIsSparseAndLargerAndIsNoVolumeUntilItIsPlaced() throws Exception {
    write("the data".getBytes(UTF_8));
    ok(locked().add("copy_probe", stem, source.toString()));
    assertThat(status("0").state()).isEqualTo(State.IDLE);

    start(2 * SIZE);
    CopyStatus whole = status("60");

    assertThat(whole.state()).isEqualTo(State.WHOLE);
    assertThat(whole.source()).isEqualTo(NOTE);
    assertThat(whole.sizeBytes()).isEqualTo(2 * SIZE);
    assertThat(whole.doneBytes()).isLessThan(SIZE / 2);
    assertThat(whole.isBlank()).isFalse();
    assertThat(whole.writtenAt()).isEqualTo(writtenAt(stem + ".copy.whole"));
    assertThat(ok(new Script().add("copy_needing", stem))).isEmpty();
    assertThat(volumes()).isEqualTo("new damaged\n");

    ok(locked().add("save", stem + ".record", "size " + SIZE).add("copy_place", stem));
    assertThat(Files.mismatch(source, Path.of(stem + ".img"))).isEqualTo(SIZE);
    assertThat(volumes()).isEqualTo("new\n");
  }

  @Test
  void aSourceThatWasNeverWrittenIsBlankAndOneWithZerosIsNot() throws Exception {
    start(SIZE);
    assertThat(status("60").isBlank()).isTrue();

    Files.delete(Path.of(stem + ".copy.whole"));
    write(new byte[65536]);
    start(SIZE);
    assertThat(status("60").isBlank()).isFalse();
  }

  @ParameterizedTest(name = "a file system that always counts {0} blocks")
  @ValueSource(ints = {0, 8})
  void theBytesDecideWhatIsBlank(int blocks) throws Exception {
    replace(
        "stat",
        """
        for word; do shift; set -- "$@" "$(echo "$word" | sed s/%%b/%d/)"; done
        command -p stat "$@"
        """
            .formatted(blocks));
    start(SIZE);
    assertThat(status("60").isBlank()).isTrue();

    Files.delete(Path.of(stem + ".copy.whole"));
    write("\n".getBytes(UTF_8));
    start(SIZE);
    assertThat(status("60").isBlank()).isFalse();
  }

  @Test
  void aWorkerOutlivesItsScriptLeavesThePoolUnlockedAndKeepsItsSource() throws Exception {
    replaceCp("exec sleep 600");
    start(SIZE);

    assertThat(status("0").state()).isEqualTo(State.RUNNING);
    ok(new Script().add("flock", "-n", pool + "/.davit-pool", "true"));
    assertThat(ok(new Script().add("copy_needing", stem))).isEqualTo(stem + "\n");
    assertThat(run(new Script().add("copy_unread", source.toString())).code()).isEqualTo(74);
    ok(new Script().add("copy_drop", stem, "another source"));
    assertThat(status("0").state()).isEqualTo(State.RUNNING);
  }

  @Test
  void aCopyThatWasKilledIsNotWholeAndStartsAgain() throws Exception {
    write("the data".getBytes(UTF_8));
    replaceCp("echo half >\"$4\"; kill -KILL 0");
    start(SIZE);
    assertThat(status("60").state()).isEqualTo(State.IDLE);

    Files.delete(programs.resolve("cp"));
    start(SIZE);
    assertThat(status("60").state()).isEqualTo(State.WHOLE);
    assertThat(Files.mismatch(source, Path.of(stem + ".copy.whole"))).isEqualTo(-1);
  }

  @Test
  void aFailedCopySaysWhyAndGivesItsRoomBack() throws Exception {
    replaceCp("echo 'cp: No space left on device' >&2; exit 1");
    assertThat(run(locked().add("copy_probe", stem, source.toString())).code()).isOne();
    start(SIZE);

    assertThat(status("60"))
        .extracting(CopyStatus::state, CopyStatus::exitCode, CopyStatus::message)
        .containsExactly(State.FAILED, 1, "cp: No space left on device");
    assertThat(Path.of(stem + ".copy.part")).doesNotExist();
  }

  @Test
  void aCopyWhoseHoldHasGoneIsNeverWhole() throws Exception {
    Files.writeString(pool.resolve("old.record"), "size 1\n");
    start(SIZE);

    assertThat(status("60"))
        .extracting(CopyStatus::state, CopyStatus::exitCode)
        .containsExactly(State.FAILED, 66);
  }

  @Test
  void aCopyWhosePartWasRemovedUnderItIsNeverWhole() throws Exception {
    replaceCp("rm \"$4\"");
    start(SIZE);

    assertThat(status("60").state()).isNotEqualTo(State.WHOLE);
  }

  @Test
  void aPoolThatIsAwayMayStillHoldACopy() throws Exception {
    String away = programs.resolve("new").toString();

    assertThat(ok(new Script().add("copy_needing", away))).isEqualTo(away + "\n");
    assertThat(run(new Script().add("copy_drop", away, NOTE)).code()).isEqualTo(69);
    assertThat(run(new Script().add("copy_survey", away, away, "0")).code()).isEqualTo(69);
  }

  @Test
  void volumesAndUnfinishedCopiesArePromisedOnceEachAndSnapshotsNot() throws Exception {
    String ours = pool + "/0123456789ab-";
    ok(
        new Script()
            .add("grow", ours + "disk.img", "4096")
            .add("grow", pool + "/ba9876543210-theirs.img", "8192")
            .add("grow", pool + "/snapshot.0123456789ab-s.img", "16384")
            .add("copy_begin", pool + "/snapshot.0123456789ab-t", NOTE, "16384")
            .add("copy_begin", ours + "begun", NOTE, "32768")
            .add("copy_begin", ours + "placed", NOTE, "65536")
            .add("grow", ours + "placed.img", "65536"));

    Space space = Space.parse(ok(new Script().add("space", pool.toString())));

    assertThat(space.poolId()).isEqualTo("identity");
    assertThat(space.totalBytes()).isEqualTo(Files.getFileStore(pool).getTotalSpace());
    assertThat(space.promisedBytesWithout("")).isEqualTo(4096 + 8192 + 32768 + 65536);
    assertThat(space.promisedBytesWithout("0123456789ab-begun")).isEqualTo(4096 + 8192 + 65536);
    assertThat(run(new Script().add("space", programs.toString())).code()).isEqualTo(69);
  }

  private void write(byte[] data) throws IOException {
    try (RandomAccessFile file = new RandomAccessFile(source.toFile(), "rw")) {
      file.seek(SIZE / 2);
      file.write(data);
    }
  }

  private static Instant writtenAt(String file) throws IOException {
    return Files.getLastModifiedTime(Path.of(file)).toInstant();
  }

  private void replaceCp(String script) throws IOException {
    replace("cp", script);
  }

  private void replace(String program, String script) throws IOException {
    Files.setPosixFilePermissions(
        Files.writeString(programs.resolve(program), "#!/bin/sh\n" + script + "\n"),
        PosixFilePermissions.fromString("rwx------"));
  }

  private Script locked() {
    return new Script().add("copy_lock", stem, NOTE);
  }

  private void start(long bytes) throws Exception {
    ok(
        locked()
            .add("copy_start", stem, source.toString(), "" + bytes, pool + "/old.record", "held"));
  }

  private CopyStatus status(String seconds) throws Exception {
    return CopyStatus.parse(ok(new Script().add("copy_survey", stem, source.toString(), seconds)))
        .orElseThrow();
  }

  private String volumes() throws Exception {
    return ok(new Script().add("volumes", pool.toString(), "new"));
  }

  private String ok(Script script) throws Exception {
    Result result = run(script);
    assertThat(result.code()).as(result.output()).isZero();
    return result.output();
  }

  /** Reads the output to its end, so a worker that kept it open would hang the test. */
  private Result run(Script script) throws IOException, InterruptedException {
    ProcessBuilder builder = new ProcessBuilder("sh", "-s").redirectErrorStream(true);
    builder.environment().merge("PATH", programs.toString(), (path, own) -> own + ":" + path);
    Process shell = builder.start();
    try (OutputStream input = shell.getOutputStream()) {
      input.write(script.toText().getBytes(UTF_8));
    }
    String output = new String(shell.getInputStream().readAllBytes(), UTF_8);
    return new Result(shell.waitFor(), output);
  }
}
