package io.davit.core.internal.node;

import static io.davit.core.Failures.assertFails;
import static org.assertj.core.api.Assertions.assertThat;

import io.davit.api.ErrorKind;
import io.davit.api.ProvisionResult;
import io.davit.api.Volume;
import io.davit.api.host.CommandResult;
import io.davit.core.Intent;
import io.davit.core.VolumeSpec;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.attribute.FileTime;
import java.util.List;
import java.util.Optional;
import java.util.concurrent.atomic.AtomicInteger;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.NullSource;
import org.junit.jupiter.params.provider.ValueSource;

class FormatMarkersTest extends NodeFixture {
  private static final VolumeSpec SAME_NAME = VolumeSpec.builder("a", "scripted").build();

  private final Volume old = volume.toBuilder().attribute("wwid", "1").build();

  @BeforeEach
  void plug() {
    useDevice();
  }

  private Path marker() {
    return davit.home().resolve("formatted/scripted/c9eac6694eb5c5074c7ded2bd29424e7");
  }

  private void use(Volume used) {
    Path staging = folder.resolve("staging");
    davit.node().stage(used, staging, WRITABLE);
    davit.node().unstage("scripted", used.handle(), staging);
  }

  @Test
  void aNewVolumeWithAnOldHandleIsFormattedAndThenProtected() {
    Volume reborn = volume.toBuilder().attribute("wwid", "2").build();
    use(old);
    disk.wipe();
    assertFails(ErrorKind.FAILED, () -> use(old)).hasMessageContaining("had a file system");

    use(reborn);

    disk.wipe();
    assertFails(ErrorKind.FAILED, () -> use(reborn)).hasMessageContaining("had a file system");
    assertThat(disk.timesFormatted()).isEqualTo(2);
  }

  @Test
  void aVolumeMadeUnderAFreeNameIsFormattedAndARepeatLeavesItProtected() {
    use(volume);
    disk.wipe();
    script.nameTaken = Optional.of(false);
    Intent intent = Intent.inMemory();

    use(davit.provision(SAME_NAME, intent));

    disk.wipe();
    Volume again = davit.provision(SAME_NAME, intent);
    assertFails(ErrorKind.FAILED, () -> use(again)).hasMessageContaining("had a file system");
    assertThat(disk.timesFormatted()).isEqualTo(2);
  }

  @Test
  void aNamesakeOnAnotherServerLeavesAVolumeProtected() {
    use(old);
    disk.wipe();
    script.nameTaken = Optional.of(false);
    script.provision =
        request ->
            ProvisionResult.builder(old.handle(), request.sizeBytes())
                .attribute("wwid", "2")
                .build();

    davit.provision(SAME_NAME, Intent.inMemory());

    assertFails(ErrorKind.FAILED, () -> use(old)).hasMessageContaining("had a file system");
  }

  @ParameterizedTest
  @NullSource
  @ValueSource(booleans = true)
  void aVolumeThatMayOnlyHaveBeenFoundStaysProtected(Boolean nameTaken) {
    use(volume);
    disk.wipe();
    script.nameTaken = Optional.ofNullable(nameTaken);

    Volume found = davit.provision(SAME_NAME, Intent.inMemory());

    assertFails(ErrorKind.FAILED, () -> use(found)).hasMessageContaining("had a file system");
  }

  @Test
  void aMarkerOfTheFirstReleaseStillProtects() throws IOException {
    Files.createDirectories(marker().getParent());
    Files.writeString(marker(), "formatted");
    assertFails(ErrorKind.FAILED, () -> use(old)).hasMessageContaining("had a file system");

    Files.writeString(marker(), "formatting");
    disk.withUnknownData();
    assertFails(ErrorKind.INVALID, () -> use(old)).hasMessageContaining("unknown kind");
  }

  @Test
  void whatOthersWroteSinceAFailedMkfsIsKept() {
    AtomicInteger runs = new AtomicInteger();
    node.program(
        "mkfs.ext4",
        command -> {
          runs.incrementAndGet();
          disk.withUnknownData();
          return CommandResult.of(command, 1, "", "Input/output error");
        });
    assertFails(ErrorKind.FAILED, () -> use(old));
    disk.withFileSystem("ext4").withUnknownData();

    assertFails(ErrorKind.INVALID, () -> use(old)).hasMessageContaining("unknown kind");

    assertThat(runs).hasValue(1);
  }

  @Test
  void anAgentRemembersOnlyTheVolumesThatItUsedLast() throws IOException {
    use(old);
    Path details = marker().resolveSibling(marker().getFileName() + ".json");
    for (int age = 1; age <= 1000; age++) {
      Files.setLastModifiedTime(
          Files.writeString(marker().resolveSibling("used" + age), "formatted"),
          FileTime.fromMillis(1_000_000_000L - 1000L * age));
      Files.copy(details, marker().resolveSibling("used" + age + ".json"));
    }
    Path firstRelease = Files.writeString(marker().resolveSibling("first-release"), "formatted");
    Files.setLastModifiedTime(firstRelease, FileTime.fromMillis(0));

    use(old.toBuilder().handle("v1:b").build());

    assertThat(marker().resolveSibling("used999")).doesNotExist();
    assertThat(marker().resolveSibling("used1000.json")).doesNotExist();
    assertThat(List.of(marker(), marker().resolveSibling("used998"), firstRelease))
        .allMatch(Files::exists);
  }
}
