package io.davit.crash;

import static org.awaitility.Awaitility.await;

import io.davit.api.Sizes;
import io.davit.api.host.Http;
import io.davit.api.host.HttpRequest;
import io.davit.api.host.HttpResponse;
import io.davit.core.DavitBuilder;
import io.davit.standin.heketi.HeketiStandIn;
import io.davit.standin.heketi.HeketiVolume;
import io.davit.testkit.FakeNode;
import java.time.Duration;
import java.util.Map;
import java.util.Set;
import java.util.stream.Collectors;

/**
 * GlusterFS through Heketi. A job lasts for two further requests, whoever sends them, so that a
 * retry meets the job of the run that was killed, and every run sends the same requests.
 */
final class HeketiBackEnd implements BackEnd {
  private static final int REQUESTS_PER_JOB = 2;

  private final BuiltPlugin plugin = BuiltPlugin.borrow("glusterfs");
  private final HeketiStandIn heketi = HeketiStandIn.builder().start();
  private final FakeNode node = new FakeNode().installed("mount.glusterfs");
  private int requestsDuringJob;

  HeketiBackEnd() {
    heketi.jobs().hold();
  }

  @Override
  public FakeNode node() {
    return node;
  }

  @Override
  public DavitBuilder connect(DavitBuilder builder) {
    return node.install(builder)
        .plugin(plugin.type())
        .decorate(Http.class, real -> request -> send(real, request));
  }

  /** An inline key and the in-tree name, so that a Secret and Endpoints are published too. */
  @Override
  public String manifests() {
    return BackEnd.storageClass(
        "kubernetes.io/glusterfs",
        Map.of("resturl", heketi.url(), "restuser", "admin", "restuserkey", HeketiStandIn.KEY));
  }

  @Override
  public Map<String, Long> volumes() {
    finishJobs();
    return heketi.volumes().stream()
        .collect(Collectors.toMap(HeketiVolume::id, volume -> volume.sizeGib() * Sizes.GIB));
  }

  @Override
  public Set<String> secrets() {
    return Set.of(HeketiStandIn.KEY);
  }

  @Override
  public void close() {
    plugin.giveBack();
    heketi.close();
  }

  private synchronized HttpResponse send(Http client, HttpRequest request) {
    if (heketi.jobs().inFlight() > 0 && requestsDuringJob++ == REQUESTS_PER_JOB) {
      finishJobs();
    }
    return client.send(request);
  }

  private synchronized void finishJobs() {
    requestsDuringJob = 0;
    if (heketi.jobs().inFlight() > 0) {
      heketi.jobs().release();
      await()
          .dontCatchUncaughtExceptions()
          .pollInSameThread()
          .pollInterval(Duration.ofMillis(1))
          .atMost(Duration.ofMinutes(1))
          .until(() -> heketi.jobs().inFlight() == 0);
      heketi.jobs().hold();
    }
  }
}
