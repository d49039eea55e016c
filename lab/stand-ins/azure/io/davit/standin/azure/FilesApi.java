package io.davit.standin.azure;

import static io.davit.standin.azure.Refusal.require;
import static java.nio.charset.StandardCharsets.UTF_8;
import static java.time.format.DateTimeFormatter.RFC_1123_DATE_TIME;

import io.davit.standin.azure.Subscription.Performance;
import io.davit.standin.azure.Subscription.Share;
import io.davit.standin.azure.Subscription.Snapshot;
import io.davit.standin.azure.Subscription.Stored;
import java.security.GeneralSecurityException;
import java.time.Duration;
import java.time.Instant;
import java.time.format.DateTimeParseException;
import java.util.Base64;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.NavigableMap;
import java.util.StringJoiner;
import java.util.TreeMap;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.Collectors;
import javax.crypto.Mac;
import javax.crypto.spec.SecretKeySpec;

/**
 * The Files API, under SharedKey. All accounts have one address here, so the signature tells which
 * is meant.
 */
final class FilesApi implements Api {
  private static final String QUOTA = "x-ms-share-quota";
  private static final String DELETED = "@deleted";
  private static final String MODIFIED = "Thu, 01 Jan 2026 00:00:00 GMT";
  private static final Pattern AUTHORIZATION = Pattern.compile("SharedKey ([a-z0-9]+):(.+)");
  private static final List<String> SIGNED_HEADERS =
      List.of(
          "content-encoding",
          "content-language",
          "content-length",
          "content-md5",
          "content-type",
          "date",
          "if-modified-since",
          "if-match",
          "if-none-match",
          "if-unmodified-since",
          "range");

  private final Subscription subscription;
  private final Habits habits;
  private final TreeApi trees;

  FilesApi(Subscription subscription, Habits habits) {
    this.habits = habits;
    this.subscription = subscription;
    trees = new TreeApi(subscription, habits);
  }

  @Override
  public Call identify(Incoming request) {
    String action = request.method() + " " + request.parameter("comp");
    if (action.equals("GET list") && request.path().equals("/")) {
      return Call.LIST_SHARES;
    }
    if (!request.parameter("restype").equals("share") || action.endsWith("filepermission")) {
      return TreeApi.identify(request);
    }
    // An empty time counts as none, so that the request is for the share itself.
    if (!request.parameter("sharesnapshot").isEmpty()) {
      require(action.matches("GET |DELETE "), 400, "ShareSnapshotOperationNotSupported");
      return action.equals("GET ") ? Call.GET_SNAPSHOT : Call.DELETE_SNAPSHOT;
    }
    return switch (action) {
      case "GET " -> Call.GET_SHARE;
      case "GET stats" -> Call.GET_SHARE_STATS;
      case "PUT " -> Call.CREATE_SHARE;
      case "PUT properties", "PUT metadata" -> Call.UPDATE_SHARE;
      case "PUT snapshot" -> Call.CREATE_SNAPSHOT;
      case "DELETE " -> Call.DELETE_SHARE;
      default -> throw new Refusal(405, "UnsupportedHttpVerb");
    };
  }

  @Override
  public Reply serve(Call call, Incoming request) {
    require(!habits.firewall, 403, "AuthorizationFailure");
    Stored account = authenticate(request);
    require(account.acceptsKeys, 403, "KeyBasedAuthenticationNotPermitted");
    String name = request.path().substring(1);
    String time = request.parameter("sharesnapshot");
    Reply reply =
        switch (call) {
          case LIST_SHARES -> list(account, request);
          case GET_SHARE -> {
            Share share = Subscription.get(account, name);
            yield properties(share.quotaGib(), share.metadata());
          }
          case GET_SHARE_STATS ->
              Reply.xml(
                  200,
                  element("ShareStats", element("ShareUsageBytes", Contents.usage(account, name))));
          case GET_SNAPSHOT -> {
            Snapshot snapshot = Contents.snapshot(account, name, time);
            yield properties(snapshot.quotaGib(), snapshot.metadata());
          }
          case CREATE_SNAPSHOT ->
              Reply.empty(201)
                  .with(
                      "x-ms-snapshot",
                      Contents.takeSnapshot(account, name, request.metadata()).time());
          case DELETE_SNAPSHOT -> {
            Refusal.requireHeader(
                request.header("x-ms-delete-snapshots").isEmpty(), "x-ms-delete-snapshots");
            Contents.deleteSnapshot(account, name, time);
            yield Reply.empty(202);
          }
          case CREATE_SHARE -> create(account, name, request);
          case UPDATE_SHARE -> update(account, Subscription.get(account, name), request);
          case DELETE_SHARE -> {
            subscription.delete(
                account, name, request.header("x-ms-delete-snapshots").startsWith("include"));
            yield Reply.empty(202);
          }
          default -> trees.serve(call, account, request);
        };
    return reply.with("ETag", "\"0x1\"").with("Last-Modified", MODIFIED);
  }

  private Reply create(Stored account, String name, Incoming request) {
    require(!account.shares.containsKey(name), 409, "ShareAlreadyExists");
    try {
      Performance asked =
          new Performance(
              request.header("x-ms-access-tier"),
              number(request, "x-ms-share-provisioned-iops", 0),
              number(request, "x-ms-share-provisioned-bandwidth-mibps", 0));
      subscription.put(account, name, number(request, QUOTA, 5120), request.metadata(), asked);
    } catch (Refusal refusal) {
      // This is all that the Files API says of a full account.
      throw refusal.code.startsWith("TotalShares") ? new Refusal(404, "ShareNotFound") : refusal;
    }
    return Reply.empty(201);
  }

  private Reply update(Stored account, Share old, Incoming request) {
    if (request.parameter("comp").equals("metadata")) {
      subscription.put(account, old.name(), old.quotaGib(), request.metadata(), Performance.UNSET);
    } else {
      subscription.put(
          account,
          old.name(),
          number(request, QUOTA, old.quotaGib()),
          old.metadata(),
          Performance.UNSET);
    }
    return Reply.empty(200);
  }

  private static Reply properties(int quotaGib, Map<String, String> metadata) {
    Map<String, String> headers = new HashMap<>();
    metadata.forEach((key, value) -> headers.put(Incoming.METADATA + key, value));
    return new Reply(200, headers, "").with(QUOTA, quotaGib);
  }

  private Reply list(Stored account, Incoming request) {
    String include = request.parameter("include");
    // A share is listed as a snapshot with no time, after those that have one.
    NavigableMap<String, Snapshot> all = new TreeMap<>();
    account.shares.forEach(
        (name, it) -> all.put(name + "@now", new Snapshot(name, "", it.quotaGib(), it.metadata())));
    if (include.contains("snapshots")) {
      all.putAll(account.snapshots);
    }
    if (include.contains("deleted")) {
      for (Subscription.Deleted kept : account.softDeleted) {
        Share it = kept.share();
        all.put(
            it.name() + DELETED + all.size(),
            new Snapshot(it.name(), "", it.quotaGib(), it.metadata()));
      }
    }
    List<String> rest =
        all.tailMap(request.parameter("marker")).keySet().stream()
            .filter(id -> id.startsWith(request.parameter("prefix")))
            .toList();
    int size = Math.min(subscription.pageSize(), rest.size());
    StringBuilder shares = new StringBuilder();
    for (String id : rest.subList(0, size)) {
      Snapshot share = all.get(id);
      String properties =
          element("Last-Modified", MODIFIED)
              + element("Etag", "0x1")
              + element("Quota", share.quotaGib());
      String metadata =
          share.metadata().entrySet().stream()
              .filter(entry -> include.contains("metadata"))
              .map(entry -> element(entry.getKey(), entry.getValue()))
              .collect(Collectors.joining());
      shares.append(
          element(
              "Share",
              element("Name", share.share())
                  + (share.time().isEmpty() ? "" : element("Snapshot", share.time()))
                  + (id.contains(DELETED) ? element("Deleted", true) : "")
                  + element("Properties", properties)
                  + element("Metadata", metadata)));
    }
    String next = size < rest.size() ? rest.get(size) : "";
    return Reply.xml(
        200,
        element("EnumerationResults", element("Shares", shares) + element("NextMarker", next)));
  }

  static String element(String name, Object content) {
    return "<" + name + ">" + content + "</" + name + ">";
  }

  private static int number(Incoming request, String header, int otherwise) {
    String text = request.header(header);
    Refusal.requireHeader(text.matches("\\d{0,9}"), header);
    return text.isEmpty() ? otherwise : Integer.parseInt(text);
  }

  private Stored authenticate(Incoming request) {
    require(
        request.header("x-ms-version").matches("20\\d\\d-\\d\\d-\\d\\d"),
        400,
        "MissingRequiredHeader");
    Refusal.requireHeader(
        request.header("x-ms-version").compareTo(habits.newestFilesApi) <= 0, "x-ms-version");
    Matcher signed = AUTHORIZATION.matcher(request.header("authorization"));
    require(signed.matches(), 401, "NoAuthenticationInformation");
    return subscription
        .find(signed.group(1))
        .filter(account -> isRecent(request) && sign(account, request).equals(signed.group(2)))
        .orElseThrow(() -> new Refusal(403, "AuthenticationFailed"));
  }

  private static boolean isRecent(Incoming request) {
    String date = request.headers().getOrDefault("x-ms-date", request.header("date"));
    try {
      Instant sent = RFC_1123_DATE_TIME.parse(date, Instant::from);
      return date.length() == MODIFIED.length()
          && Duration.between(sent, Instant.now()).abs().toMinutes() < 15;
    } catch (DateTimeParseException e) {
      return false;
    }
  }

  private static String sign(Stored account, Incoming request) {
    StringJoiner text = new StringJoiner("\n").add(request.method());
    for (String name : SIGNED_HEADERS) {
      boolean blank =
          (name.equals("content-length") && request.body().isEmpty())
              || (name.equals("date") && request.headers().containsKey("x-ms-date"));
      text.add(blank ? "" : request.header(name));
    }
    request
        .headers()
        .subMap("x-ms-", "x-ms.")
        .forEach((name, value) -> text.add(name + ":" + value));
    text.add("/" + account.account.name() + request.path());
    request.query().forEach((name, value) -> text.add(name + ":" + value));
    return hmac(account, text.toString());
  }

  static String hmac(Stored account, String text) {
    try {
      Mac mac = Mac.getInstance("HmacSHA256");
      mac.init(new SecretKeySpec(Base64.getDecoder().decode(account.key), "HmacSHA256"));
      return Base64.getEncoder().encodeToString(mac.doFinal(text.getBytes(UTF_8)));
    } catch (GeneralSecurityException e) {
      throw new IllegalStateException(e);
    }
  }

  @Override
  public Reply describe(Refusal refusal) {
    String error = element("Code", refusal.code) + element("Message", AzureStandIn.ERROR_TEXT);
    if (!refusal.header.isEmpty()) {
      error += element("HeaderName", refusal.header);
    }
    return Reply.xml(refusal.status, element("Error", error)).with("x-ms-error-code", refusal.code);
  }
}
