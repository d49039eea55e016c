package io.davit.testkit;

import static java.util.Objects.requireNonNull;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.davit.api.ErrorKind;
import io.davit.api.ListedVolume;
import io.davit.api.Names;
import io.davit.api.StorageException;
import io.davit.api.Volume;
import io.davit.api.VolumeMode;
import io.davit.api.host.MountEntry;
import io.davit.core.Capability;
import io.davit.core.Davit;
import io.davit.core.DavitBuilder;
import io.davit.core.PluginStatus;
import io.davit.core.VolumeSpec;
import io.davit.core.internal.host.MountTable;
import io.davit.core.internal.support.PrivateFiles;
import java.io.IOException;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import java.util.UUID;
import java.util.function.Function;
import java.util.stream.Collectors;
import org.jspecify.annotations.Nullable;

/** What one test of a {@link PluginContract} runs on: its runtime, its node and its clean-up. */
final class ContractFixture {
  private final PluginContract contract;
  private final List<Runnable> cleanUps = new ArrayList<>();
  private final NameProbe names =
      new NameProbe(this::provision, spec -> cleanUps.add(() -> davit().abandon(spec)));
  private @Nullable Davit runtime;
  private @Nullable Path scratch;
  private Optional<FakeNode> node = Optional.empty();
  private Set<String> volumesBefore = Set.of();

  ContractFixture(PluginContract contract) {
    this.contract = contract;
  }

  void begin(Path folder) throws IOException {
    scratch = folder.toRealPath();
  }

  /** Cleans up, and checks that nothing is left. */
  void end(Runnable lastCheck) {
    try {
      Collections.reverse(cleanUps);
      cleanUps.forEach(Runnable::run);
      assertThat(mountsInScratch()).as("mounts").isEmpty();
      assertThat(davit().node().staged()).as("node records").isEmpty();
      assertThat(backEndVolumes()).as("volumes on the back end").isEqualTo(volumesBefore);
      lastCheck.run();
    } catch (StorageException e) {
      throw e.in("cleaning up after the test and its @AfterEach methods");
    } finally {
      Optional.ofNullable(runtime).ifPresent(Davit::close);
    }
  }

  Davit davit() {
    if (runtime == null) {
      node = contract.fakeNode();
      restart();
      String[] programs = plugin().info().programs().toArray(String[]::new);
      node.ifPresent(fake -> fake.installed(programs));
      volumesBefore = backEndVolumes();
    }
    return requireNonNull(runtime);
  }

  /** Runs work on a runtime of another installation. */
  <T> T asAnotherInstallation(Function<Davit, T> work) {
    // Closed meanwhile, since a plugin may not expect two instances in one class loader.
    davit().close();
    // The home is set again, in case configure has chosen one.
    try (Davit other = builder("other").home(scratch("other")).installation("other").build()) {
      return work.apply(other);
    } finally {
      runtime = builder("home").build();
    }
  }

  VolumeSpec.Builder spec(String name) {
    return contract.spec(name);
  }

  Volume newVolume(String word) {
    return contract.newVolume(word);
  }

  boolean canCopy() {
    return contract.canCopy();
  }

  Set<String> backEndVolumes() {
    return contract.backEndVolumes();
  }

  Set<String> volumesBefore() {
    return volumesBefore;
  }

  NameProbe names() {
    return names;
  }

  Volume provision(VolumeSpec spec) {
    Volume volume = davit().provision(spec);
    cleanUps.add(() -> davit().delete(volume));
    return volume;
  }

  void mount(Volume volume, Path target) {
    cleanUps.add(() -> davit().unmount(target));
    davit().mount(volume, target);
  }

  VolumeSpec request(String word) {
    return withGroupId(spec(word + "-" + Names.digest(UUID.randomUUID().toString(), 8)).build());
  }

  Path scratch(String name) {
    return requireNonNull(scratch).resolve(name);
  }

  void restart() {
    Optional.ofNullable(runtime).ifPresent(Davit::close);
    runtime = builder("home").build();
  }

  /** Runs a step after the test, before those that were added earlier. */
  void afterwards(Runnable step) {
    cleanUps.add(step);
  }

  Set<String> listedHandles() {
    return davit().list(request("list")).stream()
        .map(ListedVolume::handle)
        .collect(Collectors.toSet());
  }

  boolean holdsFiles(Volume volume) {
    return mountsForReal(volume) && volume.volumeMode() == VolumeMode.FILESYSTEM;
  }

  boolean mountsForReal(Volume volume) {
    return node.isEmpty() && canMount(volume);
  }

  boolean canMount(Volume volume) {
    return davit().plugin(volume.driver()).capabilities().contains(Capability.MOUNT);
  }

  boolean refusesToProvision() {
    if (can(Capability.PROVISION)) {
      return false;
    }
    assertRefused(ErrorKind.UNSUPPORTED, () -> davit().provision(request("refused")));
    return true;
  }

  VolumeSpec withGroupId(VolumeSpec spec) {
    if (!can(Capability.PROVISION)) {
      return spec;
    }
    return davit()
        .groupIds(spec)
        .filter(range -> spec.groupId().isEmpty())
        .map(range -> spec.toBuilder().groupId(range.min()).build())
        .orElse(spec);
  }

  PluginStatus plugin() {
    return davit().plugin(spec("any").build().provisioner());
  }

  boolean can(Capability capability) {
    return plugin().capabilities().contains(capability);
  }

  List<Path> mountsInScratch() {
    return node
        .map(fake -> fake.mounts().table())
        .orElseGet(
            () ->
                MountTable.parse(PrivateFiles.readText(Path.of("/proc/self/mountinfo")).orElse("")))
        .stream()
        .map(MountEntry::target)
        .filter(target -> target.startsWith(scratch("")))
        .toList();
  }

  static void assertRefused(ErrorKind kind, Runnable call) {
    assertThatThrownBy(call::run)
        .isInstanceOfSatisfying(
            StorageException.class, e -> assertThat(e.kind()).as(e.getMessage()).isEqualTo(kind));
  }

  private DavitBuilder builder(String home) {
    DavitBuilder builder = Davit.builder().home(scratch(home));
    node.ifPresent(fake -> fake.install(builder));
    contract.configure(builder);
    return builder;
  }
}
