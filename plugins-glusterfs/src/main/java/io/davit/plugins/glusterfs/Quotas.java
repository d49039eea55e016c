package io.davit.plugins.glusterfs;

import io.davit.api.Backoff;
import io.davit.api.ErrorKind;
import io.davit.api.Request;
import io.davit.api.host.Locks;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.OptionalLong;
import java.util.TreeMap;
import java.util.UUID;
import java.util.concurrent.atomic.AtomicLong;
import java.util.function.Predicate;
import java.util.function.Supplier;
import java.util.regex.Pattern;
import java.util.stream.Stream;

/**
 * The directory quotas of one volume.
 *
 * <p>None is changed while a peer is down. Adding or removing a limit raises the version of the
 * volume's quota configuration, but not the volume's own. When the peer returns, its glusterd sees
 * the difference, marks the volume as awaiting an import ({@code glusterd_compare_friend_volume}),
 * and starts no brick of a marked volume. The import that would replace the marked volume returns
 * early because the volume's version is no newer ({@code glusterd_import_friend_volume}). So the
 * bricks stay down, through every restart, until some other change raises that version.
 *
 * @param healthyChecks counts this process's checks that found all peers up, and is 0 after one
 *     that did not
 */
record Quotas(
    GlusterServer server,
    PoolAccess access,
    Locks locks,
    AtomicLong healthyChecks,
    Request request) {
  private static final String DEEM_STATFS = "features.quota-deem-statfs";

  /** Lets {@code df} show the limit, and has bricks count at every write instead of each minute. */
  private static final Map<String, String> SETTINGS =
      Map.of(DEEM_STATFS, "on", "features.soft-timeout", "0", "features.hard-timeout", "0");

  private static final Pattern NO_HELPER =
      Pattern.compile(
          "Failed to start aux mount|Transport endpoint is not connected"
              + "|Software caused connection abort");

  /** About three seconds of pauses. Bricks that are down give the same errors for good. */
  private static final int HELPER_TRIES = 8;

  boolean isOn() {
    return hasQuota(options(server.greeting()));
  }

  boolean showsInStatfs() {
    return isOn() && "on".equals(options(server.greeting()).get(DEEM_STATFS));
  }

  OptionalLong limit(String directory) {
    return read(directory, "hard_limit");
  }

  /** Returns empty if the volume's quota is off, so that nothing is counted. */
  OptionalLong used(String directory) {
    return read(directory, "used_space");
  }

  private OptionalLong read(String directory, String field) {
    if (!isOn()) {
      return OptionalLong.empty();
    }
    // Gluster has only one helper mount for listing quotas, so listings take turns.
    GlusterXml list =
        awaitingHelper(
            () -> locks.call(access.lockKey("quota"), () -> quota("list", "/" + directory)),
            // With a dead helper, a listing succeeds and is empty.
            answer -> answer.succeeded() ? answer.text(field).isEmpty() : lacksHelper(answer));
    String bytes = list.orThrow("read the quota").text(field);
    if (bytes.equals("N/A")) {
      return OptionalLong.empty();
    }
    if (!bytes.matches("\\d{1,18}")) {
      throw ErrorKind.UNAVAILABLE.error("Gluster did not tell the quota of %s", directory);
    }
    return OptionalLong.of(Long.parseLong(bytes));
  }

  /**
   * Sets a limit, switching the volume's quota on if need be.
   *
   * @param first runs once it is known that the limit can be set, and again for each further try
   */
  void setLimit(String directory, long bytes, Runnable first) {
    Runnable prepared =
        () -> {
          if (!isPrepared(options(server.greeting()))) {
            prepare();
          }
          first.run();
        };
    change(prepared, "limit-usage", "/" + directory, String.valueOf(bytes))
        .orThrow("set the quota");
  }

  void removeLimit(String directory) {
    GlusterXml answer = change(() -> {}, "remove", "/" + directory);
    if (!answer.error().matches("(?s).*(No data available|Quota is disabled).*")) {
      answer.orThrow("remove the quota");
    }
  }

  /**
   * Repeats a command whose helper mount has failed. glusterd starts a client for each quota
   * command, and that ends at once if the client of the command before still holds the lock on
   * their pid file.
   */
  private GlusterXml awaitingHelper(Supplier<GlusterXml> command, Predicate<GlusterXml> failed) {
    Backoff backoff = Backoff.jittered(request);
    GlusterXml answer = command.get();
    for (int tries = 1; tries < HELPER_TRIES && failed.test(answer); tries++) {
      backoff.pauseOr(
          ErrorKind.UNAVAILABLE
              .error("glusterd could not mount volume %s for a quota command", access.volume())
              .withDetail(answer.error()));
      answer = command.get();
    }
    return answer;
  }

  private static boolean lacksHelper(GlusterXml answer) {
    return NO_HELPER.matcher(answer.error()).find();
  }

  private GlusterXml change(Runnable first, String... arguments) {
    return awaitingHelper(() -> tryChange(first, arguments), Quotas::lacksHelper);
  }

  /** Gluster refuses a second command on a volume rather than queue it, so changes queue here. */
  private GlusterXml tryChange(Runnable first, String... arguments) {
    long checksBefore = healthyChecks.get();
    return locks.call(
        access.lockKey("quota"),
        () -> {
          // Skip the peer check if one has passed while this change waited for the lock.
          if (healthyChecks.get() <= checksBefore) {
            requireAllPeers();
          }
          Optional<GlusterXml> peers = Optional.empty();
          try {
            first.run();
            GlusterServer.Change change = server.change(quotaCommand(arguments));
            peers = change.peers();
            return change.answer();
          } finally {
            coverForLostPeers(peers);
          }
        });
  }

  private void prepare() {
    Map<String, String> options =
        options(server.gluster("volume", "info", access.volume()).orThrow("describe the volume"));
    if (!hasQuota(options)) {
      request.notice("switching on the quota of Gluster volume " + access.volume());
      quota("enable").orThrow("switch on the volume's quota");
    }
    Map<String, String> missing = new TreeMap<>(SETTINGS);
    missing.entrySet().removeAll(options.entrySet());
    missing.forEach(this::set);
  }

  /**
   * Sets a dummy option to raise the volume's version if a peer went down during the change. Only a
   * higher version makes that peer catch up when it returns.
   */
  private void coverForLostPeers(Optional<GlusterXml> peers) {
    List<String> lost = absentPeers(peers);
    if (!lost.isEmpty()) {
      set("user.davit-resync", UUID.randomUUID().toString());
      request.notice(
          "%s went down during a quota change: if its bricks stay offline once it is back, restart"
                  .formatted(String.join(", ", lost))
              + " its glusterd");
    }
  }

  void requireAllPeers() {
    List<String> absent = absentPeers(Optional.empty());
    if (!absent.isEmpty()) {
      throw ErrorKind.UNAVAILABLE.error(
          "Gluster peer %s is down, and a quota change now would keep its bricks from starting"
              + " again: bring it back first",
          String.join(", ", absent));
    }
  }

  /** Asks the server, unless it has just given its {@code peer status}. */
  private List<String> absentPeers(Optional<GlusterXml> given) {
    long healthy = healthyChecks.getAndSet(0);
    List<String> absent =
        given
            .orElseGet(() -> server.gluster("peer", "status"))
            .orThrow("list its peers")
            .all("peer")
            .stream()
            .filter(
                peer ->
                    !peer.text("connected").equals("1")
                        || !peer.text("stateStr").equals("Peer in Cluster"))
            .map(peer -> peer.text("hostname"))
            .map(host -> Servers.isValid(host) ? host : "(unnamed)")
            .toList();
    if (absent.isEmpty()) {
      healthyChecks.set(healthy + 1);
    }
    return absent;
  }

  private static Map<String, String> options(GlusterXml info) {
    Map<String, String> options = new HashMap<>();
    info.all("option").forEach(option -> options.put(option.text("name"), option.text("value")));
    return options;
  }

  private static boolean hasQuota(Map<String, String> options) {
    return "on".equals(options.get("features.quota"));
  }

  private static boolean isPrepared(Map<String, String> options) {
    return hasQuota(options) && options.entrySet().containsAll(SETTINGS.entrySet());
  }

  private void set(String name, String value) {
    // "volume set" refuses the time-outs, which have commands of their own.
    GlusterXml answer =
        name.endsWith("-timeout")
            ? quota(name.substring(name.indexOf('.') + 1), value)
            : server.gluster("volume", "set", access.volume(), name, value);
    answer.orThrow("set " + name);
  }

  private GlusterXml quota(String... arguments) {
    return server.gluster(quotaCommand(arguments));
  }

  private String[] quotaCommand(String... arguments) {
    return Stream.concat(Stream.of("volume", "quota", access.volume()), Stream.of(arguments))
        .toArray(String[]::new);
  }
}
