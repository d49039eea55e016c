package io.davit.core.internal.volumes;

import io.davit.api.ErrorKind;
import io.davit.api.Names;
import io.davit.api.ObjectRef;
import io.davit.api.Parameter;
import io.davit.api.Parameters;
import io.davit.api.Provisioner;
import io.davit.api.Secret;
import io.davit.api.SecretData;
import io.davit.api.StorageException;
import io.davit.core.VolumeSpec;
import io.davit.core.internal.calls.PluginCall;
import io.davit.core.internal.host.CachedSecrets;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.TreeMap;

/** A class's parameters as one plugin sees them: without standard keys, and with no inline key. */
final class ClassParameters {
  /** Stands before the reference that replaces an inline key in stored parameters. */
  private static final String REFERENCE = "davit.io/secret:";

  private final PluginCall call;
  private final StandardKeys standard;
  private final Map<String, String> forPlugin;
  private final Map<String, String> replaced = new HashMap<>();
  private final Map<String, Secret> inline = new HashMap<>();
  private final ObjectRef classSecret;

  ClassParameters(PluginCall call, Map<String, String> parameters, Optional<String> className) {
    this.call = call;
    standard = StandardKeys.of(parameters);
    forPlugin = standard.others();
    Map<String, String> secretKeys = new TreeMap<>(String.CASE_INSENSITIVE_ORDER);
    call.plugin().info().parameters().stream()
        .filter(Parameter::isSecret)
        .forEach(parameter -> secretKeys.put(parameter.name(), parameter.name()));
    Map<String, String> open = new TreeMap<>(forPlugin);
    open.keySet().removeIf(secretKeys::containsKey);
    String owner =
        className.orElseGet(() -> call.plugin().id() + "-" + Names.digest(open.toString(), 12));
    classSecret = ObjectRef.of(call.host().namespace(), "davit-class-" + Names.safe(owner, 200));
    forPlugin.replaceAll(
        (key, value) -> {
          String declared = secretKeys.get(key);
          return declared == null || value.isEmpty() ? value : reference(key, declared, value);
        });
  }

  static ClassParameters of(PluginCall call, VolumeSpec spec) {
    return new ClassParameters(call, spec.parameters(), spec.className());
  }

  /** Checks everything, and reports all problems at once. */
  Parameters parse() {
    List<String> problems = standard.problems();
    try {
      Parameters parsed = Parameters.parse(call.plugin().info().parameters(), forPlugin);
      call.plugin().find(Provisioner.class).ifPresent(provisioner -> provisioner.validate(parsed));
      if (problems.isEmpty()) {
        return parsed;
      }
    } catch (StorageException e) {
      if (problems.isEmpty()) {
        throw e;
      }
      problems.add(e.getMessage());
    }
    throw new StorageException(ErrorKind.INVALID, String.join("; ", problems));
  }

  /** Copies inline keys to the class's Secret, and returns the values that replace them. */
  Map<String, String> storeInlineKeys() {
    CachedSecrets secrets = call.host().secrets();
    SecretData data = SecretData.of(inline);
    if (!inline.isEmpty() && !secrets.find(classSecret).equals(Optional.of(data))) {
      call.host().locks().run("Secret " + classSecret, () -> secrets.put(classSecret, data));
    }
    return replaced;
  }

  private String reference(String key, String declared, String value) {
    if (value.startsWith(REFERENCE)) {
      return value.substring(REFERENCE.length());
    }
    Secret secret = Secret.of(value);
    call.scope().saw(secret);
    Secret twin = inline.put(declared, secret);
    if (twin != null && !twin.equals(secret)) {
      throw ErrorKind.INVALID.error("parameter %s is spelt in two ways, with two values", declared);
    }
    replaced.put(key, REFERENCE + classSecret);
    return classSecret.toString();
  }
}
