package io.davit.standin.azure;

import static io.davit.standin.azure.Refusal.require;
import static io.davit.standin.azure.Refusal.requireHeader;

import io.davit.standin.azure.Subscription.Stored;
import java.net.URI;
import java.time.Instant;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.function.Supplier;

/** Copy File. A copy that is pending moves on each time that its target's properties are read. */
final class Copies {
  private static final String SOURCE = "x-ms-copy-source";

  /** The state of the last copy to a file. */
  static final class Copy {
    String status = "pending";
    private final String url;
    private final Item result;
    private final Supplier<Boolean> sourceExists;
    private int pollsLeft;

    private Copy(String url, Item result, Supplier<Boolean> sourceExists, int polls) {
      this.url = url;
      this.result = result;
      this.sourceExists = sourceExists;
      pollsLeft = polls;
    }
  }

  private final Subscription subscription;
  private final Habits habits;

  Copies(Subscription subscription, Habits habits) {
    this.subscription = subscription;
    this.habits = habits;
  }

  Reply start(Stored account, Address target, Incoming request) {
    String url = request.header(SOURCE);
    requireHeader(url.length() <= 2048 && url.matches("https://[!-~]+"), SOURCE);
    URI uri = URI.create(url);
    Map<String, String> query = Incoming.decode(Objects.toString(uri.getRawQuery(), ""));
    Address from = Address.of(uri.getRawPath(), request.header("x-ms-source-allow-trailing-dot"));
    Stored owner = authorize(account, uri.getHost(), from, query);
    Supplier<Optional<Item>> source =
        () -> {
          try {
            Tree tree = Contents.tree(owner, from.share(), query.get("sharesnapshot"));
            return Optional.of(tree.get(from.path(), false));
          } catch (Refusal gone) {
            return Optional.empty();
          }
        };
    Item result =
        copyOf(source.get().orElseThrow(() -> new Refusal(404, "CannotVerifyCopySource")), request);
    Tree tree = Contents.tree(account, target.share(), null);
    TreeApi.requireWritable(
        tree, target.path(), request.header("x-ms-file-copy-ignore-readonly").equals("true"));
    Contents.requireRoom(account, target.share(), result.content().length());
    tree.create(target.path(), result.withContent("", result.contentType()));
    int polls = Math.max(habits.pollsPerCopy, owner.equals(account) ? 0 : 1);
    Copy copy = new Copy(url, result, () -> source.get().isPresent(), polls);
    tree.copies.put(target.path(), copy);
    if (polls == 0) {
      copy.status = "success";
      tree.set(target.path(), result);
    }
    return Reply.empty(202).with("x-ms-copy-status", copy.status);
  }

  /** Lets a file's copy move on, and returns the headers that describe it. */
  Map<String, String> poll(Tree tree, String path) {
    Copy copy = tree.copies.get(path);
    if (copy == null) {
      return Map.of();
    }
    if (copy.status.equals("pending") && --copy.pollsLeft <= 0) {
      copy.status =
          copy.sourceExists.get()
              ? Objects.toString(habits.copyEndings.poll(), "success")
              : "failed";
      if (copy.status.equals("success")) {
        tree.set(path, copy.result);
      }
    }
    int size = copy.result.content().length();
    int done = copy.status.equals("success") ? size : size / 2;
    return Map.of(
        "x-ms-copy-status",
        copy.status,
        "x-ms-copy-progress",
        done + "/" + size,
        SOURCE,
        copy.url,
        "x-ms-copy-status-description",
        copy.status.equals("failed") ? "500 " + AzureStandIn.ERROR_TEXT + " " + copy.url : "");
  }

  /** Content and metadata come along. All else is lost unless its header asks for it. */
  private static Item copyOf(Item source, Incoming request) {
    Item fresh = Item.newFile("");
    Item.Times times =
        new Item.Times(
            pick(request, "creation-time", source, fresh).times().created(),
            pick(request, "last-write-time", source, fresh).times().written(),
            pick(request, "change-time", source, fresh).times().changed());
    Map<String, String> metadata = request.metadata();
    return source
        .with(
            pick(request, "attributes", source, fresh).attributes(),
            times,
            pick(request, "permission-copy-mode", source, fresh).permission())
        .withMetadata(metadata.isEmpty() ? source.metadata() : metadata);
  }

  private static Item pick(Incoming request, String property, Item source, Item fresh) {
    return request.header("x-ms-file-" + property).equals("source") ? source : fresh;
  }

  /** The target's key covers a source in its own account. Any other needs a SAS. */
  private Stored authorize(Stored target, String host, Address from, Map<String, String> query) {
    boolean named = host.endsWith(AzureStandIn.STORAGE_SUFFIX);
    return subscription.after("").stream()
        .filter(account -> !named || host.startsWith(account.account.name() + "."))
        .filter(
            account ->
                query.containsKey("sig") ? grants(account, from, query) : account.equals(target))
        .findFirst()
        .orElseThrow(() -> new Refusal(403, "CannotVerifyCopySource"));
  }

  private static boolean grants(Stored account, Address from, Map<String, String> sas) {
    String resource = "/file/" + account.account.name() + "/" + from.share();
    StringBuilder signed = new StringBuilder();
    for (String field : "sp st se - si sip spr sv rscc rscd rsce rscl rsct".split(" ", -1)) {
      String own = "f".equals(sas.get("sr")) ? resource + "/" + from.path() : resource;
      signed.append('\n').append(field.equals("-") ? own : sas.getOrDefault(field, ""));
    }
    require(sas.containsKey("se") && sas.containsKey("sv"), 403, "CannotVerifyCopySource");
    return account.acceptsKeys
        && FilesApi.hmac(account, signed.substring(1)).equals(sas.get("sig"))
        && sas.getOrDefault("sp", "").contains("r")
        && Instant.parse(sas.get("se")).isAfter(Instant.now());
  }
}
