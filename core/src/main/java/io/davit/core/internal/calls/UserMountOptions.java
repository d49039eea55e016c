package io.davit.core.internal.calls;

import io.davit.api.ErrorKind;
import java.util.ArrayList;
import java.util.List;
import java.util.Set;

/** The mount options that a class or volume gives. */
public final class UserMountOptions {
  private static final Set<String> NOT_A_MOUNT = Set.of("bind", "rbind", "move", "remount");

  private UserMountOptions() {}

  /** Returns one option per entry. Kubernetes joins entries with commas, so some hold several. */
  public static List<String> split(List<String> entries) {
    List<String> options = new ArrayList<>();
    for (String entry : entries) {
      boolean quoted = false;
      int start = 0;
      for (int i = 0; i <= entry.length(); i++) {
        if (i == entry.length() || (entry.charAt(i) == ',' && !quoted)) {
          options.add(entry.substring(start, i).strip());
          start = i + 1;
        } else if (entry.charAt(i) == '"') {
          quoted = !quoted;
        }
      }
    }
    options.removeIf(String::isEmpty);
    for (String option : options) {
      if (NOT_A_MOUNT.contains(option) || option.startsWith("-")) {
        throw ErrorKind.INVALID.error("\"%s\" cannot be a volume's mount option", option);
      }
    }
    return List.copyOf(options);
  }
}
