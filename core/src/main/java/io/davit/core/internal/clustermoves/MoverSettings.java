package io.davit.core.internal.clustermoves;

import java.util.Optional;

/**
 * What holds for every move of one run.
 *
 * @param namespace Davit's own
 * @param syncPaused whether tools that sync volumes from Git are known to be paused
 */
public record MoverSettings(
    String namespace, Optional<String> image, Optional<String> relayImage, boolean syncPaused) {}
