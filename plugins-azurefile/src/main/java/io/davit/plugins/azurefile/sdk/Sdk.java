package io.davit.plugins.azurefile.sdk;

import com.azure.core.credential.AccessToken;
import com.azure.core.util.SharedExecutorService;
import com.github.benmanes.caffeine.cache.Cache;
import io.davit.api.Request;
import io.davit.api.Secret;
import io.davit.api.host.Caches;
import io.davit.api.host.Http;
import io.davit.api.host.Locks;
import io.davit.plugins.azurefile.model.Accounts;
import io.davit.plugins.azurefile.model.Endpoint;
import io.davit.plugins.azurefile.model.ResourceGroup;
import io.davit.plugins.azurefile.model.ShareSnapshot;
import io.davit.plugins.azurefile.model.SharedLoads;
import io.davit.plugins.azurefile.model.Shares;
import io.davit.plugins.azurefile.model.Tree;
import io.davit.plugins.azurefile.model.TreeCopier;
import jakarta.inject.Inject;
import jakarta.inject.Singleton;
import java.time.Duration;
import java.time.Instant;
import reactor.core.scheduler.Schedulers;

/** Makes clients, each for one call. They share their tokens and the pauses that Azure asks for. */
@Singleton
public final class Sdk {
  private final Http http;
  private final SharedLoads<BearerHttp.Grant, AccessToken> tokens;
  private final Cache<String, Instant> pauses;
  private final Cache<String, ShareSnapshot> snapshots;

  @Inject
  Sdk(Http http, Caches caches, Locks locks) {
    this.http = http;
    tokens = new SharedLoads<>("token", Duration.ofHours(1), caches, locks);
    pauses = caches.create(PatientHttp.LONGEST_PAUSE, 1000);
    snapshots = caches.create(Duration.ofHours(12), 10_000);
  }

  public Accounts accounts(ResourceGroup group, Request call) {
    Http patient = new PatientHttp(http, call, pauses, group.subscription());
    return new ManagedAccounts(
        group, new BearerHttp(patient, group, tokens), call, snapshots.asMap());
  }

  public Shares shares(Endpoint endpoint, String account, Secret key, Request call) {
    return new KeyedShares(endpoint, account, key, new PatientHttp(http, call, pauses, account));
  }

  public TreeCopier copier(Tree source, Tree target, Request call) {
    return new KeyedCopier(requests(source, call), requests(target, call));
  }

  private FileRequests requests(Tree tree, Request call) {
    return new FileRequests(tree, new PatientHttp(http, call, pauses, tree.access().account()));
  }

  /** Stops whatever threads the SDK has started, which would pin the plugin's class loader. */
  public void close() {
    Schedulers.shutdownNow();
    SharedExecutorService.getInstance().reset();
  }
}
