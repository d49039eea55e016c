package io.davit.core.internal.volumes;

import io.davit.api.ErrorKind;
import io.davit.api.Names;
import io.davit.api.ObjectRef;
import io.davit.api.Parameter;
import io.davit.api.Secret;
import io.davit.api.SecretData;
import io.davit.api.Volume;
import io.davit.core.internal.calls.PluginCall;
import io.davit.core.internal.host.CachedSecrets;
import java.util.HashMap;
import java.util.Locale;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.TreeMap;
import java.util.TreeSet;

/**
 * The keys that are written in a request's parameters, and the Secret that volumes find them in.
 *
 * <p>A class has one Secret for each server that it has pointed at, so a new key for the same
 * server reaches the old volumes, and a key for another server does not. A request with no class
 * has a Secret of its own, which goes with its volume.
 */
public final class InlineKeys {
  /** Stands before the reference that replaces an inline key in stored parameters. */
  public static final String REFERENCE = "davit.io/secret:";

  private static final String CLASS_PREFIX = "davit-class-";

  private final PluginCall call;
  private final Optional<String> className;
  private final ObjectRef secret;
  private final Map<String, Secret> keys = new HashMap<>();
  private final Map<String, String> references = new HashMap<>();
  private final Map<String, String> forPlugin;

  InlineKeys(
      PluginCall call, Map<String, String> parameters, Optional<String> className, String volume) {
    this.call = call;
    this.className = className;
    Map<String, Parameter<?>> declared = new TreeMap<>(String.CASE_INSENSITIVE_ORDER);
    call.plugin().info().parameters().stream()
        .filter(Parameter::isSecret)
        .forEach(parameter -> declared.put(parameter.name(), parameter));
    String owner = className.orElse(volume);
    String server = call.plugin().id() + " " + owner + " " + scope(parameters, declared);
    secret =
        ObjectRef.of(
            call.host().namespace(),
            (className.isPresent() || parameters.keySet().stream().noneMatch(declared::containsKey)
                    ? CLASS_PREFIX
                    : ownPrefix(call))
                + Names.safe(owner, 200)
                + "-"
                + Names.digest(server, 12));
    forPlugin = new TreeMap<>(parameters);
    forPlugin.replaceAll(
        (name, value) -> {
          Parameter<?> key = declared.get(name);
          return key == null || value.isEmpty() ? value : replace(name, key.name(), value);
        });
    if (!keys.isEmpty()) {
      call.host().secrets().lend(secret, SecretData.of(keys));
    }
  }

  /** Returns stored parameters without the references, whose form differs between releases. */
  public static Map<String, String> withoutReferences(Map<String, String> stored) {
    Map<String, String> plain = new TreeMap<>(stored);
    plain.replaceAll((name, value) -> value.startsWith(REFERENCE) ? REFERENCE : value);
    return plain;
  }

  /**
   * Returns whether the volume is already deleted, judging by its own Secret, whose removal is the
   * last step of a delete. Without that Secret the back end cannot be asked.
   */
  static boolean hasGoneWith(PluginCall call, Volume volume) {
    return ownSecretOf(call, volume)
            .filter(ref -> call.host().secrets().findStored(ref).isEmpty())
            .isPresent()
        && !BackEndOperations.handedOutNames(call).contains(volume.name());
  }

  /** Returns the Secret that holds a volume's inline keys and is deleted with it. */
  static Optional<ObjectRef> ownSecretOf(PluginCall call, Volume volume) {
    return Publications.secretsOf(volume.attributes())
        .filter(ref -> ref.name().startsWith(ownPrefix(call)))
        .findFirst();
  }

  /**
   * Includes the installation's id, so that another installation, which never had the Secret, does
   * not conclude from its absence that the volume was deleted.
   */
  private static String ownPrefix(PluginCall call) {
    return "davit-volume-" + call.host().installationId() + "-";
  }

  /** Returns all parameters, with the Secret's name in place of each key. */
  Map<String, String> forPlugin() {
    return forPlugin;
  }

  /** Returns the values that replace the keys in a request that is to be stored. */
  Map<String, String> references() {
    return references;
  }

  /** Returns the Secret, if it belongs to this volume alone. */
  Optional<ObjectRef> ownSecret() {
    return Optional.of(secret).filter(ref -> className.isEmpty() && !keys.isEmpty());
  }

  /** Stores the keys in place of any earlier ones. */
  void store() {
    store(true);
  }

  /** Stores the keys only if none are stored: untested keys must not replace working ones. */
  void storeIfAbsent() {
    store(false);
  }

  private void store(boolean replace) {
    if (keys.isEmpty()) {
      return;
    }
    CachedSecrets secrets = call.host().secrets();
    SecretData data = SecretData.of(keys);
    if (secrets.findStored(secret).equals(Optional.of(data))) {
      return;
    }
    call.host()
        .locks()
        .run(
            "Secret " + secret,
            () -> {
              secrets.invalidate(secret);
              Optional<SecretData> old = secrets.findStored(secret);
              if (old.isEmpty() || replace) {
                old.ifPresent(replaced -> rotateFirstRelease(replaced, data));
                secrets.put(secret, data);
              }
            });
  }

  /** Volumes of release 0.1.0 refer to a Secret that is named after the class alone. */
  private void rotateFirstRelease(SecretData replaced, SecretData data) {
    CachedSecrets secrets = call.host().secrets();
    className
        .map(name -> ObjectRef.of(secret.namespace(), CLASS_PREFIX + Names.safe(name, 200)))
        .filter(ref -> secrets.findStored(ref).equals(Optional.of(replaced)))
        .ifPresent(ref -> secrets.put(ref, data));
  }

  /** Returns the parameters that say where the keys work. */
  private static Map<String, String> scope(
      Map<String, String> parameters, Map<String, Parameter<?>> declared) {
    Set<String> named = new TreeSet<>(String.CASE_INSENSITIVE_ORDER);
    declared.values().forEach(key -> named.addAll(key.scope()));
    boolean all = declared.values().stream().anyMatch(key -> key.scope().isEmpty());
    Map<String, String> scope = new TreeMap<>();
    parameters.forEach(
        (name, value) -> {
          if (!declared.containsKey(name) && (all || named.contains(name))) {
            scope.put(name.toLowerCase(Locale.ROOT), value);
          }
        });
    return scope;
  }

  private String replace(String spelling, String name, String value) {
    if (value.startsWith(REFERENCE)) {
      return value.substring(REFERENCE.length());
    }
    Secret key = Secret.of(value);
    call.scope().saw(key);
    Secret other = keys.put(name, key);
    if (other != null && !other.equals(key)) {
      throw ErrorKind.INVALID.error("parameter %s is spelt in two ways, with two values", name);
    }
    references.put(spelling, REFERENCE + secret);
    return secret.toString();
  }
}
