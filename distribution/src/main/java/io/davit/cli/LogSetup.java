package io.davit.cli;

import static java.nio.charset.StandardCharsets.UTF_8;

import ch.qos.logback.classic.Level;
import ch.qos.logback.classic.Logger;
import ch.qos.logback.classic.LoggerContext;
import ch.qos.logback.classic.spi.Configurator;
import ch.qos.logback.classic.spi.ConfiguratorRank;
import ch.qos.logback.classic.spi.ILoggingEvent;
import ch.qos.logback.classic.spi.ThrowableProxyUtil;
import ch.qos.logback.core.AppenderBase;
import ch.qos.logback.core.spi.ContextAwareBase;
import com.fasterxml.jackson.databind.node.ObjectNode;
import java.time.Instant;
import java.util.Locale;
import org.slf4j.LoggerFactory;
import org.slf4j.bridge.SLF4JBridgeHandler;

/**
 * Sends log lines to standard error. {@link LogProvider}, or else Logback, calls this when
 * something first asks for a logger.
 */
@ConfiguratorRank(ConfiguratorRank.CUSTOM_TOP_PRIORITY)
public final class LogSetup extends ContextAwareBase implements Configurator {
  enum Format {
    TEXT,
    JSON;

    @Override
    public String toString() {
      return name().toLowerCase(Locale.ROOT);
    }
  }

  private record Choice(boolean verbose, Format format, boolean server) {}

  private static volatile Choice choice = new Choice(false, Format.TEXT, false);

  static void choose(boolean verbose, Format format, boolean server) {
    choice = new Choice(verbose, format, server);
  }

  /** Brings the levels of loggers that already exist into line with the last choice. */
  static void reapply() {
    setLevels((LoggerContext) LoggerFactory.getILoggerFactory());
  }

  /** gRPC uses java.util.logging, which would print lines of its own form among ours. */
  static void includeJdkLogging() {
    SLF4JBridgeHandler.removeHandlersForRootLogger();
    SLF4JBridgeHandler.install();
  }

  @Override
  public ExecutionStatus configure(LoggerContext context) {
    StandardError appender = new StandardError();
    appender.setContext(context);
    appender.start();
    context.getLogger(Logger.ROOT_LOGGER_NAME).addAppender(appender);
    setLevels(context);
    return ExecutionStatus.DO_NOT_INVOKE_NEXT_IF_ANY;
  }

  private static void setLevels(LoggerContext context) {
    // Libraries stay at WARN even with -v: at DEBUG, HTTP and SSH clients print credentials.
    context.getLogger(Logger.ROOT_LOGGER_NAME).setLevel(Level.WARN);
    // PF4J logs a plugin's failure, which Davit then reports with its reason.
    context.getLogger("org.pf4j").setLevel(choice.verbose() ? Level.WARN : Level.OFF);
    Level quiet = choice.server() ? Level.INFO : Level.WARN;
    context.getLogger("io.davit").setLevel(choice.verbose() ? Level.DEBUG : quiet);
  }

  private static String json(ILoggingEvent event) {
    ObjectNode line =
        Json.object()
            .put("time", event.getInstant().toString())
            .put("level", event.getLevel().toString())
            .put("logger", event.getLoggerName())
            .put("thread", event.getThreadName())
            .put("message", event.getFormattedMessage());
    if (event.getThrowableProxy() != null) {
      line.put("error", ThrowableProxyUtil.asString(event.getThrowableProxy()));
    }
    return Json.write(line);
  }

  private static String text(ILoggingEvent event) {
    String logger = event.getLoggerName().substring(event.getLoggerName().lastIndexOf('.') + 1);
    String start =
        choice.server() || choice.verbose()
            ? "%s %-5s %s: "
                .formatted(Instant.ofEpochMilli(event.getTimeStamp()), event.getLevel(), logger)
            : "davit: " + (event.getLevel().equals(Level.ERROR) ? "error: " : "warning: ");
    String message = event.getFormattedMessage();
    if (event.getThrowableProxy() != null) {
      message +=
          choice.verbose()
              ? "\n" + ThrowableProxyUtil.asString(event.getThrowableProxy())
              : ": " + event.getThrowableProxy().getMessage();
    }
    // Indented, so that text from a server cannot pass for a line of its own.
    return start + String.valueOf(message).stripTrailing().replaceAll("\\R", "\n  ");
  }

  private static final class StandardError extends AppenderBase<ILoggingEvent> {
    @Override
    protected void append(ILoggingEvent event) {
      String line = choice.format() == Format.JSON ? json(event) : text(event);
      System.err.writeBytes((line + "\n").getBytes(UTF_8));
    }
  }
}
