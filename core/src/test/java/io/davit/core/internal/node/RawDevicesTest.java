package io.davit.core.internal.node;

import static org.assertj.core.api.Assertions.assertThat;

import io.davit.api.host.Commands;
import io.davit.api.host.MountEntry;
import io.davit.core.internal.host.Losetup;
import io.davit.core.internal.host.MountTable;
import io.davit.testkit.FakeDisk;
import io.davit.testkit.FakeNode;
import java.nio.file.Path;
import java.util.List;
import org.junit.jupiter.api.Test;

class RawDevicesTest {
  private static final Path DISK = Path.of("/dev/sdb");

  @Test
  void aReadersTargetIsKnownByItsLoopDeviceAndNotByTheTablesFlag() {
    FakeNode node = new FakeNode();
    node.plug(DISK, new FakeDisk(() -> 1 << 20));
    Commands commands = node.commands();
    Path view = RawDevices.readOnlyView(commands, DISK);
    Path writable = Losetup.attach(commands, DISK);

    // A container's table keeps the flags that a bind had before the host made it read-only.
    assertThat(RawDevices.underView(commands, bindOf(view, "rw"))).contains(DISK);
    assertThat(RawDevices.underView(commands, bindOf(writable, "ro"))).isEmpty();
  }

  private static MountEntry bindOf(Path device, String flag) {
    return new MountTable.Line(
        Path.of("/target"), "udev", "devtmpfs", "0:5", "/" + device.getFileName(), List.of(flag));
  }
}
