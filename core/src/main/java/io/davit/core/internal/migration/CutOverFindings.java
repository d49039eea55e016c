package io.davit.core.internal.migration;

import io.davit.core.kubernetes.CutOver;
import java.util.List;
import java.util.Map;
import java.util.Optional;

/** A {@link CutOver} and its parts as values. */
public record CutOverFindings(
    String removedIn,
    Map<String, List<String>> nodesLackingDriver,
    List<InlineVolume> inlineVolumes,
    List<ClassChange> classes,
    List<InTreeMount> mounts,
    List<String> warnings,
    List<String> blockers)
    implements CutOver {

  public record Inline(
      String workload,
      String volume,
      boolean holdsDatabase,
      String volumeName,
      String claimName,
      List<String> replacement,
      Optional<String> problem,
      boolean isSelected)
      implements InlineVolume {}

  public record OldClass(
      String name, boolean isDefault, String replacement, List<String> notes, boolean isSelected)
      implements ClassChange {}

  public record Mount(String pod, String node, String volume) implements InTreeMount {}
}
