package com.example.host;

import io.davit.core.DavitListener;
import io.davit.core.OperationEvent;
import io.davit.core.ProgressEvent;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** Logs each call from its start to its end. */
class OperationLog implements DavitListener {
  private static final Logger LOG = LoggerFactory.getLogger(OperationLog.class);

  @Override
  public void operationStarted(OperationEvent event) {
    log(event, "started");
  }

  @Override
  public void operationProgressed(ProgressEvent event) {
    log(event, event.step());
  }

  @Override
  public void operationEnded(OperationEvent event) {
    log(event, event.error().map(Throwable::getMessage).orElse("done"));
  }

  private static void log(OperationEvent event, String news) {
    String volume = event.volumeName().orElse(event.subject());
    LOG.info("{} {} {}: {}", event.id(), event.operation(), volume, news);
  }
}
