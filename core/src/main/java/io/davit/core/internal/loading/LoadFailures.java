package io.davit.core.internal.loading;

import static java.nio.charset.StandardCharsets.ISO_8859_1;

import com.google.inject.ConfigurationException;
import com.google.inject.CreationException;
import com.google.inject.Injector;
import com.google.inject.ProvisionException;
import com.google.inject.spi.Message;
import io.davit.api.ErrorKind;
import io.davit.api.StorageException;
import io.davit.core.internal.host.HostLibrary;
import java.io.IOException;
import java.io.InputStream;
import java.lang.reflect.InvocationTargetException;
import java.util.Arrays;
import java.util.Collection;
import java.util.List;
import java.util.Objects;
import java.util.Optional;
import java.util.function.Predicate;
import java.util.function.Supplier;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** Says why a plugin did not load, and what its author can do about it. */
final class LoadFailures {
  private static final Logger LOG = LoggerFactory.getLogger(LoadFailures.class);
  private static final Pattern NO_CONSTRUCTOR =
      Pattern.compile("No injectable constructor for type ([\\w.$]+)\\.(\\s|$)");

  private LoadFailures() {}

  static StorageException refused(String format, Object... arguments) {
    return ErrorKind.INVALID.error(format, arguments);
  }

  static StorageException unreadable(Packaging packaging, IOException cause) {
    return cause instanceof PackageFiles.TooLarge
        ? refused("%s", String.valueOf(cause.getMessage()))
        : refused("it is not a whole %s, or cannot be read (%s)", packaging, cause);
  }

  /** Loads a class that a file or entry of the plugin names, without running it. */
  static Class<?> load(ClassLoader loader, String name, String namedBy) {
    try {
      return Class.forName(name, false, loader);
    } catch (ClassNotFoundException e) {
      throw refused("its %s names %s, which is not in the plugin", namedBy, name);
    }
  }

  /** Adds advice on modules to the reason why a type has no binding. */
  static <T> T advising(String advice, Supplier<T> injection) {
    try {
      return injection.get();
    } catch (ConfigurationException | CreationException e) {
      String reason = reason(e);
      throw refused(reason.endsWith(" was bound.") ? "%s %s" : "%s", reason, advice).withCause(e);
    }
  }

  static <T> T construct(Injector injector, Class<T> type) {
    T instance = injector.getInstance(type);
    // Only a warning: such a class may use the annotation with an injector of its own.
    foreignInject(type.getName(), type.getClassLoader())
        .ifPresent(problem -> LOG.warn("{} {}", type.getName(), problem));
    return instance;
  }

  /** Must run while the plugin's class loader is open, and is the thread's context loader. */
  static String reason(Throwable error) {
    List<Throwable> chain =
        Stream.iterate(error, Objects::nonNull, Throwable::getCause).limit(20).toList();
    Throwable root = chain.get(chain.size() - 1);
    Throwable own = chain.stream().filter(cause -> !isWrapper(cause)).findFirst().orElse(root);
    if (own instanceof StorageException) {
      return String.valueOf(own.getMessage());
    }
    if (root instanceof ClassNotFoundException || root instanceof NoClassDefFoundError) {
      return missingClass(String.valueOf(root.getMessage()));
    }
    if (!guiceMessages(root).isEmpty()) {
      return "it cannot be injected: " + describe(root);
    }
    return "it threw " + own + (own.equals(root) ? "" : ", caused by " + root);
  }

  /** Returns whether Guice, reflection or the JVM has put it round the plugin's own exception. */
  private static boolean isWrapper(Throwable error) {
    return !guiceMessages(error).isEmpty()
        || error instanceof InvocationTargetException
        || error instanceof ExceptionInInitializerError;
  }

  /** Returns what Guice found wrong. */
  static String describe(Throwable error) {
    return guiceMessages(error).stream()
        .map(message -> withAdvice(message.getMessage()))
        .collect(Collectors.joining(" "));
  }

  private static Collection<Message> guiceMessages(Throwable error) {
    if (error instanceof ConfigurationException e) {
      return e.getErrorMessages();
    }
    if (error instanceof CreationException e) {
      return e.getErrorMessages();
    }
    return error instanceof ProvisionException e ? e.getErrorMessages() : List.of();
  }

  private static String missingClass(String name) {
    return "it needs the class "
        + name
        + ", which is not in the plugin"
        + optIn(library -> name.replace('/', '.').startsWith(library.packages().get(0) + "."))
            .map(advice -> ": " + advice)
            .orElse("");
  }

  private static Optional<String> optIn(Predicate<HostLibrary> meant) {
    return Arrays.stream(HostLibrary.values())
        .filter(meant)
        .findFirst()
        .map(
            library ->
                "opt in to the host's with \"%s: %s\"".formatted(PackageDescriptor.USES, library));
  }

  private static String withAdvice(String message) {
    Optional<String> optIn = optIn(library -> message.contains(library.mainType()));
    if (optIn.isPresent()) {
      return message + " You may have meant to " + optIn.get() + ".";
    }
    Matcher match = NO_CONSTRUCTOR.matcher(message);
    if (!match.find()) {
      return message;
    }
    String type = match.group(1);
    return type
        + " "
        + foreignInject(type, Thread.currentThread().getContextClassLoader())
            .orElse("has no constructor to inject: mark one with @jakarta.inject.Inject");
  }

  /**
   * Looks for an {@code @Inject} that the host's Guice does not heed. It reads the class file, as
   * reflection leaves out an annotation whose class is missing.
   */
  private static Optional<String> foreignInject(String type, ClassLoader loader) {
    if (!(loader instanceof IsolatingLoader.IsolatedClassLoader plugin)) {
      return Optional.empty();
    }
    try (InputStream in = plugin.getResourceAsStream(type.replace('.', '/') + ".class")) {
      String code = in == null ? "" : new String(in.readAllBytes(), ISO_8859_1);
      boolean hostsGuice = plugin.getParent().getResource("com/google/inject/Inject.class") != null;
      return Stream.of("javax.inject.Inject", "com.google.inject.Inject")
          .filter(name -> !(hostsGuice && name.startsWith("com.google")))
          .filter(name -> code.contains("L" + name.replace('.', '/') + ";"))
          .findFirst()
          .map(name -> "has @" + name + ", which is ignored here: use @jakarta.inject.Inject");
    } catch (IOException e) {
      return Optional.empty();
    }
  }
}
