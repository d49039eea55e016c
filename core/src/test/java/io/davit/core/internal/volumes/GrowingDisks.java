package io.davit.core.internal.volumes;

import io.davit.api.ExpandRequest;
import io.davit.api.Expander;
import io.davit.api.Expansion;
import io.davit.api.Mounter;
import io.davit.api.NodeExpandRequest;
import io.davit.api.NodeExpander;
import io.davit.api.PluginInfo;
import io.davit.api.ProvisionRequest;
import io.davit.api.ProvisionResult;
import io.davit.api.Provisioner;
import io.davit.api.Sizes;
import io.davit.api.StageRequest;
import io.davit.api.Staged;
import io.davit.api.StoragePlugin;
import io.davit.api.UnstageRequest;
import io.davit.api.VolumeRequest;
import io.davit.core.DavitBuilder;
import io.davit.core.GuiceModules;
import io.davit.testkit.FakeDisk;
import io.davit.testkit.FakeNode;
import jakarta.inject.Inject;
import java.nio.file.Path;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.concurrent.atomic.AtomicLong;

/** A back end of one disk, which grows in whole GiB and gets a new handle when it is made anew. */
public final class GrowingDisks
    implements StoragePlugin, Provisioner, Expander, Mounter, NodeExpander {
  /** What outlives a runtime: the disk, and the node that it is plugged into. */
  static final class BackEnd {
    final FakeNode node = new FakeNode();
    final AtomicLong size = new AtomicLong();
    final AtomicInteger generation = new AtomicInteger();
    final FakeDisk disk = new FakeDisk(size::get);
    volatile Runnable beforeDelete = () -> {};
    volatile Runnable refreshSize = () -> {};

    DavitBuilder install(DavitBuilder builder) {
      return GuiceModules.install(
          node.install(builder).plugin(GrowingDisks.class),
          binder -> binder.bind(BackEnd.class).toInstance(this));
    }
  }

  private static final Path DEVICE = Path.of("/dev/sdx");

  private final BackEnd backEnd;

  @Inject
  GrowingDisks(BackEnd backEnd) {
    this.backEnd = backEnd;
  }

  @Override
  public PluginInfo info() {
    return PluginInfo.builder("growing").build();
  }

  @Override
  public ProvisionResult provision(ProvisionRequest request) {
    if (backEnd.size.compareAndSet(0, request.sizeBytes())) {
      backEnd.generation.incrementAndGet();
    }
    return ProvisionResult.builder(handle(), backEnd.size.get()).build();
  }

  @Override
  public void abandon(ProvisionRequest request) {
    backEnd.size.set(0);
  }

  @Override
  public void delete(VolumeRequest request) {
    backEnd.beforeDelete.run();
    if (request.volume().handle().equals(handle())) {
      backEnd.size.set(0);
    }
  }

  @Override
  public Expansion expand(ExpandRequest request) {
    return Expansion.pendingOnNode(
        backEnd.size.accumulateAndGet(Sizes.roundUp(request.sizeBytes(), Sizes.GIB), Math::max));
  }

  @Override
  public void refreshSize(NodeExpandRequest request) {
    backEnd.refreshSize.run();
  }

  @Override
  public Staged stage(StageRequest request) {
    backEnd.node.plug(DEVICE, backEnd.disk);
    return Staged.asDevice(DEVICE);
  }

  @Override
  public void unstage(UnstageRequest request) {}

  private String handle() {
    return "v1:" + backEnd.generation.get();
  }
}
