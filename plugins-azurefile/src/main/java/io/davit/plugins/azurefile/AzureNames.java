package io.davit.plugins.azurefile;

import io.davit.api.ErrorKind;
import io.davit.api.Names;
import java.util.Locale;
import java.util.Optional;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/** The rules for Azure's names, and the names that the plugin derives. */
final class AzureNames {
  private static final int SHARE_LENGTH = 63;
  private static final String SEPARATOR = "-dynamic-";

  /**
   * Long enough for {@code pvc-UUID}, and short enough to leave 14 characters for the cluster's
   * name.
   */
  private static final int VOLUME_LENGTH = 40;

  private static final String ACCOUNT = "[a-z0-9]{3,24}";
  private static final Pattern ACCOUNT_SECRET =
      Pattern.compile("azure-storage-account-(" + ACCOUNT + ")-secret");

  private AzureNames() {}

  /** Returns {@code CLUSTER-dynamic-VOLUME}. A part that must be changed to fit gains a digest. */
  static String shareFor(String cluster, String volume) {
    String back = Names.safe(volume, VOLUME_LENGTH);
    // A cluster name that contains "dynamic" is replaced by its digest. Otherwise two different
    // pairs of cluster and volume could give the same share name.
    String front =
        cluster.toLowerCase(Locale.ROOT).contains("dynamic")
            ? Names.digest(cluster, 14)
            : Names.safe(cluster, SHARE_LENGTH - SEPARATOR.length() - back.length());
    return front + SEPARATOR + back;
  }

  /** Returns {@code PREFIX-VOLUME}, with a digest if it must be changed to fit. */
  static String prefixedShare(String prefix, String volume) {
    return Names.safe(prefix + "-" + volume, SHARE_LENGTH);
  }

  static String sharePrefix(String text) {
    return check(text, "[a-z0-9][-a-z0-9]{0,19}", "a prefix: use at most 20 of a-z, 0-9 and '-'");
  }

  static String secretFor(String account) {
    return "azure-storage-account-" + account + "-secret";
  }

  /** Undoes {@link #secretFor}. */
  static Optional<String> accountOfSecret(String secret) {
    return Optional.of(ACCOUNT_SECRET.matcher(secret))
        .filter(Matcher::matches)
        .map(name -> name.group(1));
  }

  static String share(String text) {
    return check(
        text,
        "(?=.{3,63}$)[a-z0-9]+(-[a-z0-9]+)*",
        "a share name: use 3 to 63 of a-z, 0-9 and single inner '-'");
  }

  /** Checks a share's name, whose case SMB ignores, perhaps with a folder after it. */
  static String sharePath(String text) {
    String[] parts = text.split("/", 2);
    share(parts[0].toLowerCase(Locale.ROOT));
    if (parts.length > 1) {
      folder(parts[1]);
    }
    return text;
  }

  static String folder(String text) {
    for (String part : text.split("/", -1)) {
      check(part, "(?!\\.\\.?$)[^\\\\,\"\\p{Cntrl}]{0,255}", "a folder inside the share");
    }
    return text;
  }

  static String account(String text) {
    return check(text, ACCOUNT, "a storage account name: use 3 to 24 of a-z and 0-9");
  }

  static boolean isAccount(String text) {
    return text.matches(ACCOUNT);
  }

  static String resourceGroup(String text) {
    return check(
        text,
        "[-_.()\\p{L}\\p{Nd}]{1,90}(?<!\\.)",
        "a resource group name: use at most 90 letters, digits and -_.() with no '.' at the end");
  }

  /** Checks the id of a subscription, tenant or client; a tenant may also go by its domain. */
  static String id(String text) {
    return check(text, "\\p{Alnum}[-.\\p{Alnum}]{0,252}", "an id");
  }

  /** Returns Azure's short form of a location, such as {@code westeurope} for "West Europe". */
  static String location(String text) {
    check(text, "\\p{Alnum}[- \\p{Alnum}]{0,63}", "a location such as westeurope");
    return text.replace(" ", "").toLowerCase(Locale.ROOT);
  }

  static String domain(String text) {
    return check(text, "\\p{Alnum}([-.\\p{Alnum}]{0,220}\\p{Alnum})?", "a domain name");
  }

  static String host(String text) {
    return check(
        text,
        "\\p{Alnum}([-.\\p{Alnum}]{0,251}\\p{Alnum})?|(?=.*:.*:)[.:\\p{XDigit}]{2,45}",
        "a host name or IP address, which has no port and no brackets");
  }

  static String fileHost(String account, String suffix) {
    return account + ".file." + suffix;
  }

  private static String check(String text, String pattern, String what) {
    if (!text.matches(pattern)) {
      String shown = text.length() > 80 ? text.substring(0, 80) + "..." : text;
      throw ErrorKind.INVALID.error("\"%s\" is not %s", shown.replaceAll("\\p{Cntrl}", "?"), what);
    }
    return text;
  }
}
