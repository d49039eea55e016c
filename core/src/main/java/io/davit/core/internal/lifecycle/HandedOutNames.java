package io.davit.core.internal.lifecycle;

import io.davit.api.Names;
import io.davit.core.VolumeSpec;
import io.davit.core.internal.support.JsonFiles;
import io.davit.core.internal.support.PrivateFiles;
import java.nio.file.Path;
import java.util.Optional;

/**
 * The names under which this home has handed out data that it has not deleted since: one file each,
 * {@code HOME/names/DRIVER/NAME}, which holds the id of the intent that did so.
 */
public final class HandedOutNames {
  private final Path folder;

  public HandedOutNames(Path home, String driver) {
    folder = home.resolve("names").resolve(driver);
  }

  /** Returns whether a name is made from its claim's UID, and so can have had no earlier use. */
  public static boolean isUnique(VolumeSpec spec) {
    return spec.claimUid().filter(uid -> spec.name().equals("pvc-" + uid)).isPresent();
  }

  /** Records a volume whose record is about to go while its data stays. */
  public void keep(VolumeSpec spec) {
    if (!isUnique(spec) && !contains(spec.name())) {
      add(spec.name(), "unknown");
    }
  }

  public boolean contains(String name) {
    return intentOf(name).isPresent();
  }

  public void remove(String name) {
    PrivateFiles.delete(file(name));
  }

  Optional<String> intentOf(String name) {
    return JsonFiles.read(file(name)).map(json -> json.path("intent").asText());
  }

  void add(String name, String intentId) {
    if (!intentOf(name).equals(Optional.of(intentId))) {
      JsonFiles.write(file(name), JsonFiles.create().put("intent", intentId));
    }
  }

  private Path file(String name) {
    return folder.resolve(Names.safe(name, 100));
  }
}
