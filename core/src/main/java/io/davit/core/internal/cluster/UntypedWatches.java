package io.davit.core.internal.cluster;

import com.fasterxml.jackson.annotation.JsonIgnoreProperties;
import io.fabric8.kubernetes.api.model.GenericKubernetesResource;
import io.fabric8.kubernetes.api.model.Status;
import io.fabric8.kubernetes.api.model.WatchEvent;
import io.fabric8.kubernetes.client.utils.KubernetesSerialization;

/**
 * Reads a watch's objects as generic ones, which is what Davit asks for. fabric8 would load all its
 * model classes, read each object into one of them, and then convert it. A watch that asks for a
 * model class still gets it, by that same conversion.
 */
final class UntypedWatches extends KubernetesSerialization {
  @JsonIgnoreProperties(ignoreUnknown = true)
  private record Event(String type, GenericKubernetesResource object) {}

  @Override
  public <T> T unmarshal(String text, Class<T> type) {
    if (type != WatchEvent.class) {
      return super.unmarshal(text, type);
    }
    Event event = super.unmarshal(text, Event.class);
    Object object =
        "ERROR".equals(event.type()) ? convertValue(event.object(), Status.class) : event.object();
    return type.cast(new WatchEvent(object, event.type()));
  }
}
