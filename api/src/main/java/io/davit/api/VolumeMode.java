package io.davit.api;

import io.davit.api.internal.Spelling;
import java.util.List;

/** Whether a volume's user sees files or a device. */
public enum VolumeMode {
  FILESYSTEM("Filesystem"),
  BLOCK("Block");

  private final String text;

  VolumeMode(String text) {
    this.text = text;
  }

  /** Reads Kubernetes' spelling. */
  public static VolumeMode parse(String text) {
    return Spelling.choose("volume mode", text, List.of(values()));
  }

  /** Returns Kubernetes' spelling. */
  @Override
  public String toString() {
    return text;
  }
}
