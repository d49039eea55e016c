package io.davit.core.internal.node;

import io.davit.api.Sizes;
import io.davit.api.Staged;
import io.davit.api.Volume;
import io.davit.core.Davit;
import io.davit.core.DavitBuilder;
import io.davit.core.MountOptions;
import io.davit.core.PuppetPlugin;
import io.davit.testkit.FakeDisk;
import io.davit.testkit.FakeNode;
import java.io.IOException;
import java.nio.file.Path;
import java.util.concurrent.atomic.AtomicLong;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.io.TempDir;

/** A runtime on a fake node, with the scripted plugin and {@code local}. */
abstract class NodeFixture {
  static final MountOptions WRITABLE = MountOptions.defaults();
  static final MountOptions READ_ONLY = WRITABLE.withReadOnly(true);
  static final Path DEVICE = Path.of("/dev/sdx");

  final PuppetPlugin.Script script = new PuppetPlugin.Script();
  final FakeNode node = new FakeNode();
  final AtomicLong diskSize = new AtomicLong(Sizes.GIB);
  final FakeDisk disk = new FakeDisk(diskSize::get);
  final Volume volume = Volume.builder("scripted").handle("v1:a").name("a").build();
  Path folder;
  Path first;
  Path second;
  Davit davit;

  @BeforeEach
  final void start(@TempDir Path temporary) throws IOException {
    folder = temporary.toRealPath();
    first = folder.resolve("mnt/first");
    second = folder.resolve("mnt/second");
    davit = configure(Davit.builder().home(folder.resolve("home"))).build();
  }

  @AfterEach
  final void stop() {
    davit.close();
  }

  DavitBuilder configure(DavitBuilder builder) {
    return script.install(node.install(builder));
  }

  final void useDevice() {
    script.stage =
        (request, mounts) -> {
          node.plug(DEVICE, disk);
          return Staged.asDevice(DEVICE);
        };
  }
}
