package io.davit.plugins.azurefile.copy;

import java.io.ByteArrayInputStream;
import java.io.ByteArrayOutputStream;
import java.io.DataInputStream;
import java.io.DataOutputStream;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.util.ArrayList;
import java.util.Base64;
import java.util.List;
import java.util.stream.Collectors;
import java.util.zip.DeflaterOutputStream;
import java.util.zip.InflaterInputStream;

/**
 * How far a copy has come: the way from the root to where the walk stands, and the few jobs behind
 * it that are still open. All else behind it is whole, so its size does not grow with the tree's.
 */
final class Cursor {
  private static final int MOST_JOBS = 128;
  private static final int MOST_PATH_CHARACTERS = 16_000;

  /** Empty once the walk has ended. */
  final List<Level> levels = new ArrayList<>();

  final List<Job> jobs = new ArrayList<>();

  /** The size of all the files that the walk has passed. */
  long foundBytes;

  private Cursor() {}

  static Cursor atStart() {
    Cursor cursor = new Cursor();
    cursor.levels.add(new Level("", "", 0));
    return cursor;
  }

  String directory() {
    return levels.stream().skip(1).map(level -> level.name).collect(Collectors.joining("/"));
  }

  boolean canWalk() {
    return !levels.isEmpty()
        && jobs.size() < MOST_JOBS
        && jobs.stream().mapToInt(job -> job.path().length()).sum() < MOST_PATH_CHARACTERS;
  }

  boolean isAtEnd() {
    return levels.isEmpty() && jobs.isEmpty();
  }

  long doneBytes() {
    return foundBytes - jobs.stream().mapToLong(job -> job.bytes() - job.doneBytes()).sum();
  }

  String encode() {
    ByteArrayOutputStream bytes = new ByteArrayOutputStream();
    try (DataOutputStream out = new DataOutputStream(new DeflaterOutputStream(bytes))) {
      out.writeLong(foundBytes);
      out.writeInt(levels.size());
      for (Level level : levels) {
        out.writeUTF(level.name);
        out.writeUTF(level.marker);
        out.writeInt(level.passed);
      }
      out.writeInt(jobs.size());
      for (Job job : jobs) {
        out.writeUTF(job.stage().name());
        out.writeUTF(job.path());
        out.writeLong(job.bytes());
        out.writeLong(job.doneBytes());
        out.writeInt(job.failures());
      }
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
    return Base64.getEncoder().encodeToString(bytes.toByteArray());
  }

  /** A cursor that is damaged only costs time: the copy starts again. */
  static Cursor decode(String text) {
    try (DataInputStream in =
        new DataInputStream(
            new InflaterInputStream(new ByteArrayInputStream(Base64.getDecoder().decode(text))))) {
      Cursor cursor = new Cursor();
      cursor.foundBytes = in.readLong();
      for (int left = in.readInt(); left > 0; left--) {
        cursor.levels.add(new Level(in.readUTF(), in.readUTF(), in.readInt()));
      }
      for (int left = in.readInt(); left > 0; left--) {
        Job.Stage stage = Job.Stage.valueOf(in.readUTF());
        cursor.jobs.add(new Job(stage, in.readUTF(), in.readLong(), in.readLong(), in.readInt()));
      }
      // Reading to the end checks the checksum.
      return in.read() < 0 ? cursor : atStart();
    } catch (IOException | IllegalArgumentException e) {
      return atStart();
    }
  }
}
