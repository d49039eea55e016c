package io.davit.core.internal.cluster;

import io.davit.api.ErrorKind;
import io.davit.api.StorageException;
import java.util.Optional;

/** Finds the controller's namespace, for a tool that was not told it. */
public final class DavitNamespace {
  private static final String USUAL = "davit-system";

  /** On the definition of NodeCall, which no tenant can write. */
  private static final String ANNOTATION = "davit.io/namespace";

  private DavitNamespace() {}

  /** Returns the given one or, for {@code ""}, the one where the chart's agents listen. */
  public static String ofAgents(ClusterApi api, String given) {
    if (!given.isEmpty()) {
      return given;
    }
    try {
      return api.find(ApiResource.DEFINITION, "", "nodecalls.davit.io")
          .map(definition -> Meta.annotation(definition, ANNOTATION))
          .filter(name -> !name.isEmpty())
          .orElseThrow(
              () ->
                  ErrorKind.NOT_FOUND.error("nodecalls.davit.io has no annotation %s", ANNOTATION));
    } catch (StorageException e) {
      throw e.in("cannot tell where the nodes' agents listen, so name the controller's namespace");
    }
  }

  /** Like {@link #find}, but falls back on the usual namespace. */
  public static String orUsual(ClusterApi api, String given) {
    return find(api, given).orElse(USUAL);
  }

  /** Like {@link #ofAgents}, but empty if the cluster does not say, or not to this client. */
  public static Optional<String> find(ClusterApi api, String given) {
    try {
      return Optional.of(ofAgents(api, given));
    } catch (StorageException e) {
      if (e.kind() != ErrorKind.NOT_FOUND && e.kind() != ErrorKind.DENIED) {
        throw e;
      }
      return Optional.empty();
    }
  }
}
