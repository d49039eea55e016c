package io.davit.api;

/**
 * A volume to create from another of the same plugin. The runtime has checked that it has the
 * source's volume mode and file system, and at least its recorded size.
 */
public interface CloneRequest extends ProvisionRequest {
  /** Returns the volume to copy, with the Secret that provisioned it. */
  CopySource source();
}
