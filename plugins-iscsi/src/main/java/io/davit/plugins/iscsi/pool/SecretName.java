package io.davit.plugins.iscsi.pool;

import io.davit.api.ErrorKind;
import io.davit.api.ObjectRef;
import io.davit.api.Parameter;
import io.davit.api.Parameters;
import java.util.Optional;

/** The two parameters that name a Secret. */
record SecretName(Parameter<String> name, Parameter<String> namespace) {
  static SecretName declare(String prefix, String help) {
    return new SecretName(
        Parameter.text(prefix + "Name").withHelp(help),
        Parameter.text(prefix + "Namespace").withHelp("That Secret's namespace."));
  }

  Optional<ObjectRef> find(Parameters parameters) {
    if (parameters.isSet(name) != parameters.isSet(namespace)) {
      throw ErrorKind.INVALID.error(
          "set both %s and %s, or neither", name.name(), namespace.name());
    }
    return parameters.find(name).map(text -> ObjectRef.of(parameters.get(namespace), text));
  }
}
