package io.davit.core.internal.archive;

import java.io.IOException;
import java.io.InputStream;
import java.io.OutputStream;

/** What a mounted volume holds. Nothing here closes a stream that it is given. */
public interface VolumeContent {
  /** Writes all of it, and returns false if it was seen to change meanwhile. */
  boolean writeTo(OutputStream out) throws IOException;

  /** Refuses a stream of the wrong kind, by its first bytes. */
  void requireKind(StreamStart start);

  boolean isEmpty() throws IOException;

  void erase() throws IOException;

  /** Fills an empty volume, and returns once the data is on its storage. */
  void readFrom(InputStream in) throws IOException;
}
