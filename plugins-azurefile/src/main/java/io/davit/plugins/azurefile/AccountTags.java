package io.davit.plugins.azurefile;

import io.davit.api.ErrorKind;
import java.util.Map;
import java.util.TreeMap;
import java.util.regex.Pattern;
import java.util.stream.Stream;

/** The tags of the accounts that the plugin creates: the class's, and its own marks. */
final class AccountTags {
  static final String INSTALLATION = "davit-installation";
  static final String SECRET_NAMESPACE = "davit-secret-namespace";

  /** Set only on an account whose settings are not the defaults. */
  static final String SETTINGS = "davit-settings";

  private static final int MOST = 50;

  private AccountTags() {}

  /** Reads {@code k1=v1,k2=v2}, leaving room for as many of Davit's own tags. */
  static Map<String, String> parse(String text, String delimiter, int ownTags) {
    Map<String, String> tags = new TreeMap<>(String.CASE_INSENSITIVE_ORDER);
    for (String pair : text.split(Pattern.quote(delimiter), -1)) {
      String[] parts = pair.split("=", 2);
      if (parts.length != 2 || parts[0].isBlank()) {
        throw ErrorKind.INVALID.error(
            "\"%.80s\" is not a tag: write k1=v1%sk2=v2", pair, delimiter);
      }
      String name = parts[0].strip();
      String value = parts[1].strip();
      if (!name.matches("[^<>%&\\\\?/\\p{Cntrl}]{1,128}") || value.length() > 256) {
        throw ErrorKind.INVALID.error(
            "tag \"%.80s\": a name has at most 128 characters and none of <>%%&\\?/, and a value at"
                + " most 256",
            name);
      }
      if (Stream.of(INSTALLATION, SECRET_NAMESPACE, SETTINGS).anyMatch(name::equalsIgnoreCase)) {
        throw ErrorKind.INVALID.error("tag \"%s\" is Davit's own", name);
      }
      if (tags.put(name, value) != null) {
        throw ErrorKind.INVALID.error("tag \"%s\" is given twice", name);
      }
      if (tags.size() > MOST - ownTags) {
        throw ErrorKind.INVALID.error("an account has room for %d tags", MOST - ownTags);
      }
    }
    return tags;
  }
}
