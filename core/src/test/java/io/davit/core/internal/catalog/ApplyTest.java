package io.davit.core.internal.catalog;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.awaitility.Awaitility.await;

import io.davit.api.ErrorKind;
import io.davit.api.ObjectRef;
import io.davit.api.SecretData;
import io.davit.api.Sizes;
import io.davit.core.claims.ClaimResult;
import io.davit.core.claims.InputException;
import io.davit.core.internal.objects.ClaimObject;
import io.davit.core.internal.objects.ClassObject;
import io.davit.core.internal.objects.Key;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Base64;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.Future;
import java.util.concurrent.Semaphore;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class ApplyTest extends CatalogFixture {
  @Test
  void aClaimTemplateMustSuitTheStoredClass() {
    apply(growable("fast"));
    String set =
        "apiVersion: apps/v1\nkind: StatefulSet\nspec: {volumeClaimTemplates: [{spec: {storageClassName: fast, volumeMode: Block, accessModes: [ReadWriteOnce], resources: {requests: {storage: 1Gi}}}}]}";

    assertThatThrownBy(() -> apply(set))
        .isInstanceOf(InputException.class)
        .hasMessageContainingAll("volumeClaimTemplates[0]", "does not support volumeMode Block");
  }

  @Test
  void applyingTwiceProvisionsOnce() {
    String volume = bind(claim("a", "2500M"), growable("fast"));
    String before = everything();

    assertThat(bind(growable("fast"), claim("a", "2500M"))).isEqualTo(volume);
    assertThat(everything()).isEqualTo(before);
    assertThat(backEnd.sizes).containsOnly(Map.entry(volume, 3 * Sizes.GIB));
    assertThat(volume).isEqualTo("pvc-" + stored("a").uid());
    assertThat(told).contains("class fast created", "class fast unchanged");
  }

  @Test
  void oneRefusedObjectChangesNothing() {
    bind(growable("fast"), claim("a", "2Gi"));
    String before = everything();

    assertThatThrownBy(() -> apply(growable("new"), claim("b", "1Gi"), claim("a", "1Gi")))
        .isInstanceOf(InputException.class)
        .hasMessage(
            "input:12: PersistentVolumeClaim \"a\": spec.resources.requests.storage: a volume cannot shrink from 2Gi to 1Gi");
    assertThatThrownBy(
            () ->
                apply(
                    claim("b", "1Gi"),
                    storageClass("odd", "parameters: {sever: x}"),
                    claim("c", "1Gi", "storageClassName: fast, volumeMode: Block")))
        .isInstanceOf(InputException.class)
        .hasMessageContainingAll(
            "StorageClass \"odd\"", "\"server\"", "PersistentVolumeClaim \"c\"", "Block");
    assertThat(everything()).isEqualTo(before);
    assertThat(backEnd.sizes).hasSize(1);
  }

  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      value = {
        "storageClassName: other|spec.storageClassName",
        "volumeMode: Block|spec.volumeMode",
        "volumeName: x|spec.volumeName"
      })
  void aBoundClaimKeepsItsSpec(String spec, String field) {
    bind(growable("fast"), claim("a", "1Gi"));
    assertThatThrownBy(() -> apply(claim("a", "1Gi", spec)))
        .isInstanceOf(InputException.class)
        .hasMessageContaining(field);
  }

  @Test
  void theDefaultClassReachesOnlyClaimsThatNameNone() {
    assertThat(problem(claim("silent", "1Gi", ""))).hasMessageContaining("no default class");
    assertThat(problem(claim("none", "1Gi", "storageClassName: ''")))
        .hasMessageContaining("existing volume");

    apply(
        growable("fast")
            .replace(
                "name: fast",
                "name: fast, annotations: {" + ClassObject.DEFAULT_ANNOTATION + ": true}"));

    assertThat(stored("silent").phase()).isEqualTo("Bound");
    assertThat(stored("silent").className()).isEqualTo("fast");
    assertThat(stored("none").phase()).isEqualTo("Pending");
    assertThat(bind(claim("silent", "1Gi", ""))).isEqualTo(stored("silent").provisionedName());
  }

  @Test
  void anExistingVolumeIsPreferredAndClaimsChooseInOrder() {
    List<ClaimResult> results =
        apply(
            growable("fast"),
            claim("a", "1Gi"),
            claim("b", "1Gi"),
            claim("c", "1Gi"),
            volume("large", "9Gi", "storageClassName: fast"),
            volume("small", "2Gi", "storageClassName: fast"));

    assertThat(results)
        .extracting(result -> result.volumeName().orElseThrow())
        .containsExactly("small", "large", stored("c").provisionedName());
  }

  @Test
  void aClaimThatNamesAVolumeOrHasASelectorNeverProvisions() {
    assertThat(
            problem(
                growable("fast"), claim("a", "1Gi", "storageClassName: fast, volumeName: later")))
        .hasMessageContaining("spec.volumeName");
    assertThat(
            problem(claim("b", "1Gi", "storageClassName: fast, selector: {matchLabels: {a: b}}")))
        .hasMessageContaining("spec.selector");

    apply(volume("later", "1Gi", "storageClassName: fast"));

    assertThat(stored("a").phase()).isEqualTo("Bound");
    assertThat(backEnd.sizes).isEmpty();
  }

  @Test
  void explainGivesEachNearMissItsReasons() {
    apply(
        volume("tiny", "1Gi", "storageClassName: slow"),
        volume("kept", "9Gi", "storageClassName: slow, claimRef: {name: other, namespace: team}"),
        volume(
            "far",
            "9Gi",
            "nodeAffinity: {required: {nodeSelectorTerms: [{matchExpressions: [{key: kubernetes.io/hostname, operator: In, values: [there]}]}]}}"),
        claim("a", "5Gi", "storageClassName: slow"));

    assertThat(claims.explain(ref("a")))
        .containsExactly(
            "claim default/a is Pending",
            "no existing volume matches:",
            "  volume kept: it is reserved for team/other",
            "  volume tiny: it is too small: 1Gi, and the claim asks for 5Gi",
            "  volume far: its class is \"\", and the claim's is \"slow\"; its node affinity leaves out here",
            "Davit will provision none: there is no class \"slow\"");
  }

  @Test
  void aRefusedProvisionLeavesNothingAndFreesItsGroupId() {
    backEnd.fail("provision", ErrorKind.NO_ROOM);
    assertThat(problem(growable("fast"), claim("a", "1Gi")).kind()).isEqualTo(ErrorKind.NO_ROOM);
    assertThat(backEnd.sizes).isEmpty();
    assertThat(catalog.unfinished()).isEmpty();
    assertThat(claims.explain(ref("a")))
        .last()
        .asString()
        .contains("the last try failed", "planted fault");

    backEnd.faults.clear();
    bind(claim("b", "1Gi"));
    assertThat(groupOf("b")).isEqualTo(2000);
  }

  @Test
  void anUnknownOutcomeIsFinishedWithItsChoicesAfterARestart() {
    backEnd.fail("provision", ErrorKind.OUTCOME_UNKNOWN);
    problem(growable("fast"), claim("a", "1Gi"));
    assertThat(claims.diagnose()).anyMatch(line -> line.contains("apply claim default/a again"));
    backEnd.faults.clear();
    restart();

    bind(claim("b", "1Gi"));
    String volume = bind(claim("a", "1Gi"));

    assertThat(backEnd.recalled).containsOnly(Map.entry(volume, "\"top\".$"));
    assertThat(backEnd.sizes).hasSize(2);
    assertThat(List.of(groupOf("a"), groupOf("b"))).containsExactly(2000, 2001);
    assertThat(catalog.unfinished()).isEmpty();
  }

  @Test
  void correctingAClassFreesAClaimFromAServerThatNeverAnswers() {
    backEnd.fail("typo", ErrorKind.UNAVAILABLE);
    problem(storageClass("fast", "parameters: {server: typo}"), claim("a", "1Gi"));
    String first = stored("a").provisionedName();

    apply(storageClass("fast", "parameters: {server: right}"));

    assertThat(claims.volume(ref("a")).attribute("server")).contains("right");
    assertThat(claims.diagnose()).anyMatch(line -> line.endsWith("davit delete volume " + first));
    assertThatThrownBy(() -> claims.deleteVolume(first)).hasMessageContaining("planted fault");
    claims.forgetVolume(first);
    assertThat(catalog.unfinished()).isEmpty();
  }

  @Test
  void changingAPendingClaimAbandonsWhatWasBegun() {
    backEnd.fail("provision", ErrorKind.OUTCOME_UNKNOWN);
    problem(growable("fast"), claim("a", "1Gi"));
    backEnd.faults.clear();

    String volume = bind(claim("a", "4Gi"));

    assertThat(backEnd.sizes).containsOnly(Map.entry(volume, 4 * Sizes.GIB));
  }

  @Test
  void aHungServerDelaysNoOtherClass() throws Exception {
    Semaphore answer = new Semaphore(0);
    backEnd.faults.put("hung", answer::acquireUninterruptibly);
    List<String> input =
        new ArrayList<>(
            List.of(storageClass("fast", "parameters: {server: hung}"), growable("other")));
    IntStream.range(0, 12).forEach(i -> input.add(claim("c" + i, "1Gi")));
    input.add(claim("last", "1Gi", "storageClassName: other"));

    Future<List<ClaimResult>> run =
        CompletableFuture.supplyAsync(() -> apply(input.toArray(String[]::new)));
    try {
      await()
          .atMost(Duration.ofMinutes(1))
          .until(() -> catalog.claim(ref("last")).flatMap(ClaimObject::volumeName).isPresent());
      assertThat(backEnd.sizes).hasSize(1);
    } finally {
      answer.release(12);
    }

    assertThat(run.get()).hasSize(13).allMatch(result -> result.problem().isEmpty());
    assertThat(IntStream.range(0, 12).map(i -> groupOf("c" + i) - i)).containsOnly(2000);
  }

  @Test
  void secretsAreMaskedAndAnExportedClassKeepsItsKey() {
    String secret =
        "apiVersion: v1\nkind: Secret\nmetadata: {name: s}\nstringData: {key: canary-two}";
    bind(storageClass("fast", "parameters: {KEY: canary-one}"), claim("a", "1Gi"), secret);
    String encoded = Base64.getEncoder().encodeToString("canary".getBytes(UTF_8));
    assertThat(
            everything()
                + told
                + catalog.request(stored("a").provisionedName()).orElseThrow().parameters())
        .doesNotContain("canary", encoded);

    String exported = export(Key.storageClass("fast"));
    apply(exported);

    assertThat(catalog.storageClass("fast").orElseThrow().parameters())
        .containsEntry("KEY", "canary-one");
    assertThatThrownBy(() -> apply(exported.replace("fast", "copy")))
        .hasMessageContaining("parameters.KEY: [hidden] is not the key");
  }

  @Test
  void aRotatedInlineKeyReachesExistingVolumes() {
    String volume = bind(storageClass("fast", "parameters: {key: first}"), claim("a", "1Gi"));
    String reference = catalog.request(volume).orElseThrow().parameters().get("key");

    claims.deleteClass("fast");
    apply(storageClass("fast", "parameters: {key: second}"));

    ObjectRef secret = ObjectRef.parse(reference.substring(reference.indexOf(':') + 1));
    assertThat(new CatalogStore(catalog).findSecret(secret))
        .contains(SecretData.ofText(Map.of("key", "second")));
  }

  @Test
  void anOwnedVolumeCanBeAnnotatedButNotRedirected() {
    String name = bind(growable("fast"), claim("a", "1Gi"));
    String exported = export(Key.volume(name));

    apply(
        exported.replace(
            "\"annotations\":{", "\"annotations\":{\"davit.io/set.server\":\"moved\","));

    assertThat(claims.volume(ref("a")).attribute("server")).contains("moved");
    assertThat(catalog.owns(name)).isTrue();
    assertThatThrownBy(() -> apply(exported.replace("\"name\":\"pvc", "\"name\":\"twin")))
        .hasMessageContaining("the handle of volume " + name);
    assertThatThrownBy(() -> apply(exported.replace("v1:pvc", "v1:other")))
        .hasMessageContaining("spec.csi");
    assertThatThrownBy(() -> apply(exported.replace("\"1Gi\"", "\"2Gi\"")))
        .hasMessageContaining("spec.capacity.storage");
  }
}
