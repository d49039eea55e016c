package io.davit.core.internal.archive;

import io.davit.core.internal.archive.Frames.Frame;
import io.davit.core.internal.archive.Frames.FrameType;
import java.io.IOException;
import java.io.InputStream;
import java.io.OutputStream;

/** A volume that a {@link VolumeEnd} serves. It is good for one call. */
public final class RemoteVolume {
  private final Frames link;
  private final ArchiveRules rules;

  /** Takes that program's output and input. */
  public RemoteVolume(InputStream from, OutputStream to, ArchiveRules rules) {
    link = new Frames(from, to);
    this.rules = rules;
  }

  /** As {@link VolumeContent#writeTo}. */
  public boolean writeTo(OutputStream out) throws IOException {
    Frame frame = next();
    while (frame.type == FrameType.DATA) {
      out.write(frame.bytes);
      frame = next();
    }
    out.flush();
    if (frame.type != FrameType.DONE && frame.type != FrameType.DONE_UNSTEADY) {
      throw misplaced(frame);
    }
    return frame.type == FrameType.DONE;
  }

  /** As {@link ArchiveRules#fill}. */
  public void readFrom(InputStream in, Runnable beforeWriting) throws IOException {
    byte[] part = new byte[Frames.LONGEST];
    boolean begun = false;
    try {
      for (Frame frame = next(); frame.type != FrameType.DONE; frame = next()) {
        if (frame.type == FrameType.WANT) {
          link.send(FrameType.DATA, part, 0, in.readNBytes(part, 0, part.length));
        } else if (frame.type == FrameType.BEGIN) {
          beforeWriting.run();
          begun = true;
          link.send(FrameType.DATA);
        } else {
          throw misplaced(frame);
        }
      }
    } catch (IOException e) {
      if (begun) {
        rules.noteUnfinished();
      }
      throw e;
    }
  }

  private Frame next() throws IOException {
    while (true) {
      Frame frame = link.next();
      if (frame.type == FrameType.FAILED) {
        throw frame.error();
      } else if (frame.type == FrameType.NOTICE) {
        rules.notices().accept(frame.text());
      } else if (frame.type != FrameType.BEAT) {
        return frame;
      }
    }
  }

  private static IOException misplaced(Frame frame) {
    return new IOException("the link has sent " + frame.type + " out of turn");
  }
}
