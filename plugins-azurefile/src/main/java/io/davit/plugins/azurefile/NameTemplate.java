package io.davit.plugins.azurefile;

import io.davit.api.ErrorKind;
import java.util.List;
import java.util.Optional;
import java.util.function.Function;
import java.util.function.UnaryOperator;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/** A share's or folder's name that may hold the placeholders of Microsoft's driver. */
record NameTemplate(String text) {
  static final String CLAIM_NAME = "${pvc.metadata.name}";
  static final String CLAIM_NAMESPACE = "${pvc.metadata.namespace}";
  static final String VOLUME_NAME = "${pv.metadata.name}";

  private static final List<String> ALL = List.of(CLAIM_NAME, CLAIM_NAMESPACE, VOLUME_NAME);
  private static final Pattern PLACEHOLDER = Pattern.compile("\\$\\{[^}]{0,80}}");

  /** Refuses text that no claim could turn into a name that keeps the rule. */
  static NameTemplate parse(String text, UnaryOperator<String> rule) {
    NameTemplate template = new NameTemplate(text);
    String unused = rule.apply(template.fill(placeholder -> Optional.of("xyz")));
    return template;
  }

  boolean usesClaim() {
    return text.contains(CLAIM_NAME) || text.contains(CLAIM_NAMESPACE);
  }

  String fill(Function<String, Optional<String>> values) {
    return PLACEHOLDER
        .matcher(text)
        .replaceAll(found -> Matcher.quoteReplacement(valueOf(found.group(), values)));
  }

  private static String valueOf(String placeholder, Function<String, Optional<String>> values) {
    if (!ALL.contains(placeholder)) {
      throw ErrorKind.INVALID.error("%s is none of %s", placeholder, String.join(", ", ALL));
    }
    return values
        .apply(placeholder)
        .orElseThrow(
            () -> ErrorKind.INVALID.error("%s has no value, since no claim is known", placeholder));
  }
}
