package io.davit.standin.azure;

import static io.davit.standin.azure.FilesApi.element;
import static io.davit.standin.azure.Refusal.require;
import static io.davit.standin.azure.Refusal.requireHeader;
import static java.nio.charset.StandardCharsets.UTF_8;

import io.davit.standin.azure.Subscription.Stored;
import java.net.URLEncoder;
import java.time.Instant;
import java.util.Base64;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/** The Files API's operations on directories, files and permissions. */
final class TreeApi {
  private static final String KEY = "x-ms-file-permission-key";
  private static final Pattern RANGE = Pattern.compile("bytes=(\\d+)-(\\d+)");

  private final Subscription subscription;
  private final Copies copies;

  TreeApi(Subscription subscription, Habits habits) {
    this.subscription = subscription;
    copies = new Copies(subscription, habits);
  }

  static Call identify(Incoming request) {
    return switch (request.method()
        + " "
        + request.parameter("restype")
        + " "
        + request.parameter("comp")) {
      case "GET share filepermission" -> Call.GET_PERMISSION;
      case "PUT share filepermission" -> Call.CREATE_PERMISSION;
      case "GET directory list" -> Call.LIST_DIRECTORY;
      case "GET directory ", "HEAD directory " -> Call.GET_DIRECTORY;
      case "PUT directory " -> Call.CREATE_DIRECTORY;
      case "PUT directory properties", "PUT directory metadata" -> Call.UPDATE_DIRECTORY;
      case "HEAD  " -> Call.GET_FILE;
      case "GET  " -> Call.READ_RANGE;
      case "PUT  " ->
          request.header("x-ms-copy-source").isEmpty() ? Call.CREATE_FILE : Call.COPY_FILE;
      case "PUT  range" -> Call.WRITE_RANGE;
      case "PUT  properties" -> Call.UPDATE_FILE;
      default -> throw new Refusal(400, "InvalidQueryParameterValue");
    };
  }

  Reply serve(Call call, Stored account, Incoming request) {
    Address address = Address.of(request.path(), request.header("x-ms-allow-trailing-dot"));
    String snapshot = request.query().get("sharesnapshot");
    require(snapshot == null || !request.method().equals("PUT"), 400, "InvalidQueryParameterValue");
    Tree tree = Contents.tree(account, address.share(), snapshot);
    Tree live = Contents.tree(account, address.share(), null);
    String path = address.path();
    return switch (call) {
      case GET_PERMISSION ->
          Reply.json(200, Map.of("permission", live.permission(request.header(KEY))));
      case CREATE_PERMISSION ->
          Reply.empty(201).with(KEY, live.keyOf(request.json().path("permission").asText()));
      case LIST_DIRECTORY -> list(tree, path, request);
      case GET_DIRECTORY -> describe(tree.get(path, true), live, Map.of());
      case GET_FILE -> {
        Map<String, String> copy = copies.poll(tree, path);
        Item file = tree.get(path, false);
        yield describe(file, live, copy)
            .with("Content-Length", file.content().length())
            .with("Content-Type", file.contentType());
      }
      case READ_RANGE -> {
        String content = tree.get(path, false).content();
        int[] range = range(request, content);
        yield Reply.bytes(206, content.substring(range[0], Math.min(range[1], content.length())));
      }
      case COPY_FILE -> copies.start(account, address, request);
      case CREATE_DIRECTORY -> {
        require(!tree.items.containsKey(path), 409, "ResourceAlreadyExists");
        tree.create(path, changed(Item.newDirectory(), tree, request));
        tree.set(path, tree.get(path, true).withMetadata(request.metadata()));
        yield Reply.empty(201);
      }
      case CREATE_FILE -> {
        requireHeader(request.header("x-ms-type").equals("file"), "x-ms-type");
        requireWritable(tree, path, false);
        int size = Integer.parseInt(request.header("x-ms-content-length"));
        Contents.requireRoom(account, address.share(), size);
        Item file = Item.newFile("\0".repeat(size)).withMetadata(request.metadata());
        tree.create(path, changed(file, tree, request));
        yield Reply.empty(201);
      }
      case WRITE_RANGE -> write(tree, path, request);
      case UPDATE_DIRECTORY, UPDATE_FILE -> {
        Item old = tree.get(path, call == Call.UPDATE_DIRECTORY);
        requireWritable(tree, path, true);
        tree.set(
            path,
            request.parameter("comp").equals("metadata")
                ? old.withMetadata(request.metadata()).writtenNow()
                : changed(old, tree, request));
        yield Reply.empty(200);
      }
      default -> throw new IllegalArgumentException(call.name());
    };
  }

  static void requireWritable(Tree tree, String path, boolean evenIfReadOnly) {
    Copies.Copy copy = tree.copies.get(path);
    require(copy == null || !copy.status.equals("pending"), 409, "PendingCopyOperation");
    Item old = tree.items.get(path);
    require(
        evenIfReadOnly || old == null || !old.attributes().contains("ReadOnly"),
        409,
        "ReadOnlyAttribute");
  }

  private static Reply write(Tree tree, String path, Incoming request) {
    Item file = tree.get(path, false);
    requireWritable(tree, path, false);
    requireHeader(request.header("x-ms-write").equals("update"), "x-ms-write");
    int[] range = range(request, file.content());
    require(range[1] <= file.content().length(), 416, "InvalidRange");
    require(request.body().length() <= 4 << 20, 413, "RequestBodyTooLarge");
    requireHeader(request.body().length() == range[1] - range[0], "Content-Length");
    String content =
        new StringBuilder(file.content()).replace(range[0], range[1], request.body()).toString();
    tree.set(path, file.withContent(content, file.contentType()).writtenNow());
    return Reply.empty(201);
  }

  /** Returns the first byte and the one after the last. */
  private static int[] range(Incoming request, String content) {
    Matcher range = RANGE.matcher(request.header("x-ms-range"));
    requireHeader(range.matches(), "x-ms-range");
    int first = Integer.parseInt(range.group(1));
    require(first < content.length(), 416, "InvalidRange");
    return new int[] {first, Integer.parseInt(range.group(2)) + 1};
  }

  /** What no header names stays, except the change time and a file's content type. */
  private static Item changed(Item old, Tree tree, Incoming request) {
    Item.Times times =
        new Item.Times(
            time(request, "creation", old.times().created()),
            time(request, "last-write", old.times().written()),
            time(request, "change", Item.Times.now().changed()));
    String attributes = request.headers().getOrDefault("x-ms-file-attributes", old.attributes());
    String key = request.header(KEY);
    String type = request.headers().getOrDefault("x-ms-content-type", Item.BINARY);
    return old.with(
            attributes.replace(" ", ""),
            times,
            key.isEmpty() ? old.permission() : tree.permission(key))
        .withContent(old.content(), old.directory() ? "" : type);
  }

  private static Instant time(Incoming request, String which, Instant otherwise) {
    String header = "x-ms-file-" + which + "-time";
    String text = request.header(header);
    requireHeader(text.isEmpty() || Contents.isTime(text), header);
    return text.isEmpty() ? otherwise : Instant.parse(text);
  }

  private static Reply describe(Item item, Tree live, Map<String, String> more) {
    Map<String, String> headers = new HashMap<>(more);
    item.metadata().forEach((name, value) -> headers.put(Incoming.METADATA + name, value));
    return new Reply(200, headers, "")
        .with("x-ms-file-attributes", item.attributes().replace("|", " | "))
        .with("x-ms-file-creation-time", Item.format(item.times().created()))
        .with("x-ms-file-last-write-time", Item.format(item.times().written()))
        .with("x-ms-file-change-time", Item.format(item.times().changed()))
        .with(KEY, live.keyOf(item.permission()));
  }

  private Reply list(Tree tree, String directory, Incoming request) {
    tree.get(directory, true);
    String first = new String(Base64.getDecoder().decode(request.parameter("marker")), UTF_8);
    List<String> rest =
        tree.children(directory).stream()
            .filter(path -> path.compareToIgnoreCase(first) >= 0)
            .toList();
    int asked = Integer.parseInt(request.query().getOrDefault("maxresults", "5000"));
    int size = Math.min(Math.min(asked, subscription.pageSize()), rest.size());
    StringBuilder entries = new StringBuilder();
    for (String path : rest.subList(0, size)) {
      Item item = tree.items.get(path);
      String name = name(path.substring(path.lastIndexOf('/') + 1));
      String length = element("Content-Length", item.content().length());
      entries.append(
          item.directory()
              ? element("Directory", name + "<Properties />")
              : element("File", name + element("Properties", length)));
    }
    String next =
        size < rest.size()
            ? Base64.getEncoder().encodeToString(rest.get(size).getBytes(UTF_8))
            : "";
    return Reply.xml(
        200,
        element("EnumerationResults", element("Entries", entries) + element("NextMarker", next)));
  }

  /** XML cannot hold two of the characters that a name can. */
  private static String name(String name) {
    return name.chars().anyMatch(c -> c >= 0xfffe)
        ? "<Name Encoded=\"true\">" + URLEncoder.encode(name, UTF_8).replace("+", "%20") + "</Name>"
        : element("Name", name.replace("&", "&amp;"));
  }
}
