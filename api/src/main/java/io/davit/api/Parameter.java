package io.davit.api;

import static java.util.Objects.requireNonNull;

import io.davit.api.internal.Spelling;
import java.util.Arrays;
import java.util.List;
import java.util.Optional;
import java.util.function.Consumer;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;

/**
 * One setting of a class, declared once. Parsing, errors, {@code davit plugins describe} and the
 * reference page all come from this.
 *
 * <pre>{@code
 * static final Parameter<Integer> COPIES =
 *     Parameter.integer("copies", 1, 3).withDefault("2").withHelp("How many copies to keep.");
 * }</pre>
 *
 * @param <T> the type of the parsed value
 */
public final class Parameter<T> {
  private final String name;
  private final String type;
  private final Function<String, T> parser;
  // Set only on a fresh copy, before it is returned.
  private String help = "";
  private @Nullable String defaultText;
  private boolean required;
  private boolean secret;
  private boolean emptyIsValue;
  private List<String> scope = List.of();

  private Parameter(String name, String type, Function<String, T> parser) {
    this.name = name;
    this.type = type;
    this.parser = parser;
  }

  /**
   * Declares a parameter with a parser of its own.
   *
   * @param type what it accepts, for people: {@code URL}, {@code 1..100}
   * @param parser throws {@link StorageException} or {@link IllegalArgumentException} to refuse
   */
  public static <T> Parameter<T> of(String name, String type, Function<String, T> parser) {
    return new Parameter<>(name, type, parser);
  }

  public static Parameter<String> text(String name) {
    return of(name, "text", value -> value);
  }

  /** Declares {@code true} or {@code false}, in any case. */
  public static Parameter<Boolean> flag(String name) {
    Parameter<String> choice = choice(name, "true", "false");
    return of(name, choice.type, choice.parser.andThen(Boolean::valueOf));
  }

  public static Parameter<Integer> integer(String name, int min, int max) {
    return of(
        name,
        min + ".." + max,
        value -> {
          String digits = value.strip();
          if (!digits.matches("[+-]?\\d{1,18}")
              || Long.parseLong(digits) < min
              || Long.parseLong(digits) > max) {
            throw ErrorKind.INVALID.error(
                "\"%s\" is not a whole number from %d to %d", value, min, max);
          }
          return Integer.valueOf(digits);
        });
  }

  /** Declares a quantity, in bytes. */
  public static Parameter<Long> size(String name) {
    return of(name, "size", Sizes::parse);
  }

  /** Declares one of a few words. Case is ignored, and the declared spelling is returned. */
  public static Parameter<String> choice(String name, String... choices) {
    List<String> all = List.of(choices);
    return of(
        name,
        String.join(", ", all),
        value ->
            all.stream()
                .filter(value.strip()::equalsIgnoreCase)
                .findFirst()
                .orElseGet(() -> Spelling.choose("value", value, all)));
  }

  /** Declares a comma-separated list. Entries are trimmed, and empty ones dropped. */
  public static Parameter<List<String>> list(String name) {
    return of(
        name,
        "comma list",
        value ->
            Arrays.stream(value.split(",")).map(String::strip).filter(s -> !s.isEmpty()).toList());
  }

  /**
   * Declares a key that is written in the class itself. The runtime copies it to a Secret, under
   * this parameter's name, and the plugin sees only the reference.
   */
  public static Parameter<ObjectRef> secret(String name) {
    Parameter<ObjectRef> parameter = of(name, "secret text", ObjectRef::parse);
    parameter.secret = true;
    return parameter;
  }

  public Parameter<T> withHelp(String text) {
    return copy(changed -> changed.help = text);
  }

  /** Sets the default, written as a user would. One that does not parse fails here. */
  public Parameter<T> withDefault(String text) {
    requireNonNull(parser.apply(text));
    return copy(changed -> changed.defaultText = text);
  }

  public Parameter<T> required() {
    return copy(changed -> changed.required = true);
  }

  /** Hands an empty value to the parser. Otherwise it means "not set". */
  public Parameter<T> keepingEmpty() {
    return copy(changed -> changed.emptyIsValue = true);
  }

  /**
   * Names the parameters that say where this {@link #secret} works, such as a server and a user.
   * When a class gets a new key and these stay the same, its existing volumes get that key too.
   * Without a scope, all other parameters must stay the same.
   */
  public Parameter<T> withScope(Parameter<?>... where) {
    if (!secret) {
      throw new IllegalStateException("parameter " + name + " is no secret, so it has no scope");
    }
    List<String> names = Arrays.stream(where).map(Parameter::name).toList();
    return copy(changed -> changed.scope = names);
  }

  /** Returns the names of the parameters given to {@link #withScope}. */
  public List<String> scope() {
    return scope;
  }

  public String name() {
    return name;
  }

  public String type() {
    return type;
  }

  public String help() {
    return help;
  }

  public Optional<String> defaultText() {
    return Optional.ofNullable(defaultText);
  }

  public boolean isRequired() {
    return required;
  }

  public boolean isSecret() {
    return secret;
  }

  boolean isSetBy(String text) {
    return emptyIsValue || !text.isEmpty();
  }

  T parse(String text) {
    return parser.apply(text);
  }

  private Parameter<T> copy(Consumer<Parameter<T>> change) {
    Parameter<T> copy = new Parameter<>(name, type, parser);
    copy.help = help;
    copy.defaultText = defaultText;
    copy.required = required;
    copy.secret = secret;
    copy.emptyIsValue = emptyIsValue;
    copy.scope = scope;
    change.accept(copy);
    if (copy.required && copy.defaultText != null) {
      throw new IllegalStateException(
          "parameter " + name + " cannot be required and have a default");
    }
    return copy;
  }
}
