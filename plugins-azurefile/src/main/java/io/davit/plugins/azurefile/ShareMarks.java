package io.davit.plugins.azurefile;

import io.davit.api.Names;
import java.util.HashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Optional;
import java.util.TreeMap;
import java.util.stream.Stream;

/**
 * The metadata by which a share says that Davit created it, and which volumes use it. It is kept on
 * the share so that it outlasts any catalog or cluster.
 */
record ShareMarks(Map<String, String> metadata) {
  private static final String CREATOR = "davit_v1_creator";
  private static final String USER = "davit_v1_user_";

  /** The namespace of the claims whose names gave the share its own. */
  private static final String NAMESPACE = "davit_v1_namespace";

  /** The value of a user's mark that has left, where Azure would not remove the mark. */
  private static final String LEFT = "left";

  /**
   * Marks a share whose list of users is incomplete, so that nobody can tell when the last has
   * left. Either there were more users than fit, or another installation has joined, whose updates
   * may overwrite ours.
   */
  private static final String UNCOUNTED = "davit_v1_uncounted";

  /** The {@link CopyMark} of a share that a restore or a clone made. */
  private static final String COPY = "davit_v1_copy";

  /**
   * The user for whom a copy is being made, or {@link #LEFT} once it is whole. Until then the share
   * has no user, so that no release of Davit takes it for that volume.
   */
  private static final String AWAITED = "davit_v1_awaited";

  /** Azure allows 8 KiB of metadata, and this many users' marks take 6 KiB. */
  static final int MOST_USERS = 150;

  ShareMarks {
    metadata = folded(metadata);
  }

  /** Azure ignores the case of these names, and HTTP clients change it. */
  static Map<String, String> folded(Map<String, String> metadata) {
    Map<String, String> folded = new TreeMap<>();
    metadata.forEach(
        (name, value) -> {
          String lower = name.toLowerCase(Locale.ROOT);
          folded.put(lower.startsWith("davit_") ? lower : name, value);
        });
    return folded;
  }

  /** Returns the id under which an installation's volume is marked. */
  static String userId(String installation, String volumeName) {
    return Names.digest(installation + "/" + volumeName, 16);
  }

  static ShareMarks createdBy(String installation) {
    return new ShareMarks(Map.of(CREATOR, installation));
  }

  boolean isDavits() {
    return metadata.containsKey(CREATOR);
  }

  boolean hasUser(String user) {
    return !metadata.getOrDefault(USER + user, LEFT).equals(LEFT);
  }

  /** Returns whether the share is this volume's, or is being made into it. */
  boolean isHeldBy(String user) {
    return hasUser(user) || awaits(user);
  }

  boolean awaits(String user) {
    return user.equals(metadata.get(AWAITED));
  }

  boolean isUnfinished() {
    return !metadata.getOrDefault(AWAITED, LEFT).equals(LEFT);
  }

  Optional<String> awaitedUserOf(String installation) {
    return Optional.ofNullable(metadata.get(AWAITED))
        .filter(user -> isUnfinished() && installation.equals(metadata.get(CREATOR)));
  }

  Optional<CopyMark> copy() {
    return Optional.ofNullable(metadata.get(COPY)).flatMap(CopyMark::parse);
  }

  ShareMarks awaiting(String user, CopyMark copy) {
    return with(AWAITED, user).with(COPY, copy.toString());
  }

  ShareMarks finished(String user, String installation) {
    return with(AWAITED, LEFT).withUser(user, installation);
  }

  Optional<String> namespace() {
    return Optional.ofNullable(metadata.get(NAMESPACE));
  }

  ShareMarks forNamespace(String namespace) {
    return with(NAMESPACE, namespace);
  }

  /**
   * Returns false if the marks show that this is not the volume's share, as when a common share was
   * lost and another claim has made it anew.
   */
  boolean mayServe(Optional<String> user) {
    return !isUnfinished()
        && (!isDavits() || metadata.containsKey(UNCOUNTED) || user.map(this::hasUser).orElse(true));
  }

  boolean isOnlyUser(String user) {
    return isDavits() && !metadata.containsKey(UNCOUNTED) && users().toList().equals(List.of(user));
  }

  List<String> usersOf(String installation) {
    return users().filter(user -> installation.equals(metadata.get(USER + user))).toList();
  }

  ShareMarks withUser(String user, String installation) {
    Map<String, String> changed = new HashMap<>(metadata);
    boolean fits = metadata.containsKey(USER + user) || everyUser().count() < MOST_USERS;
    if (fits) {
      changed.put(USER + user, installation);
    }
    if (!fits || !installation.equals(metadata.get(CREATOR))) {
      changed.put(UNCOUNTED, "true");
    }
    return new ShareMarks(changed);
  }

  ShareMarks withoutUser(String user) {
    Map<String, String> changed = new HashMap<>(metadata);
    changed.remove(USER + user);
    return new ShareMarks(changed);
  }

  ShareMarks withUserLeft(String user) {
    return with(USER + user, LEFT);
  }

  private ShareMarks with(String name, String value) {
    Map<String, String> changed = new HashMap<>(metadata);
    changed.put(name, value);
    return new ShareMarks(changed);
  }

  private Stream<String> users() {
    return everyUser().filter(this::hasUser);
  }

  private Stream<String> everyUser() {
    return metadata.keySet().stream()
        .filter(name -> name.startsWith(USER))
        .map(name -> name.substring(USER.length()));
  }
}
