package io.davit.api;

import java.util.List;

/**
 * Server addresses that the runtime publishes for a volume: in Kubernetes, Endpoints and a Service.
 * They are removed with the volume if they still carry the label.
 */
public final class PublishedAddresses {
  private final ObjectRef ref;
  private final List<String> addresses;
  private final String labelName;
  private final String labelValue;

  private PublishedAddresses(
      ObjectRef ref, List<String> addresses, String labelName, String labelValue) {
    this.ref = ref;
    this.addresses = List.copyOf(addresses);
    this.labelName = labelName;
    this.labelValue = labelValue;
  }

  /** Takes IP addresses, since Endpoints hold no host names. */
  public static PublishedAddresses of(
      ObjectRef ref, List<String> addresses, String labelName, String labelValue) {
    return new PublishedAddresses(ref, addresses, labelName, labelValue);
  }

  public ObjectRef ref() {
    return ref;
  }

  public List<String> addresses() {
    return addresses;
  }

  public String labelName() {
    return labelName;
  }

  public String labelValue() {
    return labelValue;
  }
}
