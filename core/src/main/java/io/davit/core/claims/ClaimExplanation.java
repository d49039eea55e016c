package io.davit.core.claims;

import io.davit.api.ObjectRef;
import io.davit.api.StorageException;
import java.util.List;
import java.util.Optional;

/**
 * Where a claim of a catalog or a cluster stands and, if it is Pending, why. A Pending claim has
 * exactly one of {@link #match}, {@link #provisioner} and {@link #refusal}; any other has none.
 * Davit implements this interface, which may gain default methods.
 */
public interface ClaimExplanation {
  ClaimInfo claim();

  /** Returns the name of an existing volume that fits the claim and has yet to be bound. */
  Optional<String> match();

  /** Returns the existing volumes that do not fit, the closest first, if none matches. */
  List<NearMiss> nearMisses();

  /** Returns the provisioner that accepts the claim's request, if no volume matches. */
  Optional<String> provisioner();

  /** Returns why Davit will provision nothing, if no volume matches. */
  Optional<StorageException> refusal();

  /** Returns the error of the last try, as a catalog recorded it or a cluster's events tell. */
  Optional<String> lastFailure();

  /** Returns whether it waits for a cluster to schedule a pod that uses it. */
  boolean waitsForConsumer();

  /** Returns whether its data source is missing or not ready, which {@link #refusal} tells. */
  boolean waitsForSource();

  /** Returns the snapshots that name it as their source, finished or not. */
  List<ObjectRef> snapshots();

  /** Returns a cluster's events on it as {@code TYPE REASON: MESSAGE}, the oldest first. */
  List<String> events();

  /** Returns all this in lines meant for people, as {@code davit explain} prints them. */
  List<String> lines();

  /** An existing volume that the claim cannot take. */
  interface NearMiss {
    /** Returns the volume's name. */
    String volume();

    /** Returns a sentence on each rule of matching that it fails. */
    List<String> reasons();
  }
}
