package io.davit.core.internal.volumes;

import static io.davit.core.Failures.assertFails;
import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.tuple;

import io.davit.api.ErrorKind;
import io.davit.api.Names;
import io.davit.api.ProvisionResult;
import io.davit.api.Sizes;
import io.davit.api.Volume;
import io.davit.core.Davit;
import io.davit.core.DavitListener;
import io.davit.core.Intent;
import io.davit.core.OperationEvent;
import io.davit.core.ProvisionedVolume;
import io.davit.core.ProvisionedVolume.State;
import io.davit.core.VolumeSpec;
import io.davit.core.Volumes;
import io.davit.core.internal.support.JsonFiles;
import io.davit.core.internal.support.PrivateFiles;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import org.junit.jupiter.api.Test;

class ProvisionedVolumesTest extends EmbeddingFixture {
  private ProvisionedVolume find(String name) {
    return davit.provisioned().find(name).orElseThrow();
  }

  private Path store(String intent, String content) {
    Path file = davit.home().resolve("intents").resolve(intent);
    PrivateFiles.write(file, content.getBytes(UTF_8));
    return file;
  }

  @Test
  void aVolumeIsFoundAfterARestartWithItsGrownSizeAndWithoutItsPlugin() {
    Volume grown = davit.grow(davit.provision(spec("Tenant A", "growing")), 2 * Sizes.GIB);
    Volume other = davit.provision(scripted("b"));
    davit.provision(scripted("kept by the caller"), Intent.inMemory());

    restart(Davit.builder().home(davit.home()));

    assertThat(find("Tenant A").volume()).isEqualTo(grown);
    assertThat(davit.provisioned().list())
        .extracting(ProvisionedVolume::name, ProvisionedVolume::pluginId, ProvisionedVolume::volume)
        .containsExactly(tuple("Tenant A", "growing", grown), tuple("b", "scripted", other));
    assertThat(davit.provisioned().find("../scripted/b")).isEmpty();
  }

  @Test
  void aNameThatMapsToAnothersFileGetsNeitherItsVolumeNorItsRecord() {
    Volume volume = davit.provision(scripted("Tenant A"));
    String lookalike = Names.safe("Tenant A", 100);

    assertThat(davit.provisioned().find(lookalike)).isEmpty();
    assertFails(ErrorKind.ALREADY_EXISTS, () -> davit.provision(scripted(lookalike)));
    assertThat(find("Tenant A").volume()).isEqualTo(volume);
  }

  @Test
  void aProvisionThatWasCutShortIsUnfinishedUntilItIsRepeatedOrAbandoned() {
    script.provision =
        request -> {
          throw ErrorKind.UNAVAILABLE.error("down");
        };
    assertFails(ErrorKind.UNAVAILABLE, () -> davit.provision(scripted("Tenant A")));
    assertFails(ErrorKind.UNAVAILABLE, () -> davit.provision(scripted("b")));
    restart(builder());

    assertThat(davit.provisioned().list())
        .extracting(ProvisionedVolume::name, ProvisionedVolume::state)
        .containsExactly(tuple("Tenant A", State.UNFINISHED), tuple("b", State.UNFINISHED));
    assertFails(ErrorKind.BUSY, find("b")::volume).hasMessageContaining("provision it again");

    hangOn("none");
    davit.provision(scripted("Tenant A"));
    davit.abandon(scripted("b"));

    assertThat(davit.provisioned().list())
        .extracting(ProvisionedVolume::name, ProvisionedVolume::state)
        .containsExactly(tuple("Tenant A", State.READY));
  }

  @Test
  void aVolumeOfTheFirstReleaseIsReportedAndIsRecordedByARepeatedProvision() {
    Path file =
        store("scripted/old", "{\"version\": 1, \"choices\": {\"davit.io/finished\": \"true\"}}");

    assertThat(davit.provisioned().list())
        .extracting(ProvisionedVolume::name, ProvisionedVolume::state)
        .containsExactly(tuple("old", State.UNRECORDED));
    assertFails(ErrorKind.UNSUPPORTED, find("old")::volume).hasMessageContaining("0.1.0");

    Volume volume = davit.provision(scripted("old"));

    assertThat(find("old").volume()).isEqualTo(volume);
    // That release reads only version 1, and keeps only the choices when it writes.
    assertThat(JsonFiles.read(file, 1).orElseThrow().fieldNames())
        .toIterable()
        .containsExactly("version", "choices");
  }

  @Test
  void theStoredRecordOpensInEveryLaterRelease() {
    store(
        "local/a",
        """
        {"version": 1, "choices": {"davit.io/finished": "true", "davit.io/deleting": "true", "davit.io/volume": "%s"}}
        """
            .formatted(
                """
                {"version":1,"driver":"local.davit.io","handle":"v1:a","name":"a","sizeBytes":9,\
                "volumeMode":"Filesystem","fsType":"","readOnly":false,"node":"","accessModes":[],\
                "mountOptions":[],"attributes":{},"annotations":{},"secretRefs":{}}\
                """
                    .replace("\"", "\\\"")));

    assertThat(find("a").state()).isEqualTo(State.DELETING);
    assertThat(find("a").volume())
        .isEqualTo(Volume.builder("local.davit.io").handle("v1:a").name("a").sizeBytes(9).build());
  }

  @Test
  void anUnreadableRecordIsReportedAndHidesNoOther() {
    Volume damaged = davit.provision(scripted("a"));
    davit.provision(scripted("b"));
    Path file = store("scripted/a", "{\"vers");
    store("scripted/c", "{\"version\": 3}");

    assertThat(davit.provisioned().list())
        .extracting(ProvisionedVolume::state)
        .containsExactly(State.UNREADABLE, State.READY, State.UNREADABLE);
    assertFails(ErrorKind.FAILED, find("a")::volume).hasMessageContaining(file.toString());
    assertFails(ErrorKind.UNSUPPORTED, find("c")::volume).hasMessageContaining("newer");

    davit.delete(damaged);

    assertThat(davit.provisioned().find("a")).isEmpty();
  }

  @Test
  void aDeleteThatWasCutShortShowsUntilItIsRepeated() {
    Volume volume = davit.provision(spec("a", "growing"));
    davit.mount(volume, target);
    assertFails(ErrorKind.IN_USE, () -> davit.delete(volume));
    davit.unmount(target);
    failDeleteWith(ErrorKind.IN_USE, volume);
    assertThat(find("a").state()).isEqualTo(State.READY);

    failDeleteWith(ErrorKind.OUTCOME_UNKNOWN, volume);
    failDeleteWith(ErrorKind.IN_USE, volume);
    restart(builder());
    assertThat(find("a").state()).isEqualTo(State.DELETING);

    backEnd.beforeDelete = () -> {};
    davit.delete(find("a").volume());

    assertThat(davit.provisioned().list()).isEmpty();
  }

  @Test
  void aVolumeThatMayHaveLostDataToADeleteIsNeverReadyAgain() {
    Volume volume = davit.provision(spec("a", "growing"));

    provisionOvertakenBy(() -> failDeleteWith(ErrorKind.FAILED, volume));
    assertThat(find("a").state()).isEqualTo(State.DELETING);

    assertFails(ErrorKind.ALREADY_EXISTS, () -> davit.provision(spec("a", "growing")))
        .hasMessageContaining("delete it again");
    assertThat(find("a").state()).isEqualTo(State.DELETING);
    assertThat(backEnd.size).hasValue(volume.sizeBytes());

    backEnd.beforeDelete = () -> {};
    davit.delete(volume);
    assertThat(davit.provision(spec("a", "growing"))).isNotEqualTo(volume);
    assertThat(find("a").state()).isEqualTo(State.READY);
  }

  @Test
  void aVolumeWhoseNameGoesToAnotherIsListedUntilItIsDeleted() {
    Volume first = provisionOn("one", davit);
    List<String> notices = new ArrayList<>();

    Volume second = provisionOn("two", davit.withNotices(notices::add));

    assertThat(notices).singleElement().asString().contains(first.handle(), "displaced");
    assertThat(find("a").volume()).isEqualTo(second);
    assertThat(davit.provisioned().list())
        .extracting(ProvisionedVolume::state, ProvisionedVolume::volume)
        .containsExactlyInAnyOrder(tuple(State.DISPLACED, first), tuple(State.READY, second));

    provisionOn("one", davit);
    assertThat(davit.provisioned().list())
        .extracting(ProvisionedVolume::state, ProvisionedVolume::volume)
        .containsExactlyInAnyOrder(tuple(State.READY, first), tuple(State.DISPLACED, second));

    davit.delete(second);
    assertThat(davit.provisioned().list()).map(ProvisionedVolume::volume).containsExactly(first);
  }

  private Volume provisionOn(String server, Volumes view) {
    script.provision =
        request -> ProvisionResult.builder("v1:" + server, request.sizeBytes()).build();
    return view.provision(VolumeSpec.builder("a", "scripted").parameter("server", server).build());
  }

  private void failDeleteWith(ErrorKind kind, Volume volume) {
    backEnd.beforeDelete =
        () -> {
          throw kind.error("no");
        };
    assertFails(kind, () -> davit.delete(volume));
  }

  @Test
  void aDeleteRemovesTheRecordOfItsHandleAndNotThatOfItsName() {
    Volume old = davit.provision(spec("a", "growing"));
    davit.delete(old);
    Volume current = davit.provision(spec("a", "growing"));

    davit.delete(old);
    assertThat(find("a").volume()).isEqualTo(current);

    davit.delete(Volume.builder("growing").handle(current.handle()).build());
    assertThat(davit.provisioned().list()).isEmpty();
  }

  @Test
  void aDeleteOrAGrowthThatOvertakesARepeatedProvisionIsNotUndone() {
    Volume volume = davit.provision(spec("a", "growing"));

    provisionOvertakenBy(() -> davit.expand(volume, 2 * Sizes.GIB));
    assertThat(find("a").volume().sizeBytes()).isEqualTo(2 * Sizes.GIB);

    provisionOvertakenBy(() -> davit.delete(volume));
    assertThat(davit.provisioned().list()).isEmpty();
  }

  /** Runs a rival after the back end has answered, and before the answer is recorded. */
  private void provisionOvertakenBy(Runnable rival) {
    DavitListener between =
        new DavitListener() {
          @Override
          public void operationEnded(OperationEvent event) {
            rival.run();
          }
        };
    try (Davit other = builder().listener(between).build()) {
      other.provision(spec("a", "growing"));
    }
  }

  @Test
  void aNameThatTwoPluginsHaveIsNotGuessed() {
    davit.provision(spec("a", "growing"));
    davit.provision(scripted("a"));

    assertFails(ErrorKind.INVALID, () -> davit.provisioned().find("a"))
        .hasMessageContaining("growing and scripted");
  }
}
