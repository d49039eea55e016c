package io.davit.lab.migrate134;

import static io.davit.lab.migration.Stranded.API;
import static io.davit.lab.migration.Stranded.json;
import static io.davit.lab.migration.Stranded.soon;
import static org.assertj.core.api.Assertions.assertThat;

import io.davit.core.internal.cluster.ApiResource;
import io.davit.core.internal.cluster.Meta;
import io.davit.core.internal.cluster.StoredIntent;
import io.davit.core.internal.cluster.WellKnownNames;
import io.davit.core.internal.objects.ClaimObject;
import io.davit.core.internal.objects.Json;
import io.davit.lab.migration.Stranded;
import io.davit.lab.migration.Stranded.Pair;
import io.davit.lab.support.Cluster;
import io.davit.lab.support.Shell;
import io.davit.standin.heketi.Fault;
import io.davit.standin.heketi.HeketiStandIn;
import java.util.List;
import java.util.function.Supplier;
import org.junit.jupiter.api.Test;

class ClusterAuditTest {
  private static final String NAME = "audited";

  /** Leaves out other tests' volumes, whose Heketi has stopped. */
  private static List<String> findings() {
    Shell.Result result = Stranded.call("audit", "-o", "json");
    assertThat(result.out()).as(result.err()).isNotEmpty();
    return Json.parse(result.out())
        .path("findings")
        .valueStream()
        .filter(one -> !one.path("finding").asText().matches("unreachable|unchecked"))
        .map(one -> one.path("finding").asText() + " " + one.path("name").asText())
        .toList();
  }

  private static void claim(String name) {
    API.create(
        ApiResource.CLAIM,
        json(
            """
            {'apiVersion': 'v1', 'kind': 'PersistentVolumeClaim',
             'metadata': {'namespace': 'audited', 'name': '%s'},
             'spec': {'accessModes': ['ReadWriteMany'], 'storageClassName': 'audited',
               'resources': {'requests': {'storage': '1Gi'}}}}
            """,
            name));
  }

  @Test
  void tellsALeakAndALossFromUnfinishedWork() {
    try (HeketiStandIn heketi = HeketiStandIn.builder().start()) {
      Stranded.addClass(NAME, heketi);
      Pair migrated = Stranded.carryOver(NAME, heketi, "old", 1).get(0);
      Stranded.startController();
      Stranded.call("migrate", "--apply", "-n", NAME).ok();
      String replacement = Stranded.call("migrate", "--class", NAME, "-o", "yaml").ok();
      API.delete(ApiResource.CLASS, "", NAME);
      Cluster.apply(replacement);
      claim("new");
      Supplier<ClaimObject> claim =
          () -> new ClaimObject(API.find(ApiResource.CLAIM, NAME, "new").orElseThrow());
      soon("the new class to provision").until(() -> claim.get().phase().equals("Bound"));
      heketi.addVolume("someone_elses", 1);
      assertThat(findings()).isEmpty();

      String volume = claim.get().volumeName().orElseThrow();
      API.patch(
          ApiResource.VOLUME,
          ApiResource.VOLUME.object("", volume),
          json("{'spec': {'persistentVolumeReclaimPolicy': 'Retain'}}"));
      soon("the controller to let go")
          .until(
              () ->
                  !Meta.finalizers(API.find(ApiResource.VOLUME, "", volume).orElseThrow())
                      .contains(WellKnownNames.RECLAIM_FINALIZER));
      API.delete(ApiResource.CLAIM, NAME, "new");
      API.delete(ApiResource.VOLUME, "", volume);
      soon("the object to go").until(() -> API.find(ApiResource.VOLUME, "", volume).isEmpty());
      assertThat(findings()).singleElement().asString().startsWith("unreferenced ");

      heketi.jobs().hold();
      claim("slow");
      soon("the job").until(() -> heketi.jobs().inFlight() == 1);
      assertThat(findings()).singleElement().asString().startsWith("undecided ");
      heketi.jobs().release();
      soon("the intent to go").until(() -> StoredIntent.configMaps(API, Stranded.OWN).isEmpty());

      heketi.inject(
          Fault.answer("GET /volumes/" + migrated.backing().id(), 404, "Id not found").times(100));
      assertThat(findings()).hasSize(2).contains("missing " + migrated.volumeName());
      API.delete(ApiResource.CLASS, "", NAME);
    }
  }
}
