package io.davit.core.internal.nodecalls;

import java.util.Locale;
import java.util.Optional;
import java.util.stream.Stream;

/**
 * What an agent can be asked to do. The names travel between releases, so they never change. An
 * older agent refuses a name that it does not know, but ignores an argument, so an argument that
 * must be heeded needs a new name.
 */
enum CallKind {
  PROVISION(true),
  ABANDON(true),
  EXPAND(true),
  DELETE(true),
  TAKE_SNAPSHOT(true),
  ABANDON_SNAPSHOT(true),
  DELETE_SNAPSHOT(true),
  RELEASE_SOURCE(true),
  LIST(false),
  EXISTS(false),
  ROOM(false),
  LIST_SNAPSHOTS(false),
  FIND_SNAPSHOT(false),
  SNAPSHOT_EXISTS(false),
  MOUNTS(false);

  final boolean changes;

  CallKind(boolean changes) {
    this.changes = changes;
  }

  static Optional<CallKind> parse(String word) {
    return Stream.of(values()).filter(kind -> kind.toString().equals(word)).findAny();
  }

  @Override
  public String toString() {
    return name().toLowerCase(Locale.ROOT).replace('_', '-');
  }
}
