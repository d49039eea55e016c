package io.davit.standin.azure;

/** An error reply, which each API writes in its own format. */
final class Refusal extends RuntimeException {
  private static final long serialVersionUID = 1L;

  final int status;
  final String code;
  final long retryAfterSeconds;

  Refusal(int status, String code) {
    this(status, code, 0);
  }

  Refusal(int status, String code, long retryAfterSeconds) {
    super(code);
    this.status = status;
    this.code = code;
    this.retryAfterSeconds = retryAfterSeconds;
  }

  static void require(boolean condition, int status, String code) {
    if (!condition) {
      throw new Refusal(status, code);
    }
  }
}
