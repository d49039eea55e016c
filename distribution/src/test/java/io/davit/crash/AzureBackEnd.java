package io.davit.crash;

import static org.assertj.core.api.Assertions.assertThat;

import io.davit.api.Sizes;
import io.davit.api.Volume;
import io.davit.api.host.Http;
import io.davit.api.host.HttpRequest;
import io.davit.core.DavitBuilder;
import io.davit.standin.azure.Access;
import io.davit.standin.azure.AzureStandIn;
import io.davit.standin.azure.Item;
import io.davit.standin.azure.SmbServer;
import io.davit.testkit.FakeNode;
import java.util.Map;
import java.util.Set;
import java.util.TreeMap;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.atomic.AtomicInteger;

/** Azure Files, reached in one of the two ways. */
final class AzureBackEnd implements BackEnd {
  private static final String FILE = "folder/file";
  private static final String DATA = "precious";

  private final BuiltPlugin plugin = BuiltPlugin.borrow("azurefile");
  private final AtomicInteger removals = new AtomicInteger();
  private final Set<String> secrets = ConcurrentHashMap.newKeySet();
  private final FakeNode node = new FakeNode().installed("mount.cifs");
  private final AzureStandIn azure;
  private final Access access;

  AzureBackEnd(AzureStandIn.Way way) {
    secrets.add(AzureStandIn.CLIENT_SECRET);
    azure =
        AzureStandIn.start(
            "127.0.0.1",
            new SmbServer() {
              @Override
              public void putAccount(String account, String key) {
                secrets.add(key);
              }

              @Override
              public void removeShare(String account, String share) {
                removals.incrementAndGet();
              }
            });
    access = azure.access(way);
  }

  @Override
  public FakeNode node() {
    return node;
  }

  @Override
  public DavitBuilder connect(DavitBuilder builder) {
    return node.install(builder)
        .plugin(plugin.type())
        .decorate(Http.class, azure::confine)
        .decorate(Http.class, real -> request -> real.send(notingToken(request)));
  }

  @Override
  public String manifests() {
    return access.manifests(CLASS);
  }

  @Override
  public Map<String, Long> volumes() {
    // One account stays for later claims, by design. A second one is a double.
    assertThat(azure.subscription().accounts()).as("storage accounts").hasSizeLessThan(2);
    Map<String, Long> sizes = new TreeMap<>();
    azure
        .subscription()
        .shares()
        .forEach((name, share) -> sizes.put(name, share.quotaGib() * Sizes.GIB));
    return BackEnd.keyedByRemovals(sizes, removals.get());
  }

  @Override
  public void setData(Volume volume, boolean present) {
    String[] share = shareOf(volume);
    azure.subscription().putItem(share[0], share[1], "folder", Item.newDirectory());
    azure
        .subscription()
        .putItem(share[0], share[1], FILE, Item.newFile(present ? DATA : "replaced"));
  }

  @Override
  public boolean hasData(Volume volume) {
    String[] share = shareOf(volume);
    Item file = azure.subscription().items(share[0], share[1]).get(FILE);
    return file != null && file.content().equals(DATA);
  }

  /** Returns the account and the share. */
  private String[] shareOf(Volume volume) {
    return BackEnd.nameOf(volume, azure.subscription().shares().keySet()).split("/");
  }

  @Override
  public Set<String> snapshots() {
    return azure.subscription().snapshots().keySet();
  }

  @Override
  public Set<String> secrets() {
    return secrets;
  }

  @Override
  public void close() {
    plugin.giveBack();
    azure.close();
  }

  private HttpRequest notingToken(HttpRequest request) {
    String header = request.headers().getOrDefault("Authorization", "");
    if (header.startsWith("Bearer ")) {
      secrets.add(header.substring("Bearer ".length()));
    }
    return request;
  }
}
