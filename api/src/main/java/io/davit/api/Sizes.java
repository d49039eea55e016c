package io.davit.api;

import java.math.BigDecimal;
import java.math.RoundingMode;
import java.util.List;
import java.util.Locale;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;

/** Sizes in bytes, written as Kubernetes quantities. */
public final class Sizes {
  public static final long MIB = 1L << 20;
  public static final long GIB = 1L << 30;

  private static final int MAX_LENGTH = 64;
  private static final Pattern QUANTITY = Pattern.compile("([+-]?(?:\\d+\\.?\\d*|\\.\\d+))(.*)");
  private static final Pattern EXPONENT = Pattern.compile("[eE][+-]?\\d{1,3}");
  private static final Pattern NEAR_MISS = Pattern.compile("(?i)\\s*(?:([kmgtpe])(i?))?b?");
  private static final List<String> BINARY = List.of("", "Ki", "Mi", "Gi", "Ti", "Pi", "Ei");
  private static final List<String> DECIMAL = List.of("", "k", "M", "G", "T", "P", "E");
  private static final List<String> FRACTION = List.of("", "m", "u", "n");

  private Sizes() {}

  /** Reads a quantity such as {@code 1.5Gi}, {@code 500M} or {@code 1e9}, rounded up to bytes. */
  public static long parse(String text) {
    if (text.length() > MAX_LENGTH) {
      throw ErrorKind.INVALID.error("a size has at most %d characters", MAX_LENGTH);
    }
    Matcher parts = QUANTITY.matcher(text.strip());
    if (!parts.matches()) {
      throw notASize(text, "");
    }
    BigDecimal unit = unit(parts.group(2));
    if (unit == null) {
      throw notASize(text, respelt(parts.group(1), parts.group(2)));
    }
    BigDecimal bytes = new BigDecimal(parts.group(1)).multiply(unit);
    if (bytes.signum() < 0) {
      throw ErrorKind.INVALID.error("the size %s is negative", text);
    }
    if (bytes.compareTo(BigDecimal.valueOf(Long.MAX_VALUE)) > 0) {
      throw ErrorKind.OUT_OF_RANGE.error("the size %s is too large: it must be under 8Ei", text);
    }
    return bytes.setScale(0, RoundingMode.CEILING).longValueExact();
  }

  /** Writes a size exactly, in its shortest form. */
  public static String format(long bytes) {
    String binary = format(bytes, 1024, BINARY);
    String decimal = format(bytes, 1000, DECIMAL);
    return binary.length() <= decimal.length() ? binary : decimal;
  }

  private static String format(long bytes, int base, List<String> suffixes) {
    long number = bytes;
    int power = 0;
    while (number != 0 && number % base == 0) {
      number /= base;
      power++;
    }
    return number + suffixes.get(power);
  }

  /** Rounds up to a whole number of units, in bytes. */
  public static long roundUp(long bytes, long unitBytes) {
    long missing = Math.floorMod(-bytes, unitBytes);
    if (bytes > Long.MAX_VALUE - missing) {
      throw ErrorKind.OUT_OF_RANGE.error(
          "the size %s is too large to round up to %s", format(bytes), format(unitBytes));
    }
    return bytes + missing;
  }

  private static @Nullable BigDecimal unit(String suffix) {
    if (BINARY.contains(suffix)) {
      return BigDecimal.valueOf(1024).pow(BINARY.indexOf(suffix));
    }
    if (DECIMAL.contains(suffix)) {
      return BigDecimal.ONE.movePointRight(3 * DECIMAL.indexOf(suffix));
    }
    if (FRACTION.contains(suffix)) {
      return BigDecimal.ONE.movePointLeft(3 * FRACTION.indexOf(suffix));
    }
    return EXPONENT.matcher(suffix).matches() ? new BigDecimal("1" + suffix) : null;
  }

  private static String respelt(String number, String suffix) {
    Matcher miss = NEAR_MISS.matcher(suffix);
    if (!miss.matches()) {
      return "";
    }
    if (miss.group(1) == null) {
      return number;
    }
    int power = "kmgtpe".indexOf(miss.group(1).toLowerCase(Locale.ROOT)) + 1;
    String binary = number + BINARY.get(power);
    return miss.group(2).isEmpty() ? binary + " or " + number + DECIMAL.get(power) : binary;
  }

  private static StorageException notASize(String text, String meant) {
    return ErrorKind.INVALID.error(
        "\"%s\" is not a size: write %s",
        text, meant.isEmpty() ? "it like 5Gi, 500M or 1e9" : meant);
  }
}
