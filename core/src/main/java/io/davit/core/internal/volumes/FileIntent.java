package io.davit.core.internal.volumes;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.node.ObjectNode;
import io.davit.api.ErrorKind;
import io.davit.api.Names;
import io.davit.api.StorageException;
import io.davit.api.Volume;
import io.davit.core.ProvisionedVolume.State;
import io.davit.core.VolumeSpec;
import io.davit.core.internal.calls.Copies;
import io.davit.core.internal.host.HostServices;
import io.davit.core.internal.lifecycle.HomeIntent;
import io.davit.core.internal.support.JsonFiles;
import io.davit.core.internal.support.PrivateFiles;
import io.davit.core.internal.support.SnapshotJson;
import io.davit.core.internal.support.VolumeJson;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.function.Consumer;

/**
 * The intent of a volume that was asked for directly, with no catalog or cluster to keep it. It
 * stays until the volume is deleted, since a repeated request finds the volume by its choices.
 *
 * <p>Once finished it is also the volume's record. That is kept among the choices, which release
 * 0.1.0 preserves when it rewrites the file, and removes when it deletes the volume.
 */
final class FileIntent extends HomeIntent {
  private static final String FINISHED = "davit.io/finished";
  private static final String VOLUME = "davit.io/volume";
  private static final String DELETING = "davit.io/deleting";

  /** An unfinished copy's whole source, which abandoning needs even if its caller names none. */
  private static final String SOURCE_SNAPSHOT = "davit.io/source-snapshot";

  private static final String SOURCE_VOLUME = "davit.io/source-volume";

  /** The size that the last growth asked for, which the back end may have rounded up. */
  private static final String GROWTH_ASKED = "davit.io/growth-asked";

  /**
   * A file version that release 0.1.0 refuses to read. That release has no {@code NameGuard}, so
   * abandoning an unfinished intent there could delete data that existed before.
   */
  private static final int UNFINISHED_VERSION = 2;

  private final HostServices host;
  private final String pluginId;
  private final String name;
  private final Path file;

  FileIntent(HostServices host, String pluginId, String volumeName) {
    super(host.clock());
    this.host = host;
    this.pluginId = pluginId;
    name = volumeName;
    file = root(host).resolve(pluginId).resolve(Names.safe(volumeName, 100));
  }

  /** Returns the plugins that have had an intent, whether or not they are installed now. */
  static List<String> pluginIds(HostServices host) {
    return PrivateFiles.list(root(host)).stream()
        .filter(Files::isDirectory)
        .map(PrivateFiles::name)
        .toList();
  }

  static List<FileIntent> all(HostServices host, String pluginId) {
    return PrivateFiles.list(root(host).resolve(pluginId)).stream()
        .map(file -> new FileIntent(host, pluginId, PrivateFiles.name(file)))
        .toList();
  }

  /** Returns the intent that records this volume, even if the caller knows it by another name. */
  static Optional<FileIntent> recording(HostServices host, String pluginId, Volume volume) {
    return Optional.of(new FileIntent(host, pluginId, volume.name()))
        .filter(intent -> intent.records(volume))
        .or(() -> all(host, pluginId).stream().filter(each -> each.records(volume)).findFirst());
  }

  static StorageException unfinishedDelete(String volumeName, boolean dataIsGone) {
    return ErrorKind.ALREADY_EXISTS.error(
        "a delete of volume %s did not finish, and %s: delete it again first",
        volumeName, dataIsGone ? "its data is gone" : "some of its data may be gone");
  }

  @Override
  public Map<String, String> choices() {
    return read().map(FileIntent::choicesIn).orElse(Map.of());
  }

  @Override
  public void remember(String key, String value) {
    edit(choices -> choices.put(key, value));
  }

  @Override
  public boolean hasNewName() {
    return false;
  }

  @Override
  public Optional<String> reasonToKeep() {
    return isFinished() ? Optional.of("it was finished; delete removes it") : Optional.empty();
  }

  @Override
  public void end() {
    if (!isFinished()) {
      remove();
    }
  }

  /** Returns what the file says, if there is one. A file that cannot be read says that. */
  Optional<DirectVolume> describe() {
    try {
      return read().map(this::describe);
    } catch (StorageException e) {
      return Optional.of(
          new DirectVolume(name, pluginId, State.UNREADABLE, Optional.empty(), Optional.of(e)));
    }
  }

  @Override
  public boolean keepsItsSource() {
    return false;
  }

  @Override
  public boolean isDeleting() {
    return choices().containsKey(DELETING);
  }

  /** Ties a new intent to its source and its places, and refuses others for an old one. */
  void requireSource(VolumeSpec spec) {
    Optional<String> wanted = Copies.sourceOf(spec);
    Map<String, String> choices = choices();
    Optional<String> known = Optional.ofNullable(choices.get(Copies.SOURCE));
    if (choices.isEmpty()) {
      edit(
          fresh -> {
            AskedPlaces.store(spec, fresh);
            wanted.ifPresent(source -> fresh.put(Copies.SOURCE, source));
            spec.sourceSnapshot()
                .ifPresent(
                    source -> fresh.put(SOURCE_SNAPSHOT, SnapshotJson.write(source).toString()));
            spec.sourceVolume()
                .ifPresent(source -> fresh.put(SOURCE_VOLUME, VolumeJson.toText(source)));
          });
    } else if (!known.equals(wanted)) {
      throw ErrorKind.ALREADY_EXISTS.error(
          "volume %s was asked for as %s: choose another name, or %s it first",
          name,
          known.map(source -> "a copy of " + source).orElse("an empty volume"),
          isFinished() ? "delete" : "abandon");
    } else {
      AskedPlaces.require(spec, choices, recorded());
    }
  }

  /** Gives a request the places that this intent began with, and its source if it names another. */
  VolumeSpec withOwnSource(VolumeSpec spec) {
    Map<String, String> choices = choices();
    VolumeSpec.Builder request =
        (choices.isEmpty() ? spec : AskedPlaces.restore(spec, choices)).toBuilder();
    if (!Copies.sourceOf(spec).equals(Optional.ofNullable(choices.get(Copies.SOURCE)))) {
      Optional.ofNullable(choices.get(SOURCE_SNAPSHOT))
          .map(SnapshotJson::fromText)
          .ifPresent(request::fromSnapshot);
      Optional.ofNullable(choices.get(SOURCE_VOLUME))
          .map(this::parse)
          .ifPresent(request::fromVolume);
    }
    return request.build();
  }

  /** Returns the recorded copy, if it meets a repeated request. */
  Volume wholeCopy(VolumeSpec spec) {
    Volume volume = recorded().orElseThrow();
    if (isDeleting()) {
      throw unfinishedDelete(name, false);
    }
    BackEndCreation.requireFit(spec, volume.sizeBytes());
    return volume;
  }

  Optional<Volume> recorded() {
    return describe().flatMap(DirectVolume::recorded);
  }

  /**
   * Moves the record of another volume of this name to a file of its own, and returns that volume.
   * A repeated request makes a second volume if its parameters point to another place.
   */
  Optional<Volume> makeWayFor(Volume volume) {
    if (displacedRecordOf(volume).isDeleting()) {
      throw unfinishedDelete(name, false);
    }
    Optional<Volume> other = recorded().filter(old -> !old.handle().equals(volume.handle()));
    other.ifPresent(old -> displacedRecordOf(old).edit(choices -> choices.putAll(choices())));
    return other;
  }

  /**
   * Records the volume, which is about to be handed out and may hold data from then on.
   *
   * @param before what was recorded before the try, which tells a growth that overtook it
   */
  void finish(Volume volume, Optional<Volume> before) {
    edit(
        choices -> {
          // With no choices left, a delete has come between the try and now.
          if (!choices.isEmpty()) {
            long grownTo =
                recorded()
                    .filter(now -> now.handle().equals(volume.handle()))
                    .filter(now -> !before.equals(Optional.of(now)))
                    .map(Volume::sizeBytes)
                    .orElse(0L);
            choices.remove(SOURCE_SNAPSHOT);
            choices.remove(SOURCE_VOLUME);
            choices.put(FINISHED, "true");
            choices.put(VOLUME, textWithAtLeast(volume, grownTo));
          }
        });
    displacedRecordOf(volume).remove();
  }

  void noteGrowth(long askedBytes, long realBytes) {
    edit(
        choices ->
            recorded()
                .ifPresent(
                    old -> {
                      choices.put(VOLUME, textWithAtLeast(old, realBytes));
                      choices.put(GROWTH_ASKED, Long.toString(askedBytes));
                    }));
  }

  boolean lastGrowthAskedFor(long sizeBytes) {
    return Long.toString(sizeBytes).equals(choices().get(GROWTH_ASKED));
  }

  /** Does nothing on a full disk, which a delete must still be able to relieve. */
  void noteDeleting(boolean deleting) {
    try {
      edit(
          choices -> {
            choices.remove(DELETING);
            if (deleting && choices.containsKey(VOLUME)) {
              choices.put(DELETING, "true");
            }
          });
    } catch (StorageException e) {
      if (e.kind() != ErrorKind.NO_ROOM) {
        throw e;
      }
    }
  }

  void remove() {
    locked(() -> PrivateFiles.delete(file));
  }

  private DirectVolume describe(JsonNode stored) {
    Map<String, String> choices = choicesIn(stored);
    Optional<Volume> volume = Optional.ofNullable(choices.get(VOLUME)).map(this::parse);
    State state;
    if (volume.isPresent() && choices.containsKey(DELETING)) {
      state = State.DELETING;
    } else if (volume.isPresent()) {
      state = displacedRecordOf(volume.get()).file.equals(file) ? State.DISPLACED : State.READY;
    } else {
      state = choices.containsKey(FINISHED) ? State.UNRECORDED : State.UNFINISHED;
    }
    String known = volume.map(Volume::name).orElse(stored.path("name").asText(name));
    return new DirectVolume(known, pluginId, state, volume, Optional.empty());
  }

  private FileIntent displacedRecordOf(Volume volume) {
    return new FileIntent(host, pluginId, volume.name() + " displaced " + volume.handle());
  }

  private Volume parse(String text) {
    try {
      return VolumeJson.fromText(text);
    } catch (StorageException e) {
      throw e.in(file.toString());
    }
  }

  private void edit(Consumer<Map<String, String>> change) {
    locked(
        () -> {
          Map<String, String> old = choices();
          Map<String, String> choices = new HashMap<>(old);
          change.accept(choices);
          if (!choices.equals(old)) {
            write(choices);
          }
        });
  }

  // A delete, a growth, or a try that has overrun its deadline may be writing too.
  private void locked(Runnable work) {
    host.locks().run("the intent " + file, work);
  }

  private void write(Map<String, String> choices) {
    ObjectNode stored = JsonFiles.create();
    if (!choices.containsKey(FINISHED)) {
      stored.put("version", UNFINISHED_VERSION).put("name", name);
    }
    JsonFiles.put(stored, "choices", choices);
    JsonFiles.write(file, stored);
  }

  private Optional<JsonNode> read() {
    return JsonFiles.read(file, UNFINISHED_VERSION);
  }

  private boolean records(Volume volume) {
    return recorded().filter(known -> known.handle().equals(volume.handle())).isPresent();
  }

  private boolean isFinished() {
    return choices().containsKey(FINISHED);
  }

  private static String textWithAtLeast(Volume volume, long sizeBytes) {
    return VolumeJson.toText(
        volume.toBuilder().sizeBytes(Math.max(volume.sizeBytes(), sizeBytes)).build());
  }

  private static Map<String, String> choicesIn(JsonNode stored) {
    return JsonFiles.map(stored.path("choices"));
  }

  private static Path root(HostServices host) {
    return host.home().resolve("intents");
  }
}
