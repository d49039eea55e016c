package io.davit.testkit;

import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.junit.jupiter.params.provider.Arguments.arguments;

import io.davit.api.ErrorKind;
import io.davit.api.ExpandRequest;
import io.davit.api.Expander;
import io.davit.api.Expansion;
import io.davit.api.ListRequest;
import io.davit.api.ListedVolume;
import io.davit.api.Lister;
import io.davit.api.Mounter;
import io.davit.api.Names;
import io.davit.api.PluginInfo;
import io.davit.api.ProvisionRequest;
import io.davit.api.ProvisionResult;
import io.davit.api.Provisioner;
import io.davit.api.Sizes;
import io.davit.api.StageRequest;
import io.davit.api.Staged;
import io.davit.api.StoragePlugin;
import io.davit.api.UsageReporter;
import io.davit.api.VolumeRequest;
import io.davit.api.VolumeUsage;
import io.davit.api.host.Host;
import io.davit.core.DavitBuilder;
import io.davit.core.GuiceModules;
import io.davit.core.VolumeSpec;
import jakarta.inject.Inject;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.stream.Stream;
import org.junit.jupiter.api.Nested;
import org.junit.jupiter.api.function.ThrowingConsumer;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.Arguments;
import org.junit.jupiter.params.provider.MethodSource;

/**
 * The contract finds a plugin that only claims to have done its work, even with no help: this one
 * has no {@code isNameTaken} and, but for one fault, no list, and its test does not look at the
 * back end.
 */
class PlantedFaultsTest {
  enum Quirk {
    NONE,
    /** Not a fault: some services keep a deleted name reserved for a while. */
    HOLDS_NAMES_BACK,
    /** Not a fault: it hands out disks of one size. */
    HAS_ONE_SIZE,
    /**
     * Not a fault: it confirms that a volume is large enough, and repeats the size it was asked.
     */
    CONFIRMS_A_SIZE,
    DELETE_DOES_NOTHING,
    DELETE_KEEPS_THE_DATA,
    DELETE_REMOVES_ALL,
    ABANDON_DOES_NOTHING,
    ABANDON_REMOVES_ALL,
    EXPAND_ECHOES_THE_REQUEST,
    EXPAND_ONLY_TAKES_A_NOTE,
    EXPAND_LEAVES_NO_ROOM,
    LISTS_EVERYONES_VOLUMES,
    REPORTS_ITS_DISKS_USAGE,
    REPORTS_NO_USAGE_AS_ZERO
  }

  static final class BackEnd {
    final Quirk quirk;
    final Map<String, Long> sizes = new ConcurrentHashMap<>();
    final Map<String, Long> notes = new ConcurrentHashMap<>();
    final Set<String> removed = ConcurrentHashMap.newKeySet();

    BackEnd(Quirk quirk) {
      this.quirk = quirk;
    }
  }

  static final class Planted implements StoragePlugin, Provisioner, Expander, Mounter {
    private final Host host;
    private final BackEnd backEnd;

    @Inject
    Planted(Host host, BackEnd backEnd) {
      this.host = host;
      this.backEnd = backEnd;
    }

    @Override
    public PluginInfo info() {
      return PluginInfo.builder("planted").build();
    }

    @Override
    public ProvisionResult provision(ProvisionRequest request) {
      String handle = handle(request);
      if (backEnd.quirk == Quirk.HOLDS_NAMES_BACK && backEnd.removed.contains(handle)) {
        throw ErrorKind.BUSY.error("the name is still reserved");
      }
      if (backEnd.quirk == Quirk.HAS_ONE_SIZE
          && !backEnd.sizes.containsKey(handle)
          && request.sizeBytes() > Sizes.MIB) {
        throw ErrorKind.OUT_OF_RANGE.error("no disk is that large");
      }
      long size = backEnd.sizes.computeIfAbsent(handle, unused -> request.sizeBytes());
      if (backEnd.quirk == Quirk.CONFIRMS_A_SIZE) {
        size = Math.min(size, request.sizeBytes());
      }
      return ProvisionResult.builder(handle, size).build();
    }

    @Override
    public void abandon(ProvisionRequest request) {
      switch (backEnd.quirk) {
        case ABANDON_DOES_NOTHING -> {}
        case ABANDON_REMOVES_ALL -> backEnd.sizes.clear();
        default -> remove(handle(request));
      }
    }

    @Override
    public void delete(VolumeRequest request) {
      String handle = request.volume().handle();
      switch (backEnd.quirk) {
        case DELETE_DOES_NOTHING -> {}
        case DELETE_KEEPS_THE_DATA -> backEnd.sizes.remove(handle);
        case DELETE_REMOVES_ALL -> backEnd.sizes.clear();
        default -> remove(handle);
      }
    }

    @Override
    public Expansion expand(ExpandRequest request) {
      String handle = request.volume().handle();
      return Expansion.complete(
          switch (backEnd.quirk) {
            case EXPAND_ECHOES_THE_REQUEST -> request.sizeBytes();
            case EXPAND_ONLY_TAKES_A_NOTE ->
                backEnd.notes.merge(handle, request.sizeBytes(), Math::max);
            default -> backEnd.sizes.merge(handle, request.sizeBytes(), Math::max);
          });
    }

    @Override
    public Staged stage(StageRequest request) {
      try {
        Path folder = Files.createDirectories(folder(request.volume().handle()));
        if (backEnd.quirk == Quirk.EXPAND_LEAVES_NO_ROOM) {
          // Stands for a quota that was not raised: each write to this device finds it full.
          Files.createSymbolicLink(folder.resolve("large"), Path.of("/dev/full"));
        }
        return Staged.asDirectory(folder);
      } catch (IOException e) {
        throw new UncheckedIOException(e);
      }
    }

    @Override
    public Optional<Lister> lister() {
      Lister unfiltered =
          new Lister() {
            @Override
            public List<ListedVolume> list(ListRequest request) {
              return backEnd.sizes.keySet().stream()
                  .map(handle -> ListedVolume.of(handle, handle))
                  .toList();
            }

            @Override
            public boolean exists(VolumeRequest request) {
              return backEnd.sizes.containsKey(request.volume().handle());
            }
          };
      return Optional.of(unfiltered)
          .filter(unused -> backEnd.quirk == Quirk.LISTS_EVERYONES_VOLUMES);
    }

    @Override
    public Optional<UsageReporter> usageReporter() {
      return switch (backEnd.quirk) {
        case REPORTS_ITS_DISKS_USAGE -> Optional.of(request -> VolumeUsage.of(Sizes.GIB));
        case REPORTS_NO_USAGE_AS_ZERO -> Optional.of(request -> VolumeUsage.of(0));
        default -> Optional.empty();
      };
    }

    private void remove(String handle) {
      if (backEnd.sizes.remove(handle) != null) {
        backEnd.removed.add(handle);
      }
      try {
        Files.deleteIfExists(folder(handle).resolve("proof"));
      } catch (IOException e) {
        throw new UncheckedIOException(e);
      }
    }

    private Path folder(String handle) {
      return host.directory().resolve(Names.digest(handle, 12));
    }

    private static String handle(ProvisionRequest request) {
      return "v1:" + Names.safe(request.name(), 100);
    }
  }

  abstract static class Contract extends PluginContract {
    private final BackEnd backEnd;

    Contract(Quirk quirk) {
      backEnd = new BackEnd(quirk);
    }

    @Override
    protected void configure(DavitBuilder builder) {
      builder.plugin(Planted.class).privileged(false);
      GuiceModules.install(builder, binder -> binder.bind(BackEnd.class).toInstance(backEnd));
    }

    @Override
    protected VolumeSpec.Builder spec(String name) {
      return VolumeSpec.builder(name, "planted").size("1Mi");
    }

    @Override
    protected Optional<FakeNode> fakeNode() {
      return Optional.empty();
    }
  }

  @Nested
  class Sound extends Contract {
    Sound() {
      super(Quirk.NONE);
    }
  }

  @Nested
  class SoundButSlowToFreeAName extends Contract {
    SoundButSlowToFreeAName() {
      super(Quirk.HOLDS_NAMES_BACK);
    }
  }

  @Nested
  class SoundWithDisksOfOneSize extends Contract {
    SoundWithDisksOfOneSize() {
      super(Quirk.HAS_ONE_SIZE);
    }
  }

  @Nested
  class SoundButOnlyConfirmingASize extends Contract {
    SoundButOnlyConfirmingASize() {
      super(Quirk.CONFIRMS_A_SIZE);
    }
  }

  static Stream<Arguments> aFaultFailsTheContract() {
    return Stream.of(
        fault(
            Quirk.LISTS_EVERYONES_VOLUMES,
            PluginContract::anotherInstallationDoesNotListOurVolume,
            "the list of another installation"),
        fault(
            Quirk.REPORTS_ITS_DISKS_USAGE,
            PluginContract::usageIsTheVolumesOwnOrUnknown,
            "the usage of a new volume"),
        fault(
            Quirk.REPORTS_NO_USAGE_AS_ZERO,
            PluginContract::usageIsTheVolumesOwnOrUnknown,
            "the usage of a deleted volume"),
        fault(
            Quirk.DELETE_DOES_NOTHING,
            PluginContract::aDeletedVolumeIsGoneWithItsData,
            "delete left volume"),
        fault(
            Quirk.DELETE_KEEPS_THE_DATA,
            PluginContract::aDeletedVolumeIsGoneWithItsData,
            "a file of the deleted volume"),
        fault(
            Quirk.DELETE_REMOVES_ALL,
            PluginContract::removingOneVolumeLeavesAnother,
            "deleting another removed volume"),
        fault(
            Quirk.ABANDON_DOES_NOTHING,
            PluginContract::abandoningRemovesWhatWasMadeAndCreatesNothing,
            "abandon left volume"),
        fault(
            Quirk.ABANDON_REMOVES_ALL,
            PluginContract::removingOneVolumeLeavesAnother,
            "abandoning another removed volume"),
        fault(
            Quirk.EXPAND_ECHOES_THE_REQUEST,
            PluginContract::expandingTwiceGrowsOnceAndNeverShrinks,
            "after a stale request"),
        fault(
            Quirk.EXPAND_ONLY_TAKES_A_NOTE,
            PluginContract::aGrownVolumeHasItsNewRoom,
            "the size that provision finds after expand"),
        fault(
            Quirk.EXPAND_LEAVES_NO_ROOM,
            PluginContract::aGrownVolumeHasItsNewRoom,
            "writing more than the old size"));
  }

  private static Arguments fault(
      Quirk quirk, ThrowingConsumer<PluginContract> test, String message) {
    return arguments(quirk, test, message);
  }

  @ParameterizedTest(name = "{0}")
  @MethodSource
  void aFaultFailsTheContract(
      Quirk quirk, ThrowingConsumer<PluginContract> test, String message, @TempDir Path folder)
      throws IOException {
    PluginContract contract = new Contract(quirk) {};
    contract.makeScratchFolder(folder);
    try {
      assertThatThrownBy(() -> test.accept(contract))
          .isInstanceOf(AssertionError.class)
          .hasMessageContaining(message);
    } finally {
      contract.nothingIsLeftBehind();
    }
  }
}
