package io.davit.plugins.azurefile;

import static java.nio.charset.StandardCharsets.UTF_8;

import io.davit.api.Volume;
import io.davit.plugins.azurefile.model.ShareSnapshot;
import java.net.URLDecoder;
import java.net.URLEncoder;
import java.util.HashMap;
import java.util.Map;
import java.util.Optional;

/**
 * The metadata of a snapshot that Davit took. It replaces the share's, which a snapshot would
 * inherit, and no share has these names, so nobody else's snapshot passes for Davit's.
 */
record SnapshotMarks(Map<String, String> metadata) {
  private static final String NAME = "davit_v1_snapshot";
  private static final String TAKER = "davit_v1_taker";
  private static final String USER = "davit_v1_of_user";
  private static final String FOLDER = "davit_v1_of_folder";
  private static final String BYTES = "davit_v1_of_bytes";

  /** No snapshot that a user asks for has a colon in its name. */
  private static final String FOR_CLONE = "clone:";

  static SnapshotMarks of(ShareSnapshot snapshot) {
    return new SnapshotMarks(ShareMarks.folded(snapshot.metadata()));
  }

  static SnapshotMarks of(String name, String installation, Volume source) {
    ShareVolume volume = new ShareVolume(source);
    Map<String, String> metadata = new HashMap<>(Map.of(NAME, name, TAKER, installation));
    metadata.put(BYTES, Long.toString(source.sizeBytes()));
    volume.user().ifPresent(user -> metadata.put(USER, user));
    if (!volume.folder().isEmpty()) {
      metadata.put(FOLDER, URLEncoder.encode(volume.folder(), UTF_8));
    }
    return new SnapshotMarks(metadata);
  }

  /** Returns the name of the temporary snapshot from which a clone is copied. */
  static String nameForClone(ShareKeeper.ShareRequest clone) {
    return FOR_CLONE + clone.share() + ":" + clone.user();
  }

  /** Returns the name under which Davit took it, if Davit did. */
  Optional<String> name() {
    return Optional.ofNullable(metadata.get(NAME));
  }

  boolean isTemporary() {
    return name().filter(name -> name.startsWith(FOR_CLONE)).isPresent();
  }

  boolean isTakenBy(String installation) {
    return installation.equals(metadata.get(TAKER));
  }

  Optional<String> user() {
    return Optional.ofNullable(metadata.get(USER));
  }

  String folder() {
    return URLDecoder.decode(metadata.getOrDefault(FOLDER, ""), UTF_8);
  }

  Optional<Long> sizeBytes() {
    return Optional.ofNullable(metadata.get(BYTES))
        .filter(text -> text.matches("\\d{1,18}"))
        .map(Long::valueOf);
  }
}
