package io.davit.core.claims;

import io.davit.api.ObjectRef;
import io.davit.core.moves.MoveInfo;
import java.util.List;

/**
 * What a catalog or a cluster holds. Reading changes nothing and contacts no back end. Davit
 * implements this interface, which may gain default methods.
 */
public interface StoredObjects {
  Listing<ObjectRef, ClaimInfo> claims();

  Listing<String, VolumeInfo> volumes();

  Listing<String, ClassInfo> classes();

  /** Returns the Secrets, with their values masked. */
  Listing<ObjectRef, ObjectInfo> secrets();

  Listing<ObjectRef, ObjectInfo> endpoints();

  Listing<String, PlaceInfo> places();

  /** Returns the snapshots. Those of CSI clients are in the namespace {@code davit-csi}. */
  Listing<ObjectRef, SnapshotInfo> snapshots();

  Listing<String, SnapshotClassInfo> snapshotClasses();

  /** Returns the open moves, by namespace and name of their claims. */
  List<MoveInfo> moves();
}
