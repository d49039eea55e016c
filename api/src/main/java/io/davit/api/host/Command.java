package io.davit.api.host;

import io.davit.api.ErrorKind;
import io.davit.api.Secret;
import io.davit.api.internal.Masking;
import java.time.Duration;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.stream.Stream;

/** A program with its arguments. Each {@code with} method returns a changed copy. */
public final class Command {
  private static final Duration DEFAULT_TIMEOUT = Duration.ofMinutes(2);

  private final List<String> arguments;
  private final Map<String, String> environment;
  private final String input;
  private final Duration timeout;
  private final List<Secret> secrets;

  private Command(
      List<String> arguments,
      Map<String, String> environment,
      String input,
      Duration timeout,
      List<Secret> secrets) {
    if (arguments.isEmpty() || arguments.stream().anyMatch(text -> text.indexOf('\0') >= 0)) {
      throw ErrorKind.INVALID.error("a command needs a program, and can hold no NUL character");
    }
    this.arguments = List.copyOf(arguments);
    this.environment = Map.copyOf(environment);
    this.input = input;
    this.timeout = timeout;
    this.secrets = List.copyOf(secrets);
  }

  /** Takes the program, then its arguments. */
  public static Command of(String... arguments) {
    return of(List.of(arguments));
  }

  public static Command of(List<String> arguments) {
    return new Command(arguments, Map.of(), "", DEFAULT_TIMEOUT, List.of());
  }

  /** Appends arguments. */
  public Command withArguments(String... more) {
    return new Command(join(arguments, List.of(more)), environment, input, timeout, secrets);
  }

  /** Has another program, such as {@code sudo}, start this one. */
  public Command withLauncher(List<String> launcher) {
    return new Command(join(launcher, arguments), environment, input, timeout, secrets);
  }

  /** Appends a secret, which other users of the machine can see: use it only as a last resort. */
  public Command withSecretArgument(Secret secret) {
    return withArguments(secret.reveal()).hiding(secret);
  }

  /** Sets an environment variable. It cannot be sent over SSH. */
  public Command withEnvironment(String name, String value) {
    Map<String, String> changed = new HashMap<>(environment);
    changed.put(name, value);
    return new Command(arguments, changed, input, timeout, secrets);
  }

  /** Hands a secret over in an environment variable, and masks it. */
  public Command withEnvironment(String name, Secret value) {
    return withEnvironment(name, value.reveal()).hiding(value);
  }

  /** Sets the standard input. Name the secrets in it with {@link #hiding}. */
  public Command withInput(String text) {
    return new Command(arguments, environment, text, timeout, secrets);
  }

  /** Replaces the default of two minutes. The call's own deadline still applies. */
  public Command withTimeout(Duration limit) {
    return new Command(arguments, environment, input, limit, secrets);
  }

  /** Masks a value wherever this command is printed, and in its output when that is quoted. */
  public Command hiding(Secret secret) {
    return new Command(arguments, environment, input, timeout, join(secrets, List.of(secret)));
  }

  /** Returns the program and its arguments, secrets included. */
  public List<String> arguments() {
    return arguments;
  }

  public Map<String, String> environment() {
    return environment;
  }

  public String input() {
    return input;
  }

  public Duration timeout() {
    return timeout;
  }

  /** Returns the text with this command's secrets masked. */
  public String mask(String text) {
    return Masking.mask(text, secrets);
  }

  @Override
  public String toString() {
    return mask(String.join(" ", arguments));
  }

  private static <T> List<T> join(List<T> first, List<T> second) {
    return Stream.concat(first.stream(), second.stream()).toList();
  }
}
