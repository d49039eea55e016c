package io.davit.core.internal.audit;

import static org.assertj.core.api.Assertions.assertThat;

import io.davit.api.ListRequest;
import io.davit.api.ListedVolume;
import io.davit.api.Lister;
import io.davit.api.PluginInfo;
import io.davit.api.StoragePlugin;
import io.davit.api.Volume;
import io.davit.api.VolumeRequest;
import io.davit.core.Davit;
import io.davit.core.VolumeSpec;
import io.davit.core.claims.AuditReport;
import io.davit.core.internal.audit.Inventory.Entry;
import io.davit.core.internal.calls.Provisioners;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** A volume is known by its plugin and its handle. */
class AuditIdentityTest {
  @TempDir Path home;

  /** Holds the one volume "h". */
  public static final class FullPlugin implements StoragePlugin, Lister {
    @Override
    public PluginInfo info() {
      return PluginInfo.builder("full").aliases("example.com").build();
    }

    @Override
    public List<ListedVolume> list(ListRequest request) {
      return List.of(ListedVolume.of("h", "share"));
    }

    @Override
    public boolean exists(VolumeRequest request) {
      return request.volume().handle().equals("h");
    }
  }

  /** Holds nothing. */
  public static final class BarePlugin implements StoragePlugin, Lister {
    @Override
    public PluginInfo info() {
      return PluginInfo.builder("bare").build();
    }

    @Override
    public List<ListedVolume> list(ListRequest request) {
      return List.of();
    }

    @Override
    public boolean exists(VolumeRequest request) {
      return false;
    }
  }

  private static Volume.Builder volume(String name, String driver) {
    return Volume.builder(driver).name(name).handle("h");
  }

  private AuditReport audit(Volume.Builder... volumes) {
    Inventory records =
        new Inventory(
            List.of(VolumeSpec.builder("any", "full").build()),
            List.of(),
            Stream.of(volumes).map(one -> new Entry(one.build(), "", false, false)).toList(),
            Map.of());
    try (Davit runtime =
        Davit.builder().home(home).plugin(FullPlugin.class).plugin(BarePlugin.class).build()) {
      return Audit.run(runtime, () -> records);
    }
  }

  private static List<String> lines(AuditReport result) {
    return result.findings().stream().map(one -> one.verdict() + " " + one.name()).toList();
  }

  @Test
  void objectsWithOneHandleNameEachOtherHoweverTheirDriverIsSpelt() {
    AuditReport result =
        audit(volume("a", "full"), volume("b", "full.davit.io"), volume("c", "example.com"));

    assertThat(result.isClean()).isFalse();
    assertThat(lines(result)).containsExactly("duplicate a", "duplicate b", "duplicate c");
    assertThat(result.findings().get(1).detail()).endsWith("volume a and volume c");
  }

  @Test
  void anotherPluginsHandleHidesNeitherALeakNorALoss() {
    assertThat(lines(audit(volume("a", "bare"))))
        .containsExactly("missing a", "unreferenced share");
  }

  @Test
  void aVolumeThatAnotherPluginMountsIsListedByItsMaker() {
    Volume.Builder made = volume("a", "bare").attribute(Provisioners.ATTRIBUTE, "full.davit.io");
    assertThat(lines(audit(made))).isEmpty();

    assertThat(lines(audit(made, volume("b", "bare")))).contains("duplicate a", "duplicate b");
  }
}
