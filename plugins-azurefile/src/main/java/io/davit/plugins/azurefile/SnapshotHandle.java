package io.davit.plugins.azurefile;

import io.davit.api.ErrorKind;
import io.davit.api.Snapshot;
import io.davit.plugins.azurefile.model.SnapshotTime;
import java.util.Optional;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/** {@code v1:ACCOUNT:SHARE@TIME}, which has at most 120 bytes. */
record SnapshotHandle(String account, String share, SnapshotTime time) {
  private static final Pattern FORM =
      Pattern.compile("v1:([a-z0-9]{3,24}):(?=.{3,63}@)([a-z0-9]+(?:-[a-z0-9]+)*)@(.{28})");

  static Optional<SnapshotHandle> parse(String text) {
    Matcher parts = FORM.matcher(text);
    return parts.matches()
        ? SnapshotTime.parse(parts.group(3))
            .map(time -> new SnapshotHandle(parts.group(1), parts.group(2), time))
        : Optional.empty();
  }

  /** Refuses a handle that names no snapshot, or one of another share than its source's. */
  static SnapshotHandle of(Snapshot snapshot) {
    SnapshotHandle handle =
        parse(snapshot.handle())
            .orElseThrow(
                () ->
                    ErrorKind.INVALID.error(
                        "%s is not the handle of a share's snapshot, which is like v1:ACCOUNT:SHARE@2026-01-30T11:06:35.0000000Z",
                        snapshot.handle()));
    ShareVolume source = new ShareVolume(snapshot.source());
    if (!handle.account.equals(source.account()) || !handle.share.equals(source.share())) {
      throw ErrorKind.INVALID.error(
          "snapshot %s is not of share %s in account %s, which its source names, and is left alone",
          handle, source.share(), source.account());
    }
    return handle;
  }

  @Override
  public String toString() {
    return "v1:" + account + ":" + share + "@" + time;
  }
}
