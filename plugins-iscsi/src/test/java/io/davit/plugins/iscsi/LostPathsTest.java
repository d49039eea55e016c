package io.davit.plugins.iscsi;

import static org.assertj.core.api.Assertions.assertThat;

import io.davit.api.Mounter;
import io.davit.api.PluginInfo;
import io.davit.api.Sizes;
import io.davit.api.StageRequest;
import io.davit.api.Staged;
import io.davit.api.StoragePlugin;
import io.davit.api.UnstageRequest;
import io.davit.api.Volume;
import io.davit.api.host.Command;
import io.davit.core.Davit;
import jakarta.inject.Inject;
import java.lang.reflect.Proxy;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.function.Consumer;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;

/** The last unmount of a multipath map whose paths are down. */
class LostPathsTest extends SimulatedCase {
  private static volatile Consumer<Duration> onPause = pause -> {};

  private Duration waited = Duration.ZERO;

  /** The plugin's mounter, whose pauses before an unmount take no time. */
  public static final class Hurried implements StoragePlugin, Mounter {
    private final PluginInfo info;
    private final Mounter mounter;

    @Inject
    Hurried(IscsiPlugin plugin) {
      info = plugin.info();
      mounter = plugin.mounter().orElseThrow();
    }

    @Override
    public PluginInfo info() {
      return info;
    }

    @Override
    public Staged stage(StageRequest request) {
      return mounter.stage(request);
    }

    @Override
    public void beforeUnmount(UnstageRequest request) {
      mounter.beforeUnmount(
          (UnstageRequest)
              Proxy.newProxyInstance(
                  getClass().getClassLoader(),
                  new Class<?>[] {UnstageRequest.class},
                  (proxy, method, arguments) -> {
                    if (!method.getName().equals("pause")) {
                      return method.invoke(request, arguments);
                    }
                    onPause.accept((Duration) arguments[0]);
                    return null;
                  }));
    }

    @Override
    public void unstage(UnstageRequest request) {
      mounter.unstage(request);
    }
  }

  @BeforeEach
  void exportLun() {
    san.export(ARRAY, PORTAL, SECOND_PORTAL).addLun(0, NAA + "0", 64 * Sizes.MIB);
    onPause = pause -> waited = waited.plus(pause);
  }

  @Test
  void queuedWritesFailOnlyAfterAMinuteWithNoPath() {
    node.queueForEver();
    mount(List.of(SECOND_PORTAL));
    san.cut(PORTAL);
    san.cut(SECOND_PORTAL);

    unmount();

    assertThat(waited).isGreaterThanOrEqualTo(Duration.ofMinutes(1));
    assertThat(notices).anyMatch(notice -> notice.contains("not synced are lost"));
    assertThat(san.leftovers()).isEmpty();
  }

  @Test
  void aTargetThatRestartsLosesNoWrite() {
    node.queueForEver();
    mount(List.of(SECOND_PORTAL));
    san.cut(PORTAL);
    san.cut(SECOND_PORTAL);
    onPause =
        onPause.andThen(
            pause -> {
              if (waited.toSeconds() >= 45) {
                node.reconnect(PORTAL);
              }
            });

    unmount();

    assertNoWriteWasFailed();
    assertThat(san.leftovers()).isEmpty();
  }

  @Test
  void onePathIsEnoughEvenIfOnlyTheHostKnowsItsPortal() {
    node.queueForEver();
    node.setFindMultipaths("off");
    mount(List.of());
    node.discover(SECOND_PORTAL, "automatic");
    node.iscsiadm("-m", "node", "-T", ARRAY, "-p", SECOND_PORTAL, "-I", "default", "--login")
        .orThrow();
    node.fake().commands().check("udevadm", "settle", "--exit-if-exists=/run/udev/data/b8:16");
    node.fake().commands().check("multipathd", "add", "path", "sdb");
    san.cut(PORTAL);

    unmount();

    assertThat(waited).isZero();
    assertNoWriteWasFailed();
  }

  @Test
  void aMapThatDoesNotQueueIsNotWaitedFor() {
    mount(List.of(SECOND_PORTAL));
    san.cut(PORTAL);
    san.cut(SECOND_PORTAL);

    unmount();

    assertThat(waited).isZero();
    assertThat(san.leftovers()).isEmpty();
  }

  private void assertNoWriteWasFailed() {
    assertThat(notices).noneMatch(notice -> notice.contains("lost"));
    assertThat(node.fake().commandLog())
        .map(Command::toString)
        .noneMatch(command -> command.contains("disablequeueing"));
  }

  private void mount(List<String> morePortals) {
    Volume volume = existing(start(), 0, Map.of("portals", morePortals));
    start().mount(volume, at("data"));
  }

  private void unmount() {
    try (Davit davit =
        node.install(Davit.builder()).home(folder.resolve("home")).plugin(Hurried.class).build()) {
      davit.withNotices(notices::add).unmount(at("data"));
    }
  }
}
