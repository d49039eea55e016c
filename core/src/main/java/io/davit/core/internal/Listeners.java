package io.davit.core.internal;

import io.davit.core.DavitListener;
import io.davit.core.OperationEvent;
import io.davit.core.PluginStatus;
import io.davit.core.ProgressEvent;
import java.util.List;
import java.util.function.Consumer;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** Passes each event to all of a host's listeners, whether or not one of them fails. */
record Listeners(List<DavitListener> all) implements DavitListener {
  private static final Logger LOG = LoggerFactory.getLogger(Listeners.class);

  @Override
  public void operationStarted(OperationEvent event) {
    tell(listener -> listener.operationStarted(event));
  }

  @Override
  public void operationProgressed(ProgressEvent event) {
    tell(listener -> listener.operationProgressed(event));
  }

  @Override
  public void operationEnded(OperationEvent event) {
    tell(listener -> listener.operationEnded(event));
  }

  @Override
  public void pluginChanged(PluginStatus plugin) {
    tell(listener -> listener.pluginChanged(plugin));
  }

  private void tell(Consumer<DavitListener> news) {
    for (DavitListener listener : all) {
      try {
        news.accept(listener);
      } catch (RuntimeException e) {
        LOG.warn("a listener failed", e);
      }
    }
  }
}
