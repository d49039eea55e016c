package io.davit.core.internal.volumes;

import io.davit.api.Volume;
import io.davit.core.AsyncVolumes;
import io.davit.core.MountOptions;
import io.davit.core.Unmounted;
import io.davit.core.VolumeSpec;
import io.davit.core.Volumes;
import io.davit.core.internal.calls.PluginInvoker;
import io.davit.core.internal.calls.Provisioners;
import io.davit.core.internal.node.MountOperations;
import java.nio.file.Path;
import java.util.concurrent.CompletableFuture;
import java.util.function.Consumer;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;

/** Puts each call into its plugin's queue, with the settings of the view that it came from. */
final class BackgroundVolumes implements AsyncVolumes {
  private final PluginInvoker invoker;

  BackgroundVolumes(PluginInvoker invoker) {
    this.invoker = invoker;
  }

  @Override
  public CompletableFuture<Volume> provision(VolumeSpec spec) {
    return submit(spec.provisioner(), view -> view.provision(spec));
  }

  @Override
  public CompletableFuture<@Nullable Void> abandon(VolumeSpec spec) {
    return run(
        spec.provisioner(),
        timed -> new DirectProvisioner(new RoutedVolumes(timed), timed).abandon(spec));
  }

  @Override
  public CompletableFuture<Volume> grow(Volume volume, long sizeBytes) {
    return submit(Provisioners.provisionerOf(volume), view -> view.grow(volume, sizeBytes));
  }

  @Override
  public CompletableFuture<@Nullable Void> delete(Volume volume) {
    return run(Provisioners.provisionerOf(volume), timed -> new Deletion(timed, volume).run());
  }

  @Override
  public CompletableFuture<@Nullable Void> mount(Volume volume, Path target, MountOptions options) {
    return run(volume.driver(), timed -> new RoutedVolumes(timed).mount(volume, target, options));
  }

  @Override
  public CompletableFuture<Unmounted> unmount(Path target) {
    return submit(
        new MountOperations(invoker).likelyPluginOf(target).orElse(""),
        view -> view.node().unmount(target));
  }

  @Override
  public <T extends @Nullable Object> CompletableFuture<T> submit(
      String plugin, Function<Volumes, T> work) {
    return this.<T>queue(plugin, timed -> work.apply(new RoutedVolumes(timed)));
  }

  private CompletableFuture<@Nullable Void> run(String plugin, Consumer<PluginInvoker> work) {
    return this.<@Nullable Void>queue(
        plugin,
        timed -> {
          work.accept(timed);
          return null;
        });
  }

  private <T extends @Nullable Object> CompletableFuture<T> queue(
      String plugin, Function<PluginInvoker, T> work) {
    return invoker
        .background()
        .<T>submit(
            plugin,
            invoker.options().timeout(),
            left -> work.apply(invoker.with(invoker.options().withTimeout(left))));
  }
}
