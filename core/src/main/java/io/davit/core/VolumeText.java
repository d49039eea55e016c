package io.davit.core;

import io.davit.api.ErrorKind;
import io.davit.api.Volume;
import io.davit.core.internal.support.VolumeJson;

/**
 * Stores a {@link Volume} as one line of JSON, for a host's own database or another machine. The
 * text names Secrets but never holds their values. Every later release reads it.
 *
 * <p>Whoever can change the text chooses what is mounted or deleted, so never take it from a
 * tenant.
 */
public final class VolumeText {
  private VolumeText() {}

  /** Returns the text that {@link #read} takes. */
  public static String write(Volume volume) {
    return VolumeJson.toText(volume);
  }

  /**
   * Returns a volume equal to the one that was written. Other text is {@link ErrorKind#INVALID},
   * and a newer release's format is {@link ErrorKind#UNSUPPORTED}.
   */
  public static Volume read(String text) {
    return VolumeJson.fromText(text);
  }
}
