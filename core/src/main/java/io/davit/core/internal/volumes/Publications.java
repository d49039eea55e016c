package io.davit.core.internal.volumes;

import io.davit.api.ObjectRef;
import io.davit.api.ProvisionResult;
import io.davit.core.internal.host.HostServices;
import java.util.Arrays;
import java.util.HashMap;
import java.util.Map;
import java.util.Optional;
import java.util.stream.Stream;

/** The Secrets and address lists that belong to one volume, and how they are recorded. */
final class Publications {
  /** A comma list of NAMESPACE/NAME. */
  private static final String SECRETS = "davit.io/secrets";

  /** A comma list of NAMESPACE/NAME=LABEL. */
  private static final String ADDRESSES = "davit.io/addresses";

  private Publications() {}

  /**
   * Returns the entries, for a volume's attributes or its intent, that say what to remove later.
   */
  static Map<String, String> record(ProvisionResult result, Optional<ObjectRef> ownKey) {
    Map<String, String> entries = new HashMap<>();

    result.secrets().stream()
        .filter(secret -> !secret.isShared())
        .forEach(secret -> entries.merge(SECRETS, secret.ref().toString(), Publications::join));
    // The volume's own key is listed last and so removed last: a repeated delete needs it.
    ownKey.ifPresent(ref -> entries.merge(SECRETS, ref.toString(), Publications::join));
    result
        .addresses()
        .forEach(
            list ->
                entries.merge(ADDRESSES, list.ref() + "=" + list.labelName(), Publications::join));
    return entries;
  }

  static boolean areIn(Map<String, String> record) {
    return record.containsKey(SECRETS) || record.containsKey(ADDRESSES);
  }

  static void publish(HostServices host, ProvisionResult result) {
    result.secrets().forEach(secret -> host.secrets().put(secret.ref(), secret.data()));
    result.addresses().forEach(host.store()::putAddresses);
  }

  static void removeSecrets(HostServices host, Map<String, String> record) {
    secretsOf(record).forEach(ref -> host.secrets().remove(ref));
  }

  static Stream<ObjectRef> secretsOf(Map<String, String> record) {
    return entries(record, SECRETS).map(ObjectRef::parse);
  }

  static void removeAddresses(HostServices host, Map<String, String> record) {
    entries(record, ADDRESSES)
        .map(entry -> entry.split("=", 2))
        .filter(parts -> parts.length == 2)
        .forEach(parts -> host.store().removeAddresses(ObjectRef.parse(parts[0]), parts[1]));
  }

  private static Stream<String> entries(Map<String, String> record, String key) {
    return Stream.ofNullable(record.get(key)).flatMap(list -> Arrays.stream(list.split(",")));
  }

  private static String join(String list, String entry) {
    return list + "," + entry;
  }
}
