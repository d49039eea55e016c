package io.davit.core.internal.bundle;

import static java.nio.charset.StandardCharsets.UTF_8;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.node.ArrayNode;
import com.fasterxml.jackson.databind.node.ObjectNode;
import com.fasterxml.jackson.databind.node.TextNode;
import io.davit.api.Secret;
import io.davit.core.PluginStatus;
import io.davit.core.internal.objects.ClassObject;
import io.davit.core.internal.objects.Json;
import io.davit.core.internal.objects.PersistentVolumes;
import io.davit.core.internal.volumes.StandardKeys;
import java.util.Base64;
import java.util.Comparator;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.TreeMap;
import java.util.concurrent.ConcurrentSkipListSet;
import java.util.function.Function;
import java.util.function.Predicate;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.Stream;

/**
 * Masks the secrets in objects and in free text. What it has masked in an object it also finds in
 * any later text, so show it the objects first.
 */
public final class Redaction {
  private static final String WORDS = "key|secret|passw|passphrase|token|credential|signature";
  private static final Pattern SECRET_NAME =
      Pattern.compile("(?i).*(?:" + WORDS + "|\\b(?:pass|sig|sas)\\d?$).*");
  private static final Pattern REFERENCE_NAME = Pattern.compile("(?i).*(?:name|namespace)");

  /** The objects whose fields users name. Elsewhere a field such as "key" is Kubernetes' own. */
  private static final Set<String> FREE_FIELDS =
      Set.of("annotations", "attributes", "options", "parameters", "volumeAttributes");

  private static final String LAST_APPLIED = "kubectl.kubernetes.io/last-applied-configuration";

  /** In each, what follows the first group is secret. */
  private static final List<Pattern> SHAPES =
      Stream.of(
              "()-----BEGIN [A-Z ]*PRIVATE KEY-----(?s:.*?)(?:-----END [A-Z ]*-----|\\z)",
              "(://)[^\\s\"]+(?=@)",
              "((?i:(?:"
                  + WORDS
                  + ")\\w{0,8}(?<!name|namespace)|\\b(?:pass|sig|sas)\\d?)=)(?:\"[^\"]*\"|'[^']*'|[^\\s,;&]+)",
              "((?i:"
                  + WORDS
                  + ")\\w{0,8}\\\\?\" ?: ?\\\\?\")(?<!(?i:name|namespace)\\\\?\" ?: ?\\\\?\")[^\"\\\\]+",
              "((?i:password): )\\S+",
              "(\\b(?i:user|username)=[^\\s,%]*%)[^\\s,]+",
              "(\\b(?i:bearer|basic|sharedkey) )[\\w.:+/=-]{16,}")
          .map(Pattern::compile)
          .toList();

  /** Shorter values occur in any text, by chance. */
  private static final int SHORTEST_SOUGHT = 4;

  /** Of a value that may just as well be "true" or "ext4". */
  private static final int SHORTEST_SUSPECT = 12;

  private final Function<String, Optional<PluginStatus>> plugins;
  private final Set<String> known =
      new ConcurrentSkipListSet<>(
          Comparator.comparing(String::length).reversed().thenComparing(Comparator.naturalOrder()));

  /** Takes the way to find a provisioner's plugin. */
  public Redaction(Function<String, Optional<PluginStatus>> plugins) {
    this.plugins = plugins;
  }

  /** Has a value masked wherever it occurs, also line by line and in Base64. */
  public void hide(String value) {
    value
        .lines()
        .map(String::strip)
        .filter(
            line ->
                line.length() >= SHORTEST_SOUGHT
                    && !line.startsWith("-----")
                    && !line.equals(Secret.MASK))
        .forEach(
            line -> {
              known.add(line);
              known.add(Base64.getEncoder().withoutPadding().encodeToString(line.getBytes(UTF_8)));
            });
  }

  void hideIfSecret(String name, String value) {
    if (isSecretName(name)) {
      hide(value);
    }
  }

  /** Returns a copy of a Kubernetes object that is fit to show. */
  public ObjectNode object(ObjectNode object) {
    ObjectNode copy = object.deepCopy();
    copy.withObjectProperty("metadata").remove("managedFields");
    switch (copy.path("kind").asText()) {
      case "Secret" ->
          Stream.of("data", "stringData").forEach(field -> maskAll(copy.path(field), name -> true));
      case "StorageClass" -> maskUndeclared(copy);
      default -> {}
    }
    mask("", copy, false);
    return copy;
  }

  /** Returns a copy with nothing left of what was hidden since it was made. */
  ObjectNode again(ObjectNode masked) {
    ObjectNode copy = masked.deepCopy();
    mask("", copy, true);
    return copy;
  }

  public String text(String text) {
    String masked = text;
    for (String value : known) {
      masked = masked.replace(value, Secret.MASK);
    }
    return byShape(masked);
  }

  private static String byShape(String text) {
    String masked = text;
    for (Pattern shape : SHAPES) {
      masked = shape.matcher(masked).replaceAll("$1" + Matcher.quoteReplacement(Secret.MASK));
    }
    return masked;
  }

  /** A misspelt key, or a parameter of a plugin that is not here, may be a key all the same. */
  private void maskUndeclared(ObjectNode storageClass) {
    ClassObject view = new ClassObject(storageClass);
    Map<String, Boolean> isSecret = new TreeMap<>(String.CASE_INSENSITIVE_ORDER);
    plugins
        .apply(view.provisioner())
        .ifPresent(
            plugin ->
                plugin
                    .info()
                    .parameters()
                    .forEach(one -> isSecret.put(one.name(), one.isSecret())));
    Map<String, String> own = StandardKeys.of(view.parameters()).others();
    own.keySet().removeIf(name -> !isSecret.getOrDefault(name, true));
    own.forEach(
        (name, value) -> {
          if (isSecret.containsKey(name)
              || isSecretName(name)
              || value.length() >= SHORTEST_SUSPECT) {
            hide(value);
          }
        });
    maskAll(storageClass.path("parameters"), own::containsKey);
  }

  static void maskAll(JsonNode node, Predicate<String> names) {
    if (node instanceof ObjectNode fields) {
      Json.textMap(fields).keySet().stream()
          .filter(names)
          .forEach(name -> fields.put(name, Secret.MASK));
    }
  }

  private void mask(String field, JsonNode node, boolean seekKnown) {
    if (node instanceof ObjectNode object) {
      for (Map.Entry<String, JsonNode> entry : object.properties()) {
        entry.setValue(masked(field, entry.getKey(), entry.getValue(), seekKnown));
      }
    } else if (node instanceof ArrayNode array) {
      for (int i = 0; i < array.size(); i++) {
        array.set(i, masked("", field, array.get(i), seekKnown));
      }
    }
  }

  private JsonNode masked(String parent, String name, JsonNode value, boolean seekKnown) {
    if (!value.isTextual()) {
      mask(name, value, seekKnown);
      return value;
    }
    String text = value.asText();
    if (name.equals(LAST_APPLIED)) {
      return TextNode.valueOf(Secret.MASK);
    }
    if (FREE_FIELDS.contains(parent) && isSecretName(name)) {
      hide(text);
      return TextNode.valueOf(Secret.MASK);
    }
    if (name.equals("mountOptions") || name.equals(PersistentVolumes.MOUNT_OPTIONS_ANNOTATION)) {
      text = mountOptions(text);
    }
    return TextNode.valueOf(seekKnown ? text(text) : byShape(text));
  }

  /** A password may hold blanks and commas, so all that follows its name goes. */
  private String mountOptions(String options) {
    Matcher option = Pattern.compile("(?:^|,)\\s*([\\w.-]+)=").matcher(options);
    while (option.find()) {
      if (isSecretName(option.group(1))) {
        String rest = options.substring(option.end());
        hide(rest);
        hide(rest.replaceFirst(",.*", ""));
        return options.substring(0, option.end()) + Secret.MASK;
      }
    }
    return options;
  }

  private static boolean isSecretName(String name) {
    return SECRET_NAME.matcher(name).matches() && !REFERENCE_NAME.matcher(name).matches();
  }
}
