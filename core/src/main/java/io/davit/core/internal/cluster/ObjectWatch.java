package io.davit.core.internal.cluster;

import com.fasterxml.jackson.databind.node.ObjectNode;
import io.fabric8.kubernetes.api.model.GenericKubernetesResource;
import io.fabric8.kubernetes.client.informers.ResourceEventHandler;
import io.fabric8.kubernetes.client.informers.SharedIndexInformer;
import java.util.Map;
import java.util.function.Consumer;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/** Follows the objects of one namespace that have some labels, and retries for ever. */
public final class ObjectWatch implements AutoCloseable {
  private final Supplier<SharedIndexInformer<GenericKubernetesResource>> informers;
  private final ResourceEventHandler<GenericKubernetesResource> handler;
  private @Nullable SharedIndexInformer<GenericKubernetesResource> informer;
  private boolean closed;

  /**
   * Contacts nothing yet. The listeners are called in order, and must not block.
   *
   * @param changed hears of each version of an object
   * @param gone hears the name of each that has gone
   */
  public ObjectWatch(
      ClusterApi api,
      ApiResource kind,
      String namespace,
      Map<String, String> labels,
      Consumer<ObjectNode> changed,
      Consumer<String> gone) {
    informers = () -> api.informer(kind, namespace, labels);
    handler =
        new ResourceEventHandler<>() {
          @Override
          public void onAdd(GenericKubernetesResource object) {
            changed.accept(api.toTree(object));
          }

          @Override
          public void onUpdate(GenericKubernetesResource before, GenericKubernetesResource after) {
            onAdd(after);
          }

          @Override
          public void onDelete(GenericKubernetesResource object, boolean lastStateUnknown) {
            gone.accept(object.getMetadata().getName());
          }
        };
  }

  /** Starts it in the background, unless it runs. */
  public synchronized void start() {
    if (informer == null && !closed) {
      informer = informers.get();
      informer.exceptionHandler((started, error) -> true).addEventHandler(handler).start();
    }
  }

  @Override
  public synchronized void close() {
    closed = true;
    if (informer != null) {
      informer.stop();
    }
  }
}
