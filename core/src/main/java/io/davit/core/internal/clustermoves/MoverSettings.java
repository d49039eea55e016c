package io.davit.core.internal.clustermoves;

import io.davit.api.ErrorKind;
import java.util.Optional;

/**
 * What holds for every move of one run.
 *
 * @param namespace Davit's own
 * @param syncPaused whether tools that sync volumes from Git are known to be paused
 */
public record MoverSettings(
    String namespace, Optional<String> image, Optional<String> relayImage, boolean syncPaused) {
  public static final String DEFAULT_NAMESPACE = "davit-system";

  public static Optional<String> checkedImage(String name) {
    if (!name.matches("\\S+")) {
      throw ErrorKind.INVALID.error("\"%s\" is not the name of an image", name);
    }
    return Optional.of(name);
  }
}
