package io.davit.testkit;

import java.util.function.LongSupplier;

/** What a block device holds, as far as formatting and growing can tell. It starts blank. */
public final class FakeDisk {
  private final LongSupplier size;
  private String signature = "";
  private boolean zeroed = true;
  private long fileSystemBytes;
  private int timesFormatted;
  private int timesWritten;

  /** Takes the device's size, which may change. */
  public FakeDisk(LongSupplier sizeBytes) {
    size = sizeBytes;
  }

  /** Puts a file system of this type on it, as large as the disk is now. */
  public synchronized FakeDisk withFileSystem(String type) {
    fileSystemBytes = sizeBytes();
    return holding("TYPE=" + type);
  }

  public FakeDisk withPartitionTable() {
    return holding("PTTYPE=gpt");
  }

  /** Fills it with data that has no signature. */
  public FakeDisk withUnknownData() {
    return holding("");
  }

  /** Makes it a copy of another disk, whose file system keeps its size. */
  public FakeDisk withContentOf(FakeDisk source) {
    synchronized (source) {
      synchronized (this) {
        signature = source.signature;
        zeroed = source.zeroed;
        fileSystemBytes = source.fileSystemBytes;
        timesWritten = source.timesWritten;
      }
    }
    return this;
  }

  /** Makes it blank again. */
  public synchronized void wipe() {
    signature = "";
    zeroed = true;
  }

  public long sizeBytes() {
    return size.getAsLong();
  }

  public synchronized long fileSystemBytes() {
    return fileSystemBytes;
  }

  public synchronized int timesFormatted() {
    return timesFormatted;
  }

  synchronized int timesWritten() {
    return timesWritten;
  }

  synchronized String signature() {
    return signature;
  }

  synchronized boolean isZeroed() {
    return zeroed;
  }

  synchronized void format(String type) {
    withFileSystem(type);
    timesFormatted++;
  }

  synchronized void growFileSystem() {
    fileSystemBytes = sizeBytes();
  }

  private synchronized FakeDisk holding(String tag) {
    signature = tag;
    timesWritten++;
    zeroed = false;
    return this;
  }
}
