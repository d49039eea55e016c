package io.davit.core.internal.lifecycle;

import io.davit.core.Davit;
import io.davit.core.PluginStatus;
import io.davit.core.VolumeSpec;
import java.util.Optional;

/**
 * A volume object that Davit did not make. An administrator may write one to rescue a stuck claim,
 * and point it at what the claim's intent has made. Its handle need not be the one that the plugin
 * would give, so this goes by likelihood.
 *
 * @param driver empty for an in-tree source, which any plugin may stand in for
 * @param forTheClaim whether the intent's claim has it, or is about to
 */
public record HandWrittenVolume(
    String name, Optional<String> driver, String handle, boolean forTheClaim) {
  /** Returns why what a request has made must be kept for this object, if it must. */
  public Optional<String> reasonToKeep(VolumeSpec request, Davit runtime) {
    Optional<String> maker = runtime.findPlugin(request.provisioner()).map(PluginStatus::id);
    boolean samePlugin =
        driver.isEmpty() || driver.flatMap(runtime::findPlugin).map(PluginStatus::id).equals(maker);
    boolean namesIt =
        name.equals(request.name())
            || (HandedOutNames.isUnique(request)
                ? handle.contains(request.name())
                : samePlugin && NameMatch.endsWith(handle, request.name()));
    return namesIt || (forTheClaim && samePlugin)
        ? Optional.of("the hand-written volume " + name + " may point at it")
        : Optional.empty();
  }
}
