package io.davit.core.internal.node;

import static io.davit.core.Failures.assertFails;
import static org.assertj.core.api.Assertions.assertThat;

import io.davit.api.ErrorKind;
import io.davit.api.ObjectRef;
import io.davit.api.SecretData;
import io.davit.api.SecretUse;
import io.davit.api.Volume;
import io.davit.core.Davit;
import io.davit.core.SecretSource;
import io.davit.core.StagedVolume;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.function.Function;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class SharedHandleTest extends NodeFixture {
  private final Volume one = volume.toBuilder().attribute("path", "one").build();

  @ParameterizedTest
  @CsvSource({"a,path", "b,path", "'',path", "b,subfolder"})
  void anotherSourceIsRefusedAtEveryStep(String name, String attribute) {
    Volume two = one.toBuilder().name(name).attribute(attribute, "two").build();
    davit.mount(one, first);
    Path staging = davit.node().staged().get(0).stagingPath();

    for (Runnable step :
        List.<Runnable>of(
            () -> davit.mount(two, second),
            () -> davit.node().stage(two, staging, WRITABLE),
            () -> davit.node().publish(two, staging, second, WRITABLE))) {
      assertFails(ErrorKind.ALREADY_EXISTS, step::run)
          .hasMessageContainingAll("v1:a", "volume a", attribute);
    }

    assertThat(second).doesNotExist();
    assertThat(davit.node().staged())
        .singleElement()
        .extracting(StagedVolume::volume)
        .isEqualTo(one);
    davit.unmount(first);
    davit.mount(two, second);
  }

  @Test
  void aCopyThatOverridesItsSourceIsRefused() {
    davit.mount(one, first);

    assertFails(
        ErrorKind.ALREADY_EXISTS,
        () ->
            davit.mount(
                one.toBuilder().name("copy").annotation("davit.io/set.path", "two").build(),
                second));
  }

  @Test
  void aSecondVolumeNeedsASecretOfTheSameContent() {
    Function<String, Volume> withSecret =
        name ->
            one.toBuilder()
                .name(name)
                .secretRef(SecretUse.MOUNT, ObjectRef.of(name, "account"))
                .build();
    SecretSource accounts =
        ref ->
            Optional.of(
                SecretData.ofText(Map.of("name", ref.namespace().equals("c") ? "other" : "same")));
    try (Davit other =
        configure(Davit.builder().home(folder.resolve("other")).secrets(accounts)).build()) {
      other.mount(withSecret.apply("a"), first);

      assertFails(ErrorKind.ALREADY_EXISTS, () -> other.mount(withSecret.apply("c"), second))
          .hasMessageContainingAll("v1:a", "a/account");
      other.mount(withSecret.apply("b"), second);
    }
  }

  @Test
  void oneVolumeMayGrowMigrateAndBeOverridden() {
    davit.mount(one, first);
    Volume later =
        one.toBuilder()
            .sizeBytes(5)
            .attribute("servers", "found-by-migration")
            .attribute("csi.storage.k8s.io/pod.name", "web")
            .annotation("davit.io/set.path", "moved")
            .build();

    davit.mount(later, second);

    assertThat(davit.node().staged().get(0).targets()).containsExactly(first, second);
  }
}
