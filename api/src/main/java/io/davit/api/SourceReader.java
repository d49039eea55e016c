package io.davit.api;

/**
 * Understands one of Kubernetes' in-tree volume sources. Its methods change nothing. The
 * {@linkplain io.davit.api package's description} has the rules that hold for every error.
 */
public interface SourceReader {
  /**
   * Returns the source's field in a volume's spec, such as {@code iscsi}. Davit asks when the
   * plugin loads.
   *
   * @throws StorageException of no kind, as the answer is a constant. After any exception the
   *     plugin does not load.
   */
  String field();

  /**
   * Sets the handle, attributes and secret references of {@code volume} from a source, without
   * contacting anything. A field that is not read is refused as unknown.
   *
   * @throws StorageException {@link ErrorKind#INVALID} if a field is missing or malformed, or
   *     {@link ErrorKind#UNSUPPORTED} if it asks for what the plugin cannot do. After any kind
   *     Davit refuses the object that holds the source.
   */
  void read(InTreeSource source, Volume.Builder volume);

  /**
   * Returns all that a volume from {@link #read} needs in order to stand alone, changing nothing on
   * the back end. What will not work is told through {@link Request#notice}. Objects that the
   * result publishes are taken to exist already, and are removed with the volume.
   *
   * <p>{@code davit migrate} calls it, also for a plan that is never applied.
   *
   * @throws StorageException {@link ErrorKind#UNSUPPORTED} if such volumes cannot be migrated,
   *     which is the default. {@link ErrorKind#INVALID} if the volume or its class lacks something,
   *     {@link ErrorKind#NOT_FOUND} if something that it refers to is gone, or {@link
   *     ErrorKind#UNAVAILABLE} if the back end cannot be seen. After any kind the volume is not
   *     migrated, and the user is shown the message.
   */
  default ProvisionResult adopt(AdoptRequest request) {
    throw ErrorKind.UNSUPPORTED.error("%s volumes cannot be migrated", field());
  }
}
