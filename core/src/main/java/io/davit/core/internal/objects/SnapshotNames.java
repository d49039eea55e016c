package io.davit.core.internal.objects;

import io.davit.api.Names;
import io.davit.api.ObjectRef;
import java.time.Instant;
import java.time.ZoneOffset;
import java.time.format.DateTimeFormatter;
import java.util.List;
import java.util.Optional;
import java.util.function.Consumer;
import java.util.regex.Pattern;

/** Names a snapshot after its claim and the time. */
public final class SnapshotNames {
  private static final DateTimeFormatter STAMP =
      DateTimeFormatter.ofPattern("-yyyyMMdd-HHmmss").withZone(ZoneOffset.UTC);
  private static final String STAMP_PATTERN = "-\\d{8}-\\d{6}(-\\d+)?";

  /** Leaves room for the stamp in a name of 253 characters. */
  private static final int LONGEST_STEM = 200;

  private SnapshotNames() {}

  /**
   * Returns the name of an unfinished snapshot that was given none, or else a new name.
   *
   * @param others the snapshots in the claim's namespace
   */
  public static String choose(
      ObjectRef claim, List<SnapshotObject> others, Instant now, Consumer<String> notices) {
    String stem =
        claim.name().length() > LONGEST_STEM
            ? Names.safe(claim.name(), LONGEST_STEM)
            : claim.name();
    Optional<String> unfinished =
        others.stream()
            .filter(each -> !each.isReady() && !each.isBeingDeleted())
            .filter(each -> each.claim().equals(Optional.of(claim)))
            .map(SnapshotObject::name)
            .filter(name -> name.matches(Pattern.quote(stem) + STAMP_PATTERN))
            .findFirst();
    if (unfinished.isPresent()) {
      notices.accept("going on with the unfinished snapshot " + unfinished.get());
      return unfinished.get();
    }
    List<String> taken = others.stream().map(SnapshotObject::name).toList();
    String first = stem + STAMP.format(now);
    String name = first;
    for (int n = 2; taken.contains(name); n++) {
      name = first + "-" + n;
    }
    return name;
  }
}
