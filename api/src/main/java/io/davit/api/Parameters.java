package io.davit.api;

import static java.util.Objects.requireNonNull;

import io.davit.api.internal.Spelling;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.TreeMap;

/** A class's parameters, checked against their declarations. */
public final class Parameters {
  private final Map<String, String> given;

  private Parameters(Map<String, String> given) {
    this.given = given;
  }

  /** Checks values, whose names ignore case, and reports every problem in one error. */
  public static Parameters parse(List<Parameter<?>> declared, Map<String, String> values) {
    Map<String, Parameter<?>> known = new TreeMap<>(String.CASE_INSENSITIVE_ORDER);
    declared.forEach(parameter -> known.put(parameter.name(), parameter));
    Map<String, String> spellings = new HashMap<>();
    Map<String, String> given = new HashMap<>();
    List<String> problems = new ArrayList<>();
    for (Map.Entry<String, String> entry : new TreeMap<>(values).entrySet()) {
      String key = entry.getKey();
      Parameter<?> parameter = known.get(key);
      if (parameter == null) {
        problems.add(Spelling.unknown("parameter", key, known.keySet()));
        continue;
      }
      String twin = spellings.putIfAbsent(parameter.name(), key);
      if (twin != null && !entry.getValue().equals(values.get(twin))) {
        problems.add("\"%s\" and \"%s\" are one parameter, with two values".formatted(twin, key));
      } else if (twin == null && parameter.isSetBy(entry.getValue())) {
        given.put(parameter.name(), entry.getValue());
        problemWith(parameter, entry.getValue()).ifPresent(problems::add);
      }
    }
    declared.stream()
        .filter(parameter -> parameter.isRequired() && !given.containsKey(parameter.name()))
        .forEach(parameter -> problems.add("parameter " + parameter.name() + " is required"));
    if (!problems.isEmpty()) {
      throw new StorageException(ErrorKind.INVALID, String.join("; ", problems));
    }
    return new Parameters(given);
  }

  private static Optional<String> problemWith(Parameter<?> parameter, String text) {
    try {
      requireNonNull(parameter.parse(text));
      return Optional.empty();
    } catch (StorageException | IllegalArgumentException e) {
      String why = parameter.isSecret() ? "must refer to a Secret here" : e.getMessage();
      return Optional.of("parameter " + parameter.name() + ": " + why);
    }
  }

  /** Returns the given value, or else the default. */
  public <T> Optional<T> find(Parameter<T> parameter) {
    return Optional.ofNullable(given.get(parameter.name()))
        .or(parameter::defaultText)
        .map(parameter::parse);
  }

  /** Returns the given value or the default. Having neither is {@link ErrorKind#INVALID}. */
  public <T> T get(Parameter<T> parameter) {
    return find(parameter)
        .orElseThrow(() -> ErrorKind.INVALID.error("parameter %s is required", parameter.name()));
  }

  /** Returns whether the class itself sets the parameter. */
  public boolean isSet(Parameter<?> parameter) {
    return given.containsKey(parameter.name());
  }
}
