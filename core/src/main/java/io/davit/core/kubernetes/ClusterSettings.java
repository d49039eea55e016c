package io.davit.core.kubernetes;

import io.davit.api.ObjectRef;
import io.davit.core.internal.clustermoves.MoverSettings;
import java.util.Optional;

/**
 * What the {@code with} methods of a {@link KubernetesCluster} have set.
 *
 * @param namespace Davit's own; empty if it was not given
 */
record ClusterSettings(
    String namespace, Optional<String> image, Optional<String> relayImage, boolean syncPaused) {
  static final ClusterSettings NONE =
      new ClusterSettings("", Optional.empty(), Optional.empty(), false);

  ClusterSettings withNamespace(String name) {
    return new ClusterSettings(
        ObjectRef.of(name, "any").namespace(), image, relayImage, syncPaused);
  }

  ClusterSettings withImage(String name) {
    return new ClusterSettings(namespace, MoverSettings.checkedImage(name), relayImage, syncPaused);
  }

  ClusterSettings withRelayImage(String name) {
    return new ClusterSettings(namespace, image, MoverSettings.checkedImage(name), syncPaused);
  }

  ClusterSettings withSyncPaused(boolean paused) {
    return new ClusterSettings(namespace, image, relayImage, paused);
  }

  MoverSettings forWriting() {
    String own = namespace.isEmpty() ? MoverSettings.DEFAULT_NAMESPACE : namespace;
    return new MoverSettings(own, image, relayImage, syncPaused);
  }
}
