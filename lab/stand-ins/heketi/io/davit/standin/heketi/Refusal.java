package io.davit.standin.heketi;

/** Ends a request with one of Heketi's plain-text errors. */
final class Refusal extends RuntimeException {
  private static final long serialVersionUID = 1L;

  private final int status;

  Refusal(int status, String text) {
    super(text);
    this.status = status;
  }

  static void when(boolean wrong, int status, String text) {
    if (wrong) {
      throw new Refusal(status, text);
    }
  }

  static <T> T unlessFound(T value) {
    when(value == null, 404, "Id not found");
    return value;
  }

  Reply reply() {
    return Reply.text(status, getMessage());
  }
}
