package io.davit.core.internal.cluster;

import io.davit.api.Names;
import io.davit.core.internal.objects.Json;
import io.davit.core.internal.objects.VolumeObject;
import java.util.Collection;
import java.util.Optional;
import java.util.regex.MatchResult;
import java.util.regex.Pattern;
import java.util.stream.Stream;

/**
 * The label by which a node finds a PersistentVolume from its handle. The API server cannot select
 * by handle, and kubelet gives no name.
 */
public final class HandleLabel {
  private static final Pattern PROVISIONED_NAME =
      Pattern.compile("pvc-\\p{XDigit}{8}(-\\p{XDigit}{4}){3}-\\p{XDigit}{12}");

  private HandleLabel() {}

  /** Returns whether a volume's name cannot be guessed, and its label is absent or out of date. */
  public static boolean isMissingOn(VolumeObject volume) {
    Collection<String> attributes =
        Json.textMap(volume.json().at("/spec/csi/volumeAttributes")).values();
    return namesIn(volume.handle(), attributes).noneMatch(volume.name()::equals)
        && !Meta.label(volume.json(), WellKnownNames.HANDLE)
            .equals(Optional.of(valueFor(volume.handle())));
  }

  public static Patch patchFor(VolumeObject volume) {
    return new Patch().label(WellKnownNames.HANDLE, valueFor(volume.handle()));
  }

  static String selectorFor(String handle) {
    return WellKnownNames.HANDLE + "=" + valueFor(handle);
  }

  /** Returns the names of provisioned volumes that occur in a handle or in attributes. */
  static Stream<String> namesIn(String handle, Collection<String> attributes) {
    return PROVISIONED_NAME.matcher(handle + " " + attributes).results().map(MatchResult::group);
  }

  private static String valueFor(String handle) {
    return Names.digest(handle, 32);
  }
}
