package io.davit.lab.soak;

import static io.davit.lab.migration.Stranded.API;
import static io.davit.lab.migration.Stranded.OWN;
import static io.davit.lab.migration.Stranded.soon;
import static org.assertj.core.api.Assertions.assertThat;

import com.fasterxml.jackson.databind.node.ObjectNode;
import io.davit.api.Sizes;
import io.davit.core.internal.cluster.ApiResource;
import io.davit.core.internal.cluster.Meta;
import io.davit.core.internal.cluster.StoredIntent;
import io.davit.core.internal.cluster.StoredSnapshotIntent;
import io.davit.core.internal.cluster.WellKnownNames;
import io.davit.core.internal.objects.Json;
import io.davit.lab.migration.Stranded;
import io.davit.lab.support.Archive;
import io.davit.lab.support.Cluster;
import io.davit.lab.support.Shell;
import io.davit.lab.support.SnapshotSupport;
import io.davit.standin.azure.AzureStandIn;
import io.davit.standin.heketi.HeketiStandIn;
import io.davit.standin.heketi.HeketiVolume;
import java.io.IOException;
import java.nio.file.Files;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.Random;
import java.util.TreeMap;
import java.util.concurrent.CompletableFuture;
import java.util.stream.Stream;

/** The program behind {@code lab/soak}. The seed fixes what is asked for, but not the timing. */
public final class Soak {
  private static final int KILLS_PER_AUDIT = 3;

  private final Random random;
  private final HeketiStandIn heketi;
  private final AzureStandIn azure;
  private final Tenant tenant;
  private final Archive davit = new Archive(Archive.labState("soak-home"));

  private Soak(long seed, HeketiStandIn heketi, AzureStandIn azure) {
    this.random = new Random(seed);
    this.heketi = heketi;
    this.azure = azure;
    this.tenant = new Tenant(random);
  }

  /** Takes the seed and the number of kills. */
  public static void main(String[] arguments) {
    int exit = 0;
    try (HeketiStandIn heketi =
            HeketiStandIn.builder().jobDuration(Duration.ofMillis(400)).start();
        AzureStandIn azure = AzureStandIn.start();
        SnapshotSupport unused = SnapshotSupport.install()) {
      new Soak(Long.parseLong(arguments[0]), heketi, azure).run(Integer.parseInt(arguments[1]));
    } catch (RuntimeException | AssertionError | InterruptedException | IOException e) {
      System.err.println("soak: failed with the seed " + arguments[0] + ": " + e);
      exit = 1;
    }
    System.exit(exit);
  }

  private void run(int kills) throws InterruptedException, IOException {
    addClasses();
    try (Shell.Running controller = lead()) {
      try {
        tenant.addSnapshotSources();
        settle();
      } finally {
        keepLog(controller, "first");
      }
    }
    int cutShort = 0;
    for (int round = 1; round <= kills; round++) {
      tenant.act(random.nextInt(4));
      CompletableFuture<?> audit = CompletableFuture.completedFuture(null);
      try (Shell.Running controller = lead()) {
        if (round % KILLS_PER_AUDIT == 0) {
          audit = CompletableFuture.runAsync(this::assertNoFalseAlarm);
        }
        for (int bursts = 1 + random.nextInt(8); bursts > 0; bursts--) {
          tenant.act(1 + random.nextInt(4));
          Thread.sleep(random.nextInt(900));
        }
        keepLog(controller, "killed-" + round);
      }
      audit.join();
      int intents = intents().size();
      cutShort += intents > 0 || heketi.jobs().inFlight() > 0 ? 1 : 0;
      System.out.printf(
          "kill %d: %d claims, %d intents left%n", round, tenant.claims().size(), intents);
    }
    try (Shell.Running controller = lead()) {
      try {
        settle();
        System.out.println("settled with " + tenant.claims().size() + " claims; audit: " + audit());
        tenant.deleteAll();
        settle();
        System.out.println("all claims deleted; audit: " + audit());
      } finally {
        keepLog(controller, "last");
      }
    }
    assertThat(tenant.tally())
        .as("what was asked for; give more --kills if a kind is missing")
        .containsKeys("claims", "growths", "snapshots", "restores", "deleted claims");
    System.out.printf(
        "passed: %d kills, %d of them amid unfinished work; %s%n", kills, cutShort, tenant.tally());
  }

  private void addClasses() {
    azure.liftRateLimits();
    API.create(ApiResource.NAMESPACE, ApiResource.NAMESPACE.object("", OWN));
    Cluster.apply(azure.access(AzureStandIn.Way.RESOURCE_MANAGER).manifests(Tenant.AZURE));
    API.patch(
        ApiResource.CLASS,
        ApiResource.CLASS.object("", Tenant.AZURE),
        Json.object().put("allowVolumeExpansion", true));
    API.create(
        ApiResource.SNAPSHOT_CLASS,
        ApiResource.SNAPSHOT_CLASS
            .object("", Tenant.AZURE)
            .put("driver", "azurefile.davit.io")
            .put("deletionPolicy", "Delete"));
    ObjectNode gluster = ApiResource.CLASS.object("", Tenant.GLUSTER);
    gluster.put("provisioner", Stranded.DRIVER).put("allowVolumeExpansion", true);
    gluster
        .putObject("parameters")
        .put("resturl", heketi.url())
        .put("restuser", "admin")
        .put("restuserkey", HeketiStandIn.KEY);
    API.create(ApiResource.CLASS, gluster);
  }

  /** Starts a controller, and waits until it has taken over from the last. */
  private Shell.Running lead() {
    String former = leader();
    String kubeconfig = Cluster.ADMIN_KUBECONFIG.toString();
    Shell.Running controller =
        davit.start("controller", "--kubeconfig", kubeconfig, "-n", OWN, "--lease-duration", "6s");
    soon("a new leader").until(() -> !leader().equals(former));
    return controller;
  }

  private static String leader() {
    return API.find(ApiResource.LEASE, OWN, WellKnownNames.LEASE)
        .map(lease -> lease.at("/spec/holderIdentity").asText())
        .orElse("");
  }

  /**
   * Waits until claims, snapshots, their objects and the back ends all say the same, to the GiB.
   */
  private void settle() {
    soon("the cluster to settle")
        .atMost(Duration.ofMinutes(6))
        .pollInterval(Duration.ofSeconds(1))
        .untilAsserted(
            () -> {
              Map<String, Long> granted = new TreeMap<>();
              for (ObjectNode claim : API.list(ApiResource.CLAIM, "")) {
                granted.put(
                    Meta.name(claim),
                    Sizes.parse(claim.at("/status/capacity/storage").asText("0")) / Sizes.GIB);
              }
              assertThat(granted).as("claims and their GiB").isEqualTo(tenant.claims());
              assertThat(intents()).as("intents").isEmpty();
              assertThat(tenant.snapshots()).as("snapshots").allMatch(Tenant::isReady);
              assertThat(API.list(ApiResource.SNAPSHOT_CONTENT, ""))
                  .as("snapshot objects")
                  .hasSameSizeAs(tenant.snapshots());
              assertThat(azure.subscription().snapshots().keySet())
                  .as("snapshots on the back end")
                  .hasSameSizeAs(tenant.snapshots());
              assertThat(API.list(ApiResource.VOLUME, ""))
                  .as("volume objects")
                  .hasSize(granted.size());
              Stream<Long> shares =
                  azure.subscription().shares().values().stream()
                      .map(share -> (long) share.quotaGib());
              assertThat(
                      Stream.concat(heketi.volumes().stream().map(HeketiVolume::sizeGib), shares))
                  .as("GiB on the back ends")
                  .containsExactlyInAnyOrderElementsOf(granted.values());
            });
    assertThat(heketi.volumes()).extracting(HeketiVolume::gid).doesNotHaveDuplicates();
  }

  private static List<ObjectNode> intents() {
    return Stream.of(StoredIntent.configMaps(API, OWN), StoredSnapshotIntent.configMaps(API, OWN))
        .flatMap(List::stream)
        .toList();
  }

  private static String audit() {
    String report = Stranded.run("audit").ok().strip();
    assertThat(report).matches("clean: \\d+ confirmed(, \\d+ snapshots? confirmed)?");
    return report;
  }

  /** Amid all this, an audit may be undecided but must not cry leak or loss. */
  private void assertNoFalseAlarm() {
    Shell.Result result = Stranded.call("audit", "-o", "json");
    assertThat(Json.parse(result.out()).findValuesAsText("finding"))
        .as(result.out())
        .doesNotContain("missing", "unreferenced");
  }

  private static void keepLog(Shell.Running controller, String name) throws IOException {
    Files.writeString(Archive.labState("controller-" + name + ".log"), controller.output());
  }
}
