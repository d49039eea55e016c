package io.davit.lab.careless;

import java.io.File;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;

/** Reads mounts and loop devices from the kernel, with none of Davit's code. */
final class Kernel {
  record Mount(Path path, String source, List<String> flags) {}

  private Kernel() {}

  static List<Mount> mountsBelow(Path folder) {
    List<Mount> mounts = new ArrayList<>();
    try {
      for (String line : Files.readAllLines(Path.of("/proc/self/mountinfo"))) {
        String[] fields = line.split(" ");
        if (Path.of(fields[4]).startsWith(folder)) {
          String source = fields[List.of(fields).indexOf("-") + 2];
          mounts.add(new Mount(Path.of(fields[4]), source, List.of(fields[5].split(","))));
        }
      }
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
    return mounts;
  }

  /** Returns the loop devices on files below a folder, and those stacked on them, with the file. */
  static Map<String, String> loopsBelow(Path folder) {
    Map<String, String> all = new LinkedHashMap<>();
    for (String name : namesIn(Path.of("/sys/block"))) {
      try {
        all.put(
            "/dev/" + name,
            Files.readString(Path.of("/sys/block", name, "loop/backing_file")).strip());
      } catch (IOException notAttached) {
        // It is free, or no loop device.
      }
    }
    Map<String, String> below = new LinkedHashMap<>(all);
    below.values().removeIf(file -> !all.getOrDefault(file, file).startsWith(folder + "/"));
    return below;
  }

  static List<String> namesIn(Path folder) {
    File directory = folder.toFile();
    return directory.isDirectory() ? List.of(directory.list()) : List.of();
  }
}
