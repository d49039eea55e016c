package io.davit.api;

import java.util.List;
import java.util.Objects;
import org.jspecify.annotations.Nullable;

/** The paths that a device should have, each named for people, as by its server's address. */
public final class DevicePaths {
  private final List<String> working;
  private final List<String> lost;

  private DevicePaths(List<String> working, List<String> lost) {
    this.working = List.copyOf(working);
    this.lost = List.copyOf(lost);
  }

  /** Returns a device's paths, of which there must be at least one. */
  public static DevicePaths of(List<String> working, List<String> lost) {
    if (working.isEmpty() && lost.isEmpty()) {
      throw ErrorKind.INVALID.error("a device needs at least one path, working or lost");
    }
    return new DevicePaths(working, lost);
  }

  /** Returns the paths that carry data now. */
  public List<String> working() {
    return working;
  }

  /** Returns the paths that should carry data, and do not. */
  public List<String> lost() {
    return lost;
  }

  /** Returns how many paths the device should have. */
  public int count() {
    return working.size() + lost.size();
  }

  @Override
  public boolean equals(@Nullable Object other) {
    return other instanceof DevicePaths that
        && working.equals(that.working)
        && lost.equals(that.lost);
  }

  @Override
  public int hashCode() {
    return Objects.hash(working, lost);
  }

  /** Returns words such as "1 of 2 paths lost (10.0.0.2:3260)". */
  @Override
  public String toString() {
    String all = count() == 1 ? "1 path" : count() + " paths";
    return lost.isEmpty()
        ? all
        : "%d of %s lost (%s)".formatted(lost.size(), all, String.join(", ", lost));
  }
}
