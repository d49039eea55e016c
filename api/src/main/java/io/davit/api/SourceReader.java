package io.davit.api;

/** Understands one of Kubernetes' in-tree volume sources. */
public interface SourceReader {
  /** Returns the source's field in a volume's spec, such as {@code iscsi}. */
  String field();

  /**
   * Sets the handle, attributes and secret references of {@code volume} from a source, without
   * contacting anything. A field that is not read is refused as unknown.
   */
  void read(InTreeSource source, Volume.Builder volume);

  /**
   * Returns all that a volume from {@link #read} needs in order to stand alone, changing nothing on
   * the back end. What will not work is told through {@link Request#notice}. Objects that the
   * result publishes are taken to exist already, and are removed with the volume.
   */
  default ProvisionResult adopt(AdoptRequest request) {
    throw ErrorKind.UNSUPPORTED.error("%s volumes cannot be migrated", field());
  }
}
