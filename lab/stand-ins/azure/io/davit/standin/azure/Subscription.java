package io.davit.standin.azure;

import static io.davit.standin.azure.Refusal.require;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.node.MissingNode;
import java.security.SecureRandom;
import java.time.Duration;
import java.time.Instant;
import java.util.ArrayList;
import java.util.Base64;
import java.util.Collection;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.NavigableMap;
import java.util.Optional;
import java.util.SortedMap;
import java.util.TreeMap;
import java.util.regex.Pattern;

/** The accounts and shares, and the rules that hold whichever API is used. */
public final class Subscription {
  /** A share as it stands. */
  public record Share(String name, int quotaGib, Map<String, String> metadata, int snapshots) {}

  /** A share's tier, IOPS and throughput; empty or 0 where none is set. */
  public record Performance(String tier, int iops, int mibPerSecond) {
    static final Performance UNSET = new Performance("", 0, 0);
  }

  /** A share's snapshot, which has the share's metadata unless it was given its own. */
  public record Snapshot(String share, String time, int quotaGib, Map<String, String> metadata) {
    String id() {
      return share + "@" + time;
    }
  }

  /** A share that soft delete keeps. */
  record Deleted(Share share, Performance performance) {}

  /** An account as it was created. */
  public record Account(
      String name, String group, String sku, String location, Map<String, String> tags) {}

  /** An account with all that can change in it. */
  static final class Stored {
    final Account account;
    final NavigableMap<String, Share> shares = new TreeMap<>();
    final NavigableMap<String, Snapshot> snapshots = new TreeMap<>();

    /** By a share's name or a snapshot's id. */
    final Map<String, Tree> trees = new HashMap<>();

    final Map<String, Instant> deleting = new HashMap<>();
    final Map<String, Performance> performance = new HashMap<>();
    final List<Deleted> softDeleted = new ArrayList<>();
    JsonNode createdWith = MissingNode.getInstance();
    boolean softDelete = true;
    boolean acceptsKeys = true;
    String dnsZone = "";
    Instant readyAt = Instant.MIN;
    Instant keyMadeAt = Instant.EPOCH;
    String key = "";
    Instant lastSnapshot = Instant.EPOCH;
    boolean largeShares;

    Stored(Account account) {
      this.account = account;
    }

    boolean ready() {
      return !Instant.now().isBefore(readyAt);
    }
  }

  private static final Pattern SKU =
      Pattern.compile(
          "Standard_(LRS|ZRS|GRS|GZRS|RAGRS|RAGZRS)|StandardV2_(LRS|ZRS|GRS|GZRS)"
              + "|Premium(V2)?_[LZ]RS");

  private final NavigableMap<String, Stored> accounts = new TreeMap<>();
  private final SmbServer smb;
  private Duration creationTime = Duration.ZERO;
  private Duration deletionTime = Duration.ZERO;
  private int pageSize = 3;

  Subscription(SmbServer smb) {
    this.smb = smb;
  }

  /** Sets how long a new account takes; by default it is ready at the first poll. */
  public synchronized void creationTime(Duration time) {
    creationTime = time;
  }

  /** Sets how long a deleted share's name answers {@code ShareBeingDeleted}. */
  public synchronized void deletionTime(Duration time) {
    deletionTime = time;
  }

  /** Sets the length of a listing's pages; the default, 3, makes most clients turn one. */
  public synchronized void pageSize(int entries) {
    pageSize = entries;
  }

  /** Adds an account that is ready, as its owner would. */
  public synchronized void addAccount(String name, String sku, Map<String, String> tags) {
    create(new Account(name, AzureStandIn.GROUP, sku, AzureStandIn.LOCATION, tags)).readyAt =
        Instant.MIN;
  }

  /** Sets an account's {@code allowSharedKeyAccess}. */
  public synchronized void acceptKeys(String account, boolean allowed) {
    accounts.get(account).acceptsKeys = allowed;
  }

  /** Gives an account's hosts a further label, as in an Azure DNS zone. */
  public synchronized void putInDnsZone(String account, String zone) {
    accounts.get(account).dnsZone = zone + ".";
  }

  /** Returns the {@code properties} of the request that created an account. */
  public synchronized JsonNode createdWith(String account) {
    return accounts.get(account).createdWith;
  }

  public synchronized Performance performance(String account, String share) {
    return accounts.get(account).performance.get(share);
  }

  public synchronized List<Share> softDeleted(String account) {
    return accounts.get(account).softDeleted.stream().map(Deleted::share).toList();
  }

  public synchronized void removeAccount(String name) {
    accounts.remove(name).shares.keySet().forEach(share -> smb.removeShare(name, share));
  }

  /** Removes a share behind Davit's back. */
  public synchronized void removeShare(String account, String name) {
    forget(accounts.get(account), name);
    smb.removeShare(account, name);
  }

  /** Adds a share with no metadata, as the account's owner would. */
  public synchronized void addShare(String account, String name, int quotaGib) {
    addShare(account, name, quotaGib, Map.of());
  }

  public synchronized void addShare(
      String account, String name, int quotaGib, Map<String, String> metadata) {
    put(accounts.get(account), name, quotaGib, metadata, Performance.UNSET);
  }

  /** Takes a snapshot as Azure Backup would, and returns its time. */
  public synchronized String addSnapshot(String account, String name) {
    return Contents.takeSnapshot(accounts.get(account), name, Map.of()).time();
  }

  /** Takes a snapshot with this metadata, as a request that arrives late would. */
  public synchronized String addSnapshot(
      String account, String name, Map<String, String> metadata) {
    return Contents.takeSnapshot(accounts.get(account), name, metadata).time();
  }

  public synchronized void removeSnapshot(String account, String share, String time) {
    Contents.deleteSnapshot(accounts.get(account), share, time);
  }

  /** Returns every snapshot, by {@code ACCOUNT/SHARE@TIME}. */
  public synchronized SortedMap<String, Snapshot> snapshots() {
    SortedMap<String, Snapshot> all = new TreeMap<>();
    accounts.forEach(
        (account, stored) -> stored.snapshots.forEach((id, it) -> all.put(account + "/" + id, it)));
    return all;
  }

  /** Writes a file or a directory, whose parent must exist. The root's path is empty. */
  public synchronized void putItem(String account, String share, String path, Item item) {
    Contents.tree(accounts.get(account), share, null).set(path, item);
  }

  /** Returns a share's files and directories, by path. */
  public synchronized SortedMap<String, Item> items(String account, String share) {
    SortedMap<String, Item> all = new TreeMap<>();
    all.putAll(Contents.tree(accounts.get(account), share, null).snapshot().items);
    return all;
  }

  /** Replaces the account's first key, and returns the new one. */
  public synchronized String rotateKey(String account) {
    Stored stored = accounts.get(account);
    byte[] key = new byte[64];
    new SecureRandom().nextBytes(key);
    stored.key = Base64.getEncoder().encodeToString(key);
    stored.keyMadeAt = Instant.now();
    smb.putAccount(account, stored.key);
    return stored.key;
  }

  public synchronized String key(String account) {
    return accounts.get(account).key;
  }

  public synchronized List<Account> accounts() {
    return accounts.values().stream().map(stored -> stored.account).toList();
  }

  /** Returns every share, by {@code ACCOUNT/SHARE}. */
  public synchronized SortedMap<String, Share> shares() {
    SortedMap<String, Share> all = new TreeMap<>();
    accounts.forEach(
        (account, stored) ->
            stored.shares.forEach((name, share) -> all.put(account + "/" + name, share)));
    return all;
  }

  Optional<Stored> find(String account) {
    return Optional.ofNullable(accounts.get(account));
  }

  Collection<Stored> after(String account) {
    return accounts.tailMap(account, false).values();
  }

  int pageSize() {
    return pageSize;
  }

  Stored create(Account account) {
    require(account.name().matches("[a-z0-9]{3,24}"), 400, "AccountNameInvalid");
    require(SKU.matcher(account.sku()).matches(), 400, "InvalidAccountType");
    Stored stored = new Stored(account);
    stored.readyAt = Instant.now().plus(creationTime);
    accounts.put(account.name(), stored);
    rotateKey(account.name());
    return stored;
  }

  static String kindFor(String sku) {
    return sku.startsWith("Standard_") ? "StorageV2" : "FileStorage";
  }

  static Share get(Stored account, String name) {
    checkName(name);
    require(account.shares.containsKey(name), 404, "ShareNotFound");
    return account.shares.get(name);
  }

  /** Creates or changes a share. Like Azure, it lets a quota be lowered. */
  Share put(
      Stored account, String name, int quotaGib, Map<String, String> metadata, Performance ifNew) {
    checkName(name);
    require(
        !Instant.now().isBefore(account.deleting.getOrDefault(name, Instant.MIN)),
        409,
        "ShareBeingDeleted");
    Performance performance =
        account.shares.containsKey(name)
            ? account.performance.get(name)
            : Limits.granted(account.account.sku(), quotaGib, ifNew);
    Limits.check(account, name, quotaGib, performance);
    require(
        metadata.keySet().stream().allMatch(key -> key.matches("[A-Za-z_]\\w*")),
        400,
        "InvalidMetadata");
    require(
        (String.join("", metadata.keySet()) + String.join("", metadata.values())).length() <= 8192,
        400,
        "MetadataTooLarge");
    Share old = account.shares.get(name);
    Share share =
        new Share(name, quotaGib, Map.copyOf(metadata), old == null ? 0 : old.snapshots());
    smb.putShare(account.account.name(), name, quotaGib);
    account.shares.put(name, share);
    account.trees.computeIfAbsent(name, key -> new Tree(smb.folder(account.account.name(), name)));
    account.performance.put(name, performance);
    return share;
  }

  void delete(Stored account, String name, boolean withSnapshots) {
    require(get(account, name).snapshots() == 0 || withSnapshots, 409, "ShareHasSnapshots");
    smb.removeShare(account.account.name(), name);
    Share share = forget(account, name);
    if (account.softDelete) {
      account.softDeleted.add(new Deleted(share, account.performance.get(name)));
    }
    account.deleting.put(name, Instant.now().plus(deletionTime));
  }

  /** Snapshots go with their share. */
  private static Share forget(Stored account, String name) {
    account.snapshots.values().removeIf(snapshot -> snapshot.share().equals(name));
    account.trees.keySet().removeIf(id -> id.equals(name) || id.startsWith(name + "@"));
    return account.shares.remove(name);
  }

  private static void checkName(String name) {
    require(name.length() >= 3 && name.length() <= 63, 400, "OutOfRangeInput");
    require(name.matches("[a-z0-9]+(-[a-z0-9]+)*"), 400, "InvalidResourceName");
  }
}
