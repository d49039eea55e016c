package io.davit.plugins.glusterfs;

import io.davit.api.ErrorKind;
import java.util.List;

/** How a volume's data is protected: Heketi's {@code durability}. Unused counts are 0. */
record Durability(String type, int copies, int data, int redundancy) {
  static final String FORMS = "replicate, replicate:N, disperse:DATA:REDUNDANCY, none";

  private static final Durability NONE = new Durability("none", 0, 0, 0);
  private static final List<String> DISPERSIONS = List.of("2:1", "4:2", "8:3", "8:4");

  static Durability parse(String text) {
    String[] parts = text.strip().split(":", 2);
    String shape = parts.length > 1 ? parts[1] : null;
    if (parts[0].equals("none") && shape == null) {
      return NONE;
    }
    if (parts[0].equals("replicate")) {
      if (shape != null && !shape.matches("[123]")) {
        throw ErrorKind.INVALID.error("\"%s\": the number of copies is 1, 2 or 3", text);
      }
      int copies = shape == null ? 3 : Integer.parseInt(shape);
      // Heketi would ask for "replica 1", which Gluster refuses.
      return copies == 1 ? NONE : new Durability("replicate", copies, 0, 0);
    }
    if (parts[0].equals("disperse")) {
      if (shape == null || !DISPERSIONS.contains(shape)) {
        throw ErrorKind.INVALID.error(
            "\"%s\": DATA:REDUNDANCY is one of %s", text, String.join(", ", DISPERSIONS));
      }
      String[] counts = shape.split(":");
      return new Durability(
          "disperse", 0, Integer.parseInt(counts[0]), Integer.parseInt(counts[1]));
    }
    throw ErrorKind.INVALID.error("\"%s\" is none of %s", text, FORMS);
  }

  int bricksInASet() {
    return Math.max(1, copies + data + redundancy);
  }

  /** Returns it as a class would write it. */
  String label() {
    return copies > 0
        ? type + ":" + copies
        : data > 0 ? type + ":" + data + ":" + redundancy : type;
  }

  /** Returns the least that Heketi can create or add, since no brick may be under 1 GiB. */
  int minimumGib() {
    return Math.max(1, data);
  }
}
