package io.davit.api;

import java.util.Optional;

/** The two parameters by which a class names a Secret. Declare both in the {@link PluginInfo}. */
public final class SecretParameters {
  private final Parameter<String> name;
  private final Parameter<String> namespace;

  private SecretParameters(String prefix, String help) {
    name = Parameter.text(prefix + "Name").withHelp(help);
    namespace =
        Parameter.text(prefix + "Namespace").withHelp("The namespace of " + name.name() + ".");
  }

  /**
   * Declares the pair.
   *
   * @param prefix {@code chapSecret} gives {@code chapSecretName} and {@code chapSecretNamespace}
   * @param help what the Secret holds
   */
  public static SecretParameters of(String prefix, String help) {
    return new SecretParameters(prefix, help);
  }

  public Parameter<String> name() {
    return name;
  }

  public Parameter<String> namespace() {
    return namespace;
  }

  /** Returns the Secret that a class names. Half a pair is {@link ErrorKind#INVALID}. */
  public Optional<ObjectRef> find(Parameters parameters) {
    if (parameters.isSet(name) != parameters.isSet(namespace)) {
      throw ErrorKind.INVALID.error(
          "set both %s and %s, or neither", name.name(), namespace.name());
    }
    try {
      return parameters.find(name).map(text -> ObjectRef.of(parameters.get(namespace), text));
    } catch (StorageException e) {
      throw e.in(name.name() + " and " + namespace.name());
    }
  }
}
