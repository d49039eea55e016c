package io.davit.core.internal.overrides;

import static java.util.stream.Collectors.joining;
import static java.util.stream.Collectors.toCollection;

import java.util.Collections;
import java.util.Locale;
import java.util.Map;
import java.util.Set;
import java.util.TreeSet;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.Stream;

/** The servers in a comma list of {@code HOST}, {@code HOST:PORT} or URLs. */
final class AddressList {
  private static final String IPV6 = "(?=[^/]*:[^/]*:)[\\p{XDigit}:.]+";
  private static final Pattern HOST = Pattern.compile("\\w[-\\w.]*|" + IPV6);

  /** What stands before the host, the host, and what follows it. */
  private static final Pattern ENTRY =
      Pattern.compile("(?s)(\\w+://|)(\\[[^]]*]|" + IPV6 + "$|[^:/]*)(.*)");

  private AddressList() {}

  static boolean isHost(String text) {
    String host = bare(text);
    return HOST.matcher(host).matches() && (!host.matches("[\\d.]+") || isIpv4(host));
  }

  /** Returns whether the text cannot be a mistyped name. */
  static boolean isNumeric(String text) {
    return isIpv4(text) || bare(text).matches(IPV6);
  }

  static Set<String> hosts(String list) {
    return entries(list).map(entry -> bare(entry.group(2))).collect(toCollection(TreeSet::new));
  }

  /** Replaces hosts, which are given {@link #bare}, and keeps their ports and paths. */
  static String replace(String list, Map<String, String> moves, boolean alwaysBrackets) {
    if (Collections.disjoint(hosts(list), moves.keySet())) {
      return list;
    }
    return entries(list)
        .map(entry -> replace(entry, moves, alwaysBrackets))
        .distinct()
        .collect(joining(","));
  }

  static String bare(String host) {
    return host.replaceFirst("^\\[(.*)]$", "$1").toLowerCase(Locale.ROOT);
  }

  private static String replace(Matcher entry, Map<String, String> moves, boolean alwaysBrackets) {
    String host = moves.get(bare(entry.group(2)));
    if (host == null) {
      return entry.group();
    }
    boolean standsAlone = entry.group().equalsIgnoreCase(bare(entry.group(2)));
    boolean brackets = host.contains(":") && (alwaysBrackets || !standsAlone);
    return entry.group(1) + (brackets ? "[" + host + "]" : host) + entry.group(3);
  }

  private static boolean isIpv4(String text) {
    return text.matches("((25[0-5]|2[0-4]\\d|1?\\d?\\d)(\\.(?!$)|$)){4}");
  }

  private static Stream<Matcher> entries(String list) {
    return Stream.of(list.split(","))
        .map(String::strip)
        .filter(entry -> !entry.isEmpty())
        .map(ENTRY::matcher)
        .filter(Matcher::matches);
  }
}
