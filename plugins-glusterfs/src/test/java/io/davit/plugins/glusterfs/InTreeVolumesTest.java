package io.davit.plugins.glusterfs;

import static org.assertj.core.api.Assertions.assertThat;

import io.davit.api.ErrorKind;
import io.davit.api.ListedVolume;
import io.davit.api.Sizes;
import io.davit.api.Volume;
import io.davit.standin.heketi.Fault;
import java.util.Map;
import java.util.Optional;
import java.util.UUID;
import java.util.stream.Stream;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class InTreeVolumesTest extends Rig {
  private static final String ENDPOINTS = "glusterfs-dynamic-" + UID;
  private static final String ID_ANNOTATION = "gluster.kubernetes.io/heketi-volume-id";

  private String id;

  @BeforeEach
  void aVolumeOfTheInTreeProvisioner() {
    id = heketi.addVolume("dept_default_data_1", 2).id();
    store.endpoints("default/" + ENDPOINTS, Servers.LABEL, "10.77.0.12", "10.77.0.11");
  }

  private Volume read(String name, Map<String, ?> source) {
    return davit.readSource("glusterfs", source, name, "default");
  }

  private Volume inTree(String name, String path) {
    return read(name, Map.of("endpoints", ENDPOINTS, "path", path)).toBuilder()
        .sizeBytes(2 * Sizes.GIB)
        .annotation(ID_ANNOTATION, id)
        .build();
  }

  private Volume adopt(Volume volume) {
    return davit.adopt(volume, Optional.of(claim("data").build()), false);
  }

  private Volume original() {
    return inTree("pvc-" + UID, "dept_default_data_1");
  }

  @Test
  void endpointsDefaultToTheUsersNamespace() {
    assertThat(read("v", Map.of("endpoints", "e", "path", "p")).attribute("endpoints"))
        .contains("default/e");
    Volume volume =
        read(
            "v",
            Map.of("endpoints", "e", "endpointsNamespace", "n", "path", "p", "readOnly", true));
    assertThat(volume.attribute("endpoints")).contains("n/e");
    assertThat(volume.readOnly()).isTrue();
  }

  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      textBlock =
          """
          endpoints=e;path=p;endpointsNamespace= | endpointsNamespace is empty
          endpoints=e | path
          path=p | endpoints
          endpoints=e;path=p;paht=q | paht
          endpoints=e;path=p/../q | is not VOLUME
          endpoints=e;path=-o | is not VOLUME
          endpoints=e;path=p --volfile=x | is not VOLUME
          endpoints=e;path=other:p | is not VOLUME
          endpoints=e;path=p/* | is not VOLUME
          """)
  void refusesABadSource(String source, String cause) {
    fails(ErrorKind.INVALID, cause, () -> read("v", pairs(source)));
  }

  @Test
  void anAdoptedVolumeGrowsAndIsDeletedWithItsEndpoints() {
    Volume volume = adopt(original());
    assertThat(notices).isEmpty();
    assertThat(heketi.requests()).allMatch(exchange -> exchange.method().equals("GET"));
    assertThat(volume.attribute("servers")).contains("10.77.0.12,10.77.0.11");
    assertThat(davit.list(spec("any").parameter("volumenameprefix", "dept").build()))
        .extracting(ListedVolume::handle)
        .containsExactly(volume.handle());
    assertThat(davit.expand(volume, 3 * Sizes.GIB).sizeBytes()).isEqualTo(3 * Sizes.GIB);
    davit.delete(volume);
    assertThat(heketi.volumes()).isEmpty();
    assertThat(store.endpoints).isEmpty();
  }

  @Test
  void volumesThatShareAPathGetDifferentHandles() {
    assertThat(
            Stream.of("pvc-" + UID, "copy", "pvc-" + UUID.randomUUID())
                .map(name -> adopt(inTree(name, "dept_default_data_1")).handle()))
        .doesNotHaveDuplicates();
  }

  @Test
  void withoutTheAnnotationTheIdComesFromThePath() {
    Volume volume = read("old", Map.of("endpoints", ENDPOINTS, "path", "vol_" + B));
    assertThat(adopt(volume).attribute("heketiVolumeId")).contains(B);
    assertThat(notices).singleElement().asString().contains("does not list");
  }

  @Test
  void anIdThatBelongsToAnotherVolumeCanNeverDeleteIt() {
    Volume volume = adopt(inTree("pvc-" + UID, "something_else"));
    assertThat(notices).singleElement().asString().contains("is not something_else");
    fails(ErrorKind.UNSUPPORTED, "records no Heketi", () -> davit.delete(volume));
    assertThat(heketi.volumes()).hasSize(1);
  }

  @Test
  void aWrongIdThatCouldNotBeCheckedIsCheckedBeforeEachChange() {
    heketi.inject(Fault.answer(DESCRIBE, 502, "bad gateway"));
    Volume volume = adopt(inTree("pvc-" + UID, "something_else"));
    fails(ErrorKind.INVALID, "is not something_else", () -> davit.delete(volume));
    fails(ErrorKind.INVALID, "is not something_else", () -> davit.expand(volume, 3 * Sizes.GIB));
    assertThat(heketi.requests()).allMatch(exchange -> exchange.method().equals("GET"));
  }

  @Test
  void serversThatHeketiDoesNotKnowArePointedOut() {
    store.endpoints("default/" + ENDPOINTS, Servers.LABEL, "10.77.0.66");
    adopt(original());
    assertThat(notices).singleElement().asString().contains("10.77.0.66", "10.77.0.13");
  }

  @Test
  void withoutAClassItMountsAndCanBeGivenAHeketiLater() {
    Volume volume = davit.adopt(original(), Optional.empty(), false);
    assertThat(notices).singleElement().asString().contains("davit.io/set.resturl");
    fails(ErrorKind.UNSUPPORTED, "davit.io/set.resturl", () -> davit.exists(volume));
    Volume.Builder repaired = volume.toBuilder();
    spec("any")
        .build()
        .parameters()
        .forEach((name, value) -> repaired.annotation(Volume.OVERRIDE_PREFIX + name, value));
    assertThat(davit.exists(repaired.build())).isTrue();
  }

  @Test
  void aDeadHeketiIsAskedOnceAndStillRecorded() {
    heketi.inject(Fault.answer(".*", 502, "bad gateway").times(9));
    adopt(original());
    assertThat(adopt(original()).attribute("resturl")).contains(heketi.url());
    assertThat(heketi.requests()).hasSize(1);
    assertThat(notices).hasSize(2).allMatch(notice -> notice.contains("until Heketi answers"));
  }

  @Test
  void aMissingSecretIsANoticeButMissingEndpointsAreAnError() {
    store.secrets.clear();
    adopt(original());
    assertThat(notices).singleElement().asString().contains("storage/heketi does not exist");
    store.endpoints.clear();
    restart();
    fails(ErrorKind.UNAVAILABLE, ENDPOINTS + " do not exist", () -> adopt(original()));
  }

  @Test
  void listsOnlyThisInstallationsVolumes() {
    heketi.addVolume("davit_0123456789ab_v", 1);
    Volume ours = provision("v");
    assertThat(davit.list(spec("any").build()))
        .extracting(ListedVolume::handle)
        .containsExactly(ours.handle());
  }
}
