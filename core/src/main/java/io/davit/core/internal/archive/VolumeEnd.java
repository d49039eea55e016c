package io.davit.core.internal.archive;

import io.davit.api.ErrorKind;
import io.davit.api.StorageException;
import io.davit.api.VolumeMode;
import io.davit.core.claims.ImportOptions;
import io.davit.core.internal.archive.Frames.FrameType;
import java.io.ByteArrayInputStream;
import java.io.FileDescriptor;
import java.io.FileInputStream;
import java.io.FileOutputStream;
import java.io.IOException;
import java.io.InputStream;
import java.io.OutputStream;
import java.io.UncheckedIOException;
import java.nio.file.Path;
import java.util.List;
import java.util.OptionalLong;
import java.util.concurrent.BlockingQueue;
import java.util.concurrent.LinkedBlockingQueue;
import java.util.concurrent.TimeUnit;

/**
 * The program that runs where a volume is mounted, and serves one {@link RemoteVolume} on its
 * standard streams. It ends when its input does, also in the middle of the work.
 */
public final class VolumeEnd {
  private static final long BEAT_SECONDS = 5;

  /** The last frame may be lost if this process ends before the other end has read it. */
  private static final long LINGER_MINUTES = 10;

  private final Frames link;
  private final RemoteTask task;
  private final BlockingQueue<byte[]> answers = new LinkedBlockingQueue<>();

  private VolumeEnd(Frames link, RemoteTask task) {
    this.link = link;
    this.task = task;
  }

  public static void main(String[] arguments) throws IOException, InterruptedException {
    Frames link =
        new Frames(
            new FileInputStream(FileDescriptor.in), new FileOutputStream(FileDescriptor.out));
    VolumeEnd end = new VolumeEnd(link, RemoteTask.parse(List.of(arguments)));
    whileLinked(() -> end.answers.add(link.next().bytes));
    whileLinked(
        () -> {
          link.send(FrameType.BEAT);
          TimeUnit.SECONDS.sleep(BEAT_SECONDS);
        });
    try {
      link.send(end.work());
    } catch (StorageException e) {
      link.send(e);
    } catch (IOException e) {
      link.send(ArchiveRules.failure(end.task.importing().isPresent() ? "import" : "export", e));
    }
    TimeUnit.MINUTES.sleep(LINGER_MINUTES);
  }

  private interface Step {
    void take() throws IOException, InterruptedException;
  }

  /** Repeats a step in the background. Once it fails, nobody wants the work any more. */
  private static void whileLinked(Step step) {
    Thread thread =
        new Thread(
            () -> {
              try {
                while (true) {
                  step.take();
                }
              } catch (IOException | InterruptedException gone) {
                ProcessHandle.current().descendants().forEach(ProcessHandle::destroyForcibly);
                Runtime.getRuntime().halt(0);
              }
            });
    thread.setDaemon(true);
    thread.start();
  }

  private FrameType work() throws IOException {
    Path path = Path.of(task.path());
    boolean raw = task.mode() == VolumeMode.BLOCK;
    OptionalLong rawSize =
        task.importing().map(ImportOptions::rawSizeBytes).orElse(OptionalLong.empty());
    VolumeContent content =
        raw
            ? new DeviceBytes(path, rawSize)
            : new FileTree(path, task.capacityBytes(), /* privileged= */ false, this::notice);
    if (task.importing().isEmpty()) {
      return content.writeTo(new Outgoing()) ? FrameType.DONE : FrameType.DONE_UNSTEADY;
    }
    ArchiveRules rules = new ArchiveRules(task.claim(), this::notice);
    rules.fill(
        content,
        ArchiveRules.checkedStart(new Incoming(), content),
        task.importing().get().restart(),
        task.unfinished(),
        () -> ask(FrameType.BEGIN));
    if (!raw) {
      rules.noteOtherGroup(task.groupId(), path);
    }
    return FrameType.DONE;
  }

  private void notice(String line) {
    try {
      link.send(FrameType.NOTICE, line);
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
  }

  private byte[] ask(FrameType question) {
    try {
      link.send(question);
      return answers.take();
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    } catch (InterruptedException e) {
      Thread.currentThread().interrupt();
      throw ErrorKind.FAILED.error("it was interrupted");
    }
  }

  private final class Outgoing extends OutputStream {
    @Override
    public void write(int value) throws IOException {
      write(new byte[] {(byte) value}, 0, 1);
    }

    @Override
    public void write(byte[] bytes, int offset, int length) throws IOException {
      for (int done = 0; done < length; done += Frames.LONGEST) {
        link.send(FrameType.DATA, bytes, offset + done, Math.min(length - done, Frames.LONGEST));
      }
    }
  }

  /** Asks for each part, so that the other end never sends more than is taken. */
  private final class Incoming extends InputStream {
    private ByteArrayInputStream part = new ByteArrayInputStream(new byte[0]);
    private boolean ended;

    @Override
    public int read() {
      return current().read();
    }

    @Override
    public int read(byte[] bytes, int offset, int length) {
      return length == 0 ? 0 : current().read(bytes, offset, length);
    }

    private ByteArrayInputStream current() {
      if (part.available() == 0 && !ended) {
        part = new ByteArrayInputStream(ask(FrameType.WANT));
        ended = part.available() == 0;
      }
      return part;
    }
  }
}
