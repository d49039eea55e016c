package io.davit.core.internal.archive;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.davit.api.ObjectRef;
import io.davit.api.VolumeMode;
import io.davit.core.claims.ImportOptions;
import io.davit.core.claims.InputException;
import io.davit.core.internal.archive.Frames.FrameType;
import java.io.ByteArrayInputStream;
import java.io.ByteArrayOutputStream;
import java.io.IOException;
import java.io.InputStream;
import java.io.OutputStream;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.Random;
import java.util.concurrent.TimeUnit;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** Runs the volume's end as the program that it is, with a file for a device. */
class RemoteVolumeTest {
  private static final ObjectRef CLAIM = ObjectRef.of("shop", "data");
  private static final int SIZE = Frames.LONGEST + 70_000;

  private final List<String> notices = new ArrayList<>();
  private final ArchiveRules rules = new ArchiveRules(CLAIM, notices::add);
  private final List<Process> programs = new ArrayList<>();
  @TempDir private Path folder;

  private RemoteVolume start(Path device, Optional<ImportOptions> importing) throws IOException {
    RemoteTask task =
        new RemoteTask(CLAIM, device.toString(), VolumeMode.BLOCK, SIZE, importing, false, "");
    List<String> command = new ArrayList<>();
    command.add(Path.of(System.getProperty("java.home"), "bin", "java").toString());
    command.addAll(task.javaArguments(System.getProperty("java.class.path")));
    Process program = new ProcessBuilder(command).start();
    programs.add(program);
    return new RemoteVolume(program.getInputStream(), program.getOutputStream(), rules);
  }

  @AfterEach
  void eachProgramEndsWithItsInput() throws IOException, InterruptedException {
    try {
      for (Process program : programs) {
        program.getOutputStream().close();
        assertThat(program.waitFor(1, TimeUnit.MINUTES)).isTrue();
      }
    } finally {
      programs.forEach(Process::destroyForcibly);
    }
  }

  @Test
  void bytesGoInAndComeOut() throws IOException {
    byte[] bytes = new byte[SIZE];
    new Random(1).nextBytes(bytes);
    Path device = Files.write(folder.resolve("device"), new byte[SIZE]);
    ByteArrayOutputStream out = new ByteArrayOutputStream();

    start(device, Optional.of(ImportOptions.defaults()))
        .readFrom(new ByteArrayInputStream(bytes), () -> notices.add("marked"));
    assertThat(start(device, Optional.empty()).writeTo(out)).isTrue();

    assertThat(out.toByteArray()).isEqualTo(bytes);
    assertThat(notices).containsExactly("marked");
  }

  @Test
  void aRefusalStaysOne() throws IOException {
    RemoteVolume volume = start(folder.resolve("device"), Optional.of(ImportOptions.defaults()));

    assertThatThrownBy(
            () -> volume.readFrom(InputStream.nullInputStream(), () -> notices.add("marked")))
        .isInstanceOf(InputException.class)
        .hasMessageContaining("the stream is empty");
    assertThat(notices).isEmpty();
  }

  @Test
  void aLinkThatEndsAtAnyByteIsAnError() throws IOException {
    byte[] export = frames(FrameType.DATA, FrameType.BEAT, FrameType.DATA, FrameType.DONE);
    byte[] importing = frames(FrameType.WANT, FrameType.BEGIN, FrameType.WANT, FrameType.DONE);
    OutputStream nowhere = OutputStream.nullOutputStream();
    assertThat(cut(export, export.length).writeTo(nowhere)).isTrue();
    cut(importing, importing.length).readFrom(InputStream.nullInputStream(), () -> {});

    for (int length = 0; length < export.length; length++) {
      RemoteVolume source = cut(export, length);
      RemoteVolume target = cut(importing, length);
      notices.clear();
      assertThatThrownBy(() -> source.writeTo(nowhere)).hasMessageContaining("ended too early");
      assertThatThrownBy(() -> target.readFrom(InputStream.nullInputStream(), () -> {}))
          .hasMessageContaining("ended too early");
      assertThat(notices).hasSize(length < importing.length / 2 ? 0 : 1);
    }
  }

  private RemoteVolume cut(byte[] sent, int length) {
    return new RemoteVolume(
        new ByteArrayInputStream(sent, 0, length), OutputStream.nullOutputStream(), rules);
  }

  private static byte[] frames(FrameType... types) throws IOException {
    ByteArrayOutputStream sent = new ByteArrayOutputStream();
    Frames link = new Frames(InputStream.nullInputStream(), sent);
    for (FrameType type : types) {
      link.send(type, "abc");
    }
    return sent.toByteArray();
  }
}
