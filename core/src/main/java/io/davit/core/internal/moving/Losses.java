package io.davit.core.internal.moving;

import static java.util.stream.Collectors.joining;

import io.davit.api.AccessMode;
import io.davit.api.FileFeature;
import io.davit.core.moves.MoveRequest;
import java.util.ArrayList;
import java.util.Collection;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import java.util.TreeSet;

/**
 * What a move is known beforehand to lose. The copy itself finds the rest.
 *
 * @param sourceLacks what the old volume cannot keep, and so cannot lose; none for a raw volume
 * @param targetLacks the same for the new volume
 * @param accessModes those of the claim that the new volume lacks
 */
public record Losses(
    Set<FileFeature> sourceLacks, Set<FileFeature> targetLacks, Set<AccessMode> accessModes) {

  public static final Losses NONE = new Losses(Set.of(), Set.of(), Set.of());

  public Set<FileFeature> features() {
    Set<FileFeature> lost = new TreeSet<>(targetLacks);
    lost.removeAll(sourceLacks);
    return lost;
  }

  /** Returns what the copy may go without. */
  public Set<FileFeature> allowedBy(MoveRequest request) {
    Set<FileFeature> allowed = new TreeSet<>(sourceLacks);
    allowed.retainAll(targetLacks);
    allowed.addAll(request.allowedLosses());
    return allowed;
  }

  /** Returns why the move is blocked, if the request does not allow all of these. */
  public Optional<String> refusal(MoveRequest request, String className) {
    List<Object> lost = new ArrayList<>(features());
    List<Object> words = new ArrayList<>(features());
    lost.removeAll(request.allowedLosses());
    if (!accessModes.isEmpty()) {
      words.add("access-modes");
      if (!request.allowsFewerAccessModes()) {
        lost.addAll(new TreeSet<>(accessModes));
      }
    }
    return lost.isEmpty()
        ? Optional.empty()
        : Optional.of(
            "class %s cannot keep %s; to go on without, give --allow-loss %s"
                .formatted(className, join(lost, ", "), join(words, ",")));
  }

  private static String join(Collection<?> items, String separator) {
    return items.stream().map(Object::toString).collect(joining(separator));
  }
}
