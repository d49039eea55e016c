package io.davit.core.internal.clustermoves;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.node.ObjectNode;
import io.davit.api.ErrorKind;
import io.davit.api.StorageException;
import io.davit.api.VolumeMode;
import io.davit.core.internal.cluster.ApiResource;
import io.davit.core.internal.cluster.Meta;
import io.davit.core.internal.cluster.WellKnownNames;
import io.davit.core.internal.objects.Json;
import java.util.List;
import java.util.Optional;

/**
 * The image that copies.
 *
 * @param pullPolicy empty for Kubernetes' default
 * @param pullSecrets those with which the controller pulls it, in its own namespace
 * @param hasRsync known only for the controller's
 */
record CopyImage(
    String name,
    Optional<String> pullPolicy,
    List<String> pullSecrets,
    Optional<Boolean> hasRsync) {
  /** Where Davit's own image has its jars. */
  static final String CLASS_PATH = "/opt/davit/lib/*";

  /** Returns the image that was asked for, or else the controller's if that can be found. */
  static Optional<CopyImage> find(MoveApi api, MoverSettings settings) {
    return find(api, settings.namespace(), settings.image());
  }

  /** Says that {@link #find} has found none. */
  static String unseen(MoverSettings settings) {
    return "Davit's controller, whose image would copy, is not to be seen in the namespace %s: give --image, or --davit-namespace"
        .formatted(settings.namespace());
  }

  /** Returns the image for the relays between nodes, which must be Davit's. */
  CopyImage relay(MoveApi api, MoverSettings settings) {
    return find(api, settings.namespace(), settings.relayImage()).orElse(this);
  }

  private static Optional<CopyImage> find(MoveApi api, String namespace, Optional<String> asked) {
    Optional<CopyImage> controllers;
    try {
      controllers = ofController(api, namespace);
    } catch (StorageException e) {
      if (e.kind() != ErrorKind.DENIED) {
        throw e;
      }
      controllers = Optional.empty();
    }
    return controllers
        .filter(image -> asked.orElse(image.name).equals(image.name))
        .or(
            () ->
                asked.map(
                    name -> new CopyImage(name, Optional.empty(), List.of(), Optional.empty())));
  }

  private static Optional<CopyImage> ofController(MoveApi api, String namespace) {
    for (ObjectNode deployment :
        api.list(ApiResource.DEPLOYMENT, namespace, "app.kubernetes.io/name=davit", "")) {
      JsonNode pod = deployment.at("/spec/template/spec");
      for (JsonNode container : pod.path("containers")) {
        if (container.path("name").asText().equals("controller")) {
          return Optional.of(
              new CopyImage(
                  container.path("image").asText(),
                  Json.text(container.path("imagePullPolicy")),
                  pod.path("imagePullSecrets").findValuesAsText("name"),
                  api.find(ApiResource.LEASE, namespace, WellKnownNames.LEASE)
                      .map(lease -> Meta.annotation(lease, WellKnownNames.HAS_RSYNC))
                      .filter(value -> !value.isEmpty())
                      .map(Boolean::valueOf)));
        }
      }
    }
    return Optional.empty();
  }

  /** Says how a volume would be copied. */
  String method(VolumeMode mode, boolean allowsLivePasses) {
    String stopped = "in one pass with the application stopped";
    String rsync =
        allowsLivePasses
            ? "rsync, in passes while the application runs and a last one with it stopped"
            : "rsync, " + stopped + " (ReadWriteOncePod allows no second mount)";
    String tar = "GNU tar, " + stopped;
    String how;
    if (mode == VolumeMode.BLOCK) {
      how = "by block, " + stopped;
    } else if (hasRsync.isEmpty()) {
      how = "if the image has it, " + rsync + "; otherwise " + tar;
    } else {
      how = hasRsync.get() ? rsync : tar + ", since the image has no rsync";
    }
    return how + "; a Job runs it on " + name;
  }

  String pullAdvice(String namespace) {
    return pullSecrets.isEmpty()
        ? "give an --image that pods of the namespace %s can pull".formatted(namespace)
        : ("the controller's pull secrets (%s) do not serve the namespace %s: add one to its"
                + " service account default, or give another --image")
            .formatted(String.join(", ", pullSecrets), namespace);
  }
}
