package io.davit.api;

import java.util.Collections;
import java.util.Map;
import java.util.TreeMap;
import java.util.regex.Pattern;
import java.util.stream.Collectors;
import org.jspecify.annotations.Nullable;

/**
 * A place, such as a zone or a rack: all the nodes that have each of some labels. CSI calls those
 * labels <i>segments</i>.
 */
public final class Topology {
  private static final String WORD = "[A-Za-z0-9]([-_.A-Za-z0-9]{0,61}[A-Za-z0-9])?";
  private static final Pattern KEY =
      Pattern.compile("([a-z0-9]([-.a-z0-9]{0,251}[a-z0-9])?/)?" + WORD);
  private static final Pattern VALUE = Pattern.compile("(" + WORD + ")?");

  private final Map<String, String> segments;

  private Topology(Map<String, String> segments) {
    this.segments = Collections.unmodifiableMap(new TreeMap<>(segments));
  }

  /** Returns a place with one segment, under the rules of {@link #of(Map)}. */
  public static Topology of(String key, String value) {
    return of(Map.of(key, value));
  }

  /** Fails with {@link ErrorKind#INVALID} unless there is a segment, and each is a valid label. */
  public static Topology of(Map<String, String> segments) {
    if (segments.isEmpty()) {
      throw ErrorKind.INVALID.error("a topology needs at least one segment");
    }
    segments.forEach(
        (key, value) -> {
          if (!KEY.matcher(key).matches() || !VALUE.matcher(value).matches()) {
            throw ErrorKind.INVALID.error(
                "\"%s=%s\" is not a label, such as topology.kubernetes.io/zone=east-1", key, value);
          }
        });
    return new Topology(segments);
  }

  /** Returns the segments, sorted by key. */
  public Map<String, String> segments() {
    return segments;
  }

  /** Returns whether a node, or a smaller place, with these labels lies in this place. */
  public boolean includes(Map<String, String> labels) {
    return labels.entrySet().containsAll(segments.entrySet());
  }

  @Override
  public boolean equals(@Nullable Object other) {
    return other instanceof Topology topology && segments.equals(topology.segments);
  }

  @Override
  public int hashCode() {
    return segments.hashCode();
  }

  /** Returns {@code KEY=VALUE}, with commas between segments. */
  @Override
  public String toString() {
    return segments.entrySet().stream()
        .map(segment -> segment.getKey() + "=" + segment.getValue())
        .collect(Collectors.joining(","));
  }
}
