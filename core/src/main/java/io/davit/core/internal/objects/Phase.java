package io.davit.core.internal.objects;

/** The values of a claim's or a volume's {@code status.phase}. */
public enum Phase {
  PENDING("Pending"),
  AVAILABLE("Available"),
  BOUND("Bound"),
  RELEASED("Released"),
  FAILED("Failed");

  private final String text;

  Phase(String text) {
    this.text = text;
  }

  @Override
  public String toString() {
    return text;
  }
}
