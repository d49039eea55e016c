package io.davit.plugins.azurefile.sdk;

import org.slf4j.Logger;
import org.slf4j.helpers.NOPLogger;

/**
 * Takes the place of SLF4J's factory inside the plugin's jar, by a relocation in the POM. The SDK
 * logs each exception that it throws as an error, several times over and with text from the reply;
 * the runtime reports it once, with secrets masked.
 */
public final class SilentLoggers {
  private SilentLoggers() {}

  public static Logger getLogger(String name) {
    return NOPLogger.NOP_LOGGER;
  }

  public static Logger getLogger(Class<?> type) {
    return NOPLogger.NOP_LOGGER;
  }
}
