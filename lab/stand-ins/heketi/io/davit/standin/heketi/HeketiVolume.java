package io.davit.standin.heketi;

import java.util.List;
import java.util.stream.Stream;

/**
 * A volume in the stand-in's database.
 *
 * @param durability {@code none}, {@code replicate:N} or {@code disperse:DATA:REDUNDANCY}
 * @param pending whether it is being created or deleted, and so hidden
 */
public record HeketiVolume(
    String id,
    String name,
    String cluster,
    long sizeGib,
    long gid,
    String durability,
    List<String> options,
    boolean pending) {

  int bricksInASet() {
    return Math.max(1, Stream.of(durability.split(":")).skip(1).mapToInt(Integer::parseInt).sum());
  }

  HeketiVolume withSize(long gib) {
    return new HeketiVolume(id, name, cluster, gib, gid, durability, options, pending);
  }

  HeketiVolume withPending(boolean value) {
    return new HeketiVolume(id, name, cluster, sizeGib, gid, durability, options, value);
  }
}
