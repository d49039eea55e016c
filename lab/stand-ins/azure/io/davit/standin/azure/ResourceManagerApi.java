package io.davit.standin.azure;

import static io.davit.standin.azure.Refusal.require;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.node.ObjectNode;
import io.davit.standin.azure.Subscription.Account;
import io.davit.standin.azure.Subscription.Performance;
import io.davit.standin.azure.Subscription.Share;
import io.davit.standin.azure.Subscription.Snapshot;
import io.davit.standin.azure.Subscription.Stored;
import java.net.URI;
import java.util.Comparator;
import java.util.HashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.TreeMap;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.Stream;

/** The Microsoft.Storage resource provider: accounts, their keys and their shares. */
final class ResourceManagerApi implements Api {
  private static final String VERSION = "2024-01-01";
  private static final String SNAPSHOT = "x-ms-snapshot";
  private static final Pattern PATH =
      Pattern.compile(
          "/subscriptions/(?<subscription>[^/]+)/resourceGroups/(?<group>[^/]+)"
              + "/providers/Microsoft\\.Storage/storageAccounts(?:/(?<account>[^/]+)"
              + "(?<rest>/listKeys|/creation|/fileServices/default|/fileServices/default/shares(?:/(?<share>[^/]+))?)?)?");
  private static final Map<String, Call> CALLS =
      Map.ofEntries(
          Map.entry("GET accounts", Call.LIST_ACCOUNTS),
          Map.entry("GET account", Call.GET_ACCOUNT),
          Map.entry("PUT account", Call.CREATE_ACCOUNT),
          Map.entry("GET /creation", Call.POLL_CREATION),
          Map.entry("POST /listKeys", Call.LIST_KEYS),
          Map.entry("PUT /fileServices/default", Call.SET_FILE_SERVICE),
          Map.entry("GET /fileServices/default/shares", Call.LIST_SHARES),
          Map.entry("GET share", Call.GET_SHARE),
          Map.entry("PUT share", Call.CREATE_SHARE),
          Map.entry("PATCH share", Call.UPDATE_SHARE),
          Map.entry("DELETE share", Call.DELETE_SHARE));

  private final Subscription subscription;
  private final LoginApi login;
  private final Throttling throttling;
  private final Set<Call> forbidden;
  private final URI address;
  private final Habits habits;

  ResourceManagerApi(
      Subscription subscription,
      LoginApi login,
      Throttling throttling,
      Set<Call> forbidden,
      URI address,
      Habits habits) {
    this.habits = habits;
    this.subscription = subscription;
    this.login = login;
    this.throttling = throttling;
    this.forbidden = forbidden;
    this.address = address;
  }

  @Override
  public Call identify(Incoming request) {
    Matcher path = path(request);
    String target;
    if (path.group("share") != null) {
      target = "share";
    } else if (path.group("rest") != null) {
      target = path.group("rest");
    } else {
      target = path.group("account") == null ? "accounts" : "account";
    }
    Call call = CALLS.get(request.method() + " " + target);
    require(call != null, 405, "HttpMethodNotSupported");
    if (call == Call.CREATE_SHARE && request.parameter("$expand").contains("snapshots")) {
      return Call.CREATE_SNAPSHOT;
    }
    // With an empty time, as with none, the request is for the share itself.
    if (request.header(SNAPSHOT).isEmpty()) {
      return call;
    }
    require(call == Call.GET_SHARE || call == Call.DELETE_SHARE, 400, "UnsupportedHeader");
    return call == Call.GET_SHARE ? Call.GET_SNAPSHOT : Call.DELETE_SNAPSHOT;
  }

  private static Matcher path(Incoming request) {
    Matcher path = PATH.matcher(request.path());
    require(path.matches(), 400, "InvalidResourceType");
    return path;
  }

  @Override
  public Reply serve(Call call, Incoming request) {
    Matcher path = path(request);
    String group = path.group("group");
    require(login.accepts(request.header("authorization")), 401, "InvalidAuthenticationToken");
    require(request.parameter("api-version").equals(VERSION), 400, "InvalidApiVersionParameter");
    require(
        path.group("subscription").equals(AzureStandIn.SUBSCRIPTION), 404, "SubscriptionNotFound");
    require(!forbidden.contains(call), 403, "AuthorizationFailed");
    require(
        Set.of(AzureStandIn.GROUP, AzureStandIn.OTHER_GROUP).contains(group),
        404,
        "ResourceGroupNotFound");
    throttling.charge(call);
    if (call == Call.LIST_ACCOUNTS) {
      Stream<Stored> accounts =
          subscription.after(request.parameter("$skipToken")).stream()
              .filter(stored -> stored.account.group().equals(group));
      return page(request, accounts.map(ResourceManagerApi::render));
    }
    if (call == Call.CREATE_ACCOUNT) {
      return create(request, group, path.group("account"));
    }
    boolean child = request.path().contains("/fileServices/");
    Stored account =
        subscription
            .find(path.group("account"))
            .filter(stored -> stored.account.group().equals(group))
            .orElseThrow(
                () -> new Refusal(404, child ? "ParentResourceNotFound" : "ResourceNotFound"));
    if (call == Call.POLL_CREATION && !account.ready()) {
      return accepted(request.path()).with("Retry-After", 1);
    }
    if (call == Call.GET_ACCOUNT || call == Call.POLL_CREATION) {
      return Reply.json(200, render(account));
    }
    require(account.ready(), 409, "StorageAccountIsNotProvisioned");
    return within(account, call, request, path.group("share"));
  }

  private Reply within(Stored account, Call call, Incoming request, String name) {
    return switch (call) {
      case LIST_KEYS ->
          Reply.json(
              200,
              Map.of(
                  "keys",
                  List.of(Map.of("keyName", "key1", "value", account.key, "permissions", "FULL"))));
      case SET_FILE_SERVICE -> {
        account.softDelete =
            request
                .json()
                .at("/properties/shareDeleteRetentionPolicy/enabled")
                .asBoolean(account.softDelete);
        yield Reply.json(200, request.json());
      }
      case LIST_SHARES -> page(request, listing(account, request));
      case GET_SHARE -> {
        ObjectNode share = Reply.JSON.valueToTree(render(Subscription.get(account, name), true));
        if (request.parameter("$expand").equals("stats")) {
          share.withObject("/properties").put("shareUsageBytes", Contents.usage(account, name));
        }
        yield Reply.json(200, share);
      }
      case CREATE_SHARE ->
          Reply.json(account.shares.containsKey(name) ? 200 : 201, put(account, name, request));
      case UPDATE_SHARE -> {
        Subscription.get(account, name);
        yield Reply.json(200, put(account, name, request));
      }
      case DELETE_SHARE -> {
        if (!account.shares.containsKey(name)) {
          yield Reply.empty(204);
        }
        // Unless told otherwise, this API takes the snapshots too.
        subscription.delete(account, name, !request.parameter("$include").equals("none"));
        yield Reply.empty(200);
      }
      case CREATE_SNAPSHOT -> {
        Map<String, String> metadata = texts(request.json().at("/properties/metadata"));
        yield Reply.json(201, render(Contents.takeSnapshot(account, name, metadata), true));
      }
      case GET_SNAPSHOT ->
          Reply.json(200, render(Contents.snapshot(account, name, request.header(SNAPSHOT)), true));
      case DELETE_SNAPSHOT -> {
        Contents.deleteSnapshot(account, name, request.header(SNAPSHOT));
        yield Reply.empty(200);
      }
      default -> throw new IllegalArgumentException(call.name());
    };
  }

  /**
   * As in Azure, a listing leaves the metadata out, and snapshots and deleted shares unless they
   * are asked for.
   */
  private static Stream<Map<String, Object>> listing(Stored account, Incoming request) {
    Stream<Map<String, Object>> deleted =
        account.softDeleted.stream()
            .filter(any -> request.parameter("$expand").contains("deleted"))
            .map(
                kept ->
                    Map.of(
                        "name",
                        kept.share().name(),
                        "properties",
                        Map.of("shareQuota", kept.share().quotaGib(), "deleted", true)));
    Stream<Map<String, Object>> snapshots =
        account.snapshots.values().stream()
            .filter(any -> request.parameter("$expand").contains("snapshots"))
            .map(snapshot -> render(snapshot, false));
    return Stream.concat(
            account.shares.values().stream().map(share -> render(share, false)),
            Stream.concat(deleted, snapshots))
        .filter(entry -> position(entry).startsWith(request.parameter("$filter")))
        .filter(entry -> position(entry).compareTo(request.parameter("$skipToken")) > 0)
        .sorted(Comparator.comparing(ResourceManagerApi::position));
  }

  private static String position(Map<String, Object> entry) {
    return entry.get("name")
        + Reply.JSON.valueToTree(entry).at("/properties/snapshotTime").asText().replace(':', '.');
  }

  private Map<String, Object> put(Stored account, String name, Incoming request) {
    JsonNode wanted = request.json().path("properties");
    Share old = account.shares.getOrDefault(name, new Share(name, 5120, Map.of(), 0));
    Map<String, String> metadata = new TreeMap<>();
    if (habits.mergesMetadata || !wanted.has("metadata")) {
      metadata.putAll(old.metadata());
    }
    metadata.putAll(texts(wanted.path("metadata")));
    Performance asked =
        new Performance(
            wanted.path("accessTier").asText(),
            wanted.path("provisionedIops").asInt(),
            wanted.path("provisionedBandwidthMibps").asInt());
    int quotaGib = wanted.path("shareQuota").asInt(old.quotaGib());
    return render(subscription.put(account, name, quotaGib, metadata, asked), true);
  }

  private Reply create(Incoming request, String group, String name) {
    JsonNode body = request.json();
    Account wanted =
        new Account(
            name,
            group,
            body.at("/sku/name").asText(),
            body.path("location").asText().toLowerCase(Locale.ROOT).replace(" ", ""),
            texts(body.path("tags")));
    boolean large = body.at("/properties/largeFileSharesState").asText().equals("Enabled");
    require(
        Set.of(AzureStandIn.LOCATION, "eastus").contains(wanted.location()),
        400,
        "LocationNotAvailableForResourceType");
    require(
        body.path("kind").asText().equals(Subscription.kindFor(wanted.sku())),
        400,
        "InvalidValuesForRequestParameters");
    require(
        !large
            || wanted
                .sku()
                .matches(
                    habits.largeSharesWithReadAccess
                        ? "Standard_.*"
                        : "Standard_(LRS|ZRS|GRS|GZRS)"),
        400,
        "InvalidValuesForRequestParameters");
    require(
        body.at("/properties/supportsHttpsTrafficOnly").asBoolean(),
        403,
        "RequestDisallowedByPolicy");
    require(wanted.tags().size() <= 50, 400, "InvalidTag");
    Optional<Stored> existing = subscription.find(name);
    if (existing.isPresent()) {
      // Azure would change the account to fit; no client of ours may ask for that.
      require(existing.get().account.equals(wanted), 409, "StorageAccountAlreadyTaken");
      require(existing.get().ready(), 409, "StorageAccountOperationInProgress");
      return Reply.json(200, render(existing.get()));
    }
    Stored account = subscription.create(wanted);
    account.largeShares = large;
    account.createdWith = body.path("properties");
    account.acceptsKeys =
        !habits.policyTurnsKeysOff
            && account.createdWith.path("allowSharedKeyAccess").asBoolean(true);
    String operation = request.path() + "/creation";
    Reply reply =
        switch (habits.polling) {
          case LOCATION -> accepted(operation);
          case LOCATION_ON_ANOTHER_HOST ->
              Reply.empty(202).with("Location", "https://127.0.0.1:1" + operation);
          case ASYNC_OPERATION -> Reply.empty(202).with("Azure-AsyncOperation", link(operation));
        };
    return reply.with("Retry-After", account.ready() ? 0 : 1);
  }

  private Reply accepted(String path) {
    return Reply.empty(202).with("Location", link(path));
  }

  private String link(String path) {
    return address + path + "?api-version=" + VERSION;
  }

  private Reply page(Incoming request, Stream<Map<String, Object>> rest) {
    int size = subscription.pageSize();
    List<Map<String, Object>> entries = rest.limit(size + 1L).toList();
    if (entries.size() <= size) {
      return Reply.json(200, Map.of("value", entries));
    }
    StringBuilder next = new StringBuilder(link(request.path()));
    Stream.of("$expand", "$filter")
        .filter(name -> !request.parameter(name).isEmpty())
        .forEach(name -> next.append("&" + name + "=" + request.parameter(name)));
    next.append("&$skipToken=" + position(entries.get(size - 1)));
    return Reply.json(200, Map.of("value", entries.subList(0, size), "nextLink", next.toString()));
  }

  private static Map<String, String> texts(JsonNode object) {
    Map<String, String> texts = new TreeMap<>();
    object.properties().forEach(field -> texts.put(field.getKey(), field.getValue().asText()));
    return texts;
  }

  private static Map<String, Object> render(Stored stored) {
    Account account = stored.account;
    return Map.of(
        "name", account.name(),
        "location", account.location(),
        "kind", Subscription.kindFor(account.sku()),
        "sku", Map.of("name", account.sku()),
        "tags", account.tags(),
        "properties",
            Map.of(
                "provisioningState",
                stored.ready() ? "Succeeded" : "Creating",
                "allowSharedKeyAccess",
                stored.acceptsKeys,
                "primaryEndpoints",
                Map.of(
                    "file",
                    "https://%s.%sfile.%s/"
                        .formatted(account.name(), stored.dnsZone, AzureStandIn.STORAGE_SUFFIX)),
                "keyCreationTime",
                Map.of("key1", stored.keyMadeAt.toString())));
  }

  private static Map<String, Object> render(Share share, boolean withMetadata) {
    Map<String, Object> properties = new HashMap<>(Map.of("shareQuota", share.quotaGib()));
    if (withMetadata && !share.metadata().isEmpty()) {
      properties.put("metadata", share.metadata());
    }
    return Map.of("name", share.name(), "properties", properties);
  }

  private static Map<String, Object> render(Snapshot snapshot, boolean withMetadata) {
    Map<String, Object> properties = new HashMap<>(Map.of("snapshotTime", snapshot.time()));
    if (withMetadata) {
      properties.put("metadata", snapshot.metadata());
    }
    return Map.of("name", snapshot.share(), "properties", properties);
  }

  @Override
  public Reply describe(Refusal refusal) {
    return Reply.json(
        refusal.status,
        Map.of("error", Map.of("code", refusal.code, "message", AzureStandIn.ERROR_TEXT)));
  }
}
