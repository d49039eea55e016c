package io.davit.plugins.iscsi.node;

import io.davit.plugins.iscsi.lun.Portal;
import java.nio.file.Path;
import java.util.List;
import java.util.Optional;
import java.util.stream.Stream;

/**
 * An iSCSI session, as sysfs shows it.
 *
 * @param host the SCSI host that carries it, such as "host3"
 * @param targetId its SCSI target number on that host
 */
record Session(
    String target,
    String iface,
    Portal portal,
    boolean loggedIn,
    String host,
    String targetId,
    List<Unit> units) {

  Optional<Unit> unit(int lun) {
    return units.stream().filter(unit -> unit.lun() == lun).findFirst();
  }

  /**
   * One path to a LUN.
   *
   * @param address {@code HOST:CHANNEL:TARGET:LUN}
   * @param disk absent for a controller, and until the kernel has probed a disk
   * @param above its partitions and all that is stacked on it
   */
  record Unit(
      String address,
      int lun,
      boolean running,
      boolean storage,
      String wwid,
      Optional<Block> disk,
      List<Block> above) {

    boolean isUsable() {
      return running && disk.filter(block -> block.sectors() > 0).isPresent();
    }

    Optional<Block> map() {
      return above.stream().filter(Block::isMultipathMap).findFirst();
    }

    List<Block> blocks() {
      return Stream.concat(disk.stream(), above.stream()).toList();
    }
  }

  /**
   * A block device. Its mapper name and UUID are empty unless it belongs to the device mapper.
   *
   * @param number {@code MAJOR:MINOR}
   */
  record Block(String name, String number, long sectors, String mapperName, String uuid) {
    Path path() {
      return Path.of("/dev", name);
    }

    boolean isAt(String path) {
      return path.equals("/dev/" + name)
          || (!mapperName.isEmpty() && path.equals("/dev/mapper/" + mapperName));
    }

    boolean isMultipathMap() {
      return uuid.startsWith("mpath-");
    }

    /** Returns whether someone set it up on purpose, as with LVM, RAID or encryption. */
    boolean isForeign() {
      return !name.startsWith("sd") && !uuid.matches("(part\\d+-)?mpath-.*");
    }
  }
}
