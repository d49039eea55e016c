package io.davit.standin.azure;

/** An error reply, which each API writes in its own format. */
final class Refusal extends RuntimeException {
  private static final long serialVersionUID = 1L;

  final int status;
  final String code;
  final long retryAfterSeconds;

  /** The header that is at fault, which only the Files API tells; empty if there is none. */
  final String header;

  Refusal(int status, String code) {
    this(status, code, 0);
  }

  Refusal(int status, String code, long retryAfterSeconds) {
    this(status, code, retryAfterSeconds, "");
  }

  private Refusal(int status, String code, long retryAfterSeconds, String header) {
    super(code);
    this.header = header;
    this.status = status;
    this.code = code;
    this.retryAfterSeconds = retryAfterSeconds;
  }

  static void requireHeader(boolean valid, String header) {
    if (!valid) {
      throw new Refusal(400, "InvalidHeaderValue", 0, header);
    }
  }

  static void require(boolean condition, int status, String code) {
    if (!condition) {
      throw new Refusal(status, code);
    }
  }
}
