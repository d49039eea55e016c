package io.davit.core.internal.archive;

import static java.nio.charset.StandardCharsets.ISO_8859_1;

import io.davit.api.ErrorKind;
import java.math.BigInteger;
import java.util.Arrays;

/** One header block of a tar stream. Its text is read as Latin-1, which keeps any bytes. */
final class TarHeader {
  static final int BLOCK = 512;

  private static final int SIZE = 124;
  private static final int SIZE_LENGTH = 12;
  private static final int CHECKSUM = 148;
  private static final int CHECKSUM_LENGTH = 8;

  private final byte[] block;

  TarHeader(byte[] block) {
    this.block = block;
  }

  /** Returns whether a stream that begins with these bytes is a tar archive with an entry. */
  static boolean begins(byte[] start) {
    return start.length >= BLOCK && new TarHeader(Arrays.copyOf(start, BLOCK)).isValid();
  }

  static boolean isZero(byte[] bytes, int length) {
    return length == 0 || (bytes[0] == 0 && Arrays.equals(bytes, 0, length - 1, bytes, 1, length));
  }

  static long padded(long size) {
    return (size + BLOCK - 1) / BLOCK * BLOCK;
  }

  byte[] bytes() {
    return block;
  }

  boolean isValid() {
    return octal(CHECKSUM, CHECKSUM_LENGTH) == checksum();
  }

  char type() {
    return (char) (block[156] & 0xff);
  }

  String name() {
    String prefix = text(257, 6).equals("ustar") ? text(345, 155) : "";
    return prefix.isEmpty() ? text(0, 100) : prefix + "/" + text(0, 100);
  }

  String linkName() {
    return text(157, 100);
  }

  /** Returns whether blocks with more of an old GNU sparse map follow. */
  boolean hasMoreSparseMap() {
    return type() == 'S' && block[482] != 0;
  }

  long size() {
    long size = octal(SIZE, SIZE_LENGTH);
    if (block[SIZE] == (byte) 0x80) {
      // GNU's binary form, for 8 GiB and more.
      BigInteger binary = new BigInteger(1, block, SIZE + 1, SIZE_LENGTH - 1);
      size = binary.bitLength() < 62 ? binary.longValue() : -1;
    }
    if (size < 0) {
      throw ErrorKind.INVALID.error("the archive is damaged: an entry has no valid size");
    }
    return size;
  }

  TarHeader withSize(int size) {
    TarHeader changed = new TarHeader(block.clone());
    changed.put(SIZE, "%011o\0".formatted(size));
    changed.put(CHECKSUM, "%06o\0 ".formatted(changed.checksum()));
    return changed;
  }

  private long checksum() {
    long sum = 0;
    for (int i = 0; i < BLOCK; i++) {
      sum += i >= CHECKSUM && i < CHECKSUM + CHECKSUM_LENGTH ? ' ' : block[i] & 0xff;
    }
    return sum;
  }

  /** Returns -1 for a field that is no octal number. */
  private long octal(int offset, int length) {
    String digits = text(offset, length).strip();
    return !digits.isEmpty() && digits.chars().allMatch(c -> c >= '0' && c <= '7')
        ? Long.parseLong(digits, 8)
        : -1;
  }

  private String text(int offset, int length) {
    return untilNul(new String(block, offset, length, ISO_8859_1));
  }

  static String untilNul(String text) {
    int end = text.indexOf('\0');
    return end < 0 ? text : text.substring(0, end);
  }

  private void put(int offset, String text) {
    System.arraycopy(text.getBytes(ISO_8859_1), 0, block, offset, text.length());
  }
}
