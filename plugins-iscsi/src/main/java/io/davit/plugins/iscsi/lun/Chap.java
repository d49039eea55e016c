package io.davit.plugins.iscsi.lun;

import io.davit.api.ErrorKind;
import io.davit.api.Secret;
import io.davit.api.SecretData;
import io.davit.api.host.Command;
import java.util.Collections;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;

/**
 * CHAP credentials, under the in-tree Secret's keys, which are also open-iscsi's setting names.
 *
 * @param prefix {@link #SESSION} or {@link #DISCOVERY}
 * @param values by the last part of their key
 */
public record Chap(String prefix, Map<String, Secret> values) {
  public static final String SESSION = "node.session.auth.";
  public static final String DISCOVERY = "discovery.sendtargets.auth.";
  public static final String USER = "username";
  public static final String PASSWORD = "password";
  public static final String MUTUAL_USER = "username_in";
  public static final String MUTUAL_PASSWORD = "password_in";
  public static final List<String> FIELDS = List.of(USER, PASSWORD, MUTUAL_USER, MUTUAL_PASSWORD);

  private static final int MAX_BYTES = 255;

  public static Chap none(String prefix) {
    return new Chap(prefix, Map.of());
  }

  /** Takes whichever of the four keys the Secret has. */
  public static Chap from(SecretData secret, String prefix) {
    Map<String, Secret> values = new TreeMap<>();
    for (String field : FIELDS) {
      secret
          .find(prefix + field)
          .filter(value -> !value.isEmpty())
          .ifPresent(value -> values.put(field, checked(prefix + field, value)));
    }
    return new Chap(prefix, Collections.unmodifiableMap(values));
  }

  public boolean isEmpty() {
    return values.isEmpty();
  }

  /** Returns a field, or empty text. */
  public String reveal(String field) {
    return values.getOrDefault(field, Secret.of("")).reveal();
  }

  /** Masks the passwords. A short user name would mask parts of every message. */
  public Command hiddenIn(Command command) {
    return command.hiding(Secret.of(reveal(PASSWORD))).hiding(Secret.of(reveal(MUTUAL_PASSWORD)));
  }

  /** open-iscsi keeps a value as one line of a file. */
  private static Secret checked(String key, Secret value) {
    if (value.revealBytes().length > MAX_BYTES
        || value.reveal().chars().anyMatch(Character::isISOControl)) {
      throw ErrorKind.INVALID.error(
          "the Secret's \"%s\" must be one line of at most %d bytes; is there a line break at its"
              + " end?",
          key, MAX_BYTES);
    }
    return value;
  }
}
