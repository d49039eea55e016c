/**
 * Moves a cluster's claim to another class or node. Start reading at {@code MoveLoop}.
 *
 * <p>A move is a series of single writes. Each is chosen from one look at the journal's entry and
 * then at the live objects, and is conditional on what was seen. So a run can die after any write,
 * and two runs need no lock.
 *
 * <p><b>Nothing writes to the source during the last pass.</b> The {@code Gate} points the volume's
 * {@code claimRef} away from the claim, after which kubelet mounts it for no pod of that claim.
 * Every closing of the gate has a number of its own, in the entry and on the volume, and the entry
 * changes before the gate opens. So a last pass counts only if the gate was closed throughout.
 *
 * <p><b>Between nodes</b> each pass is a {@code PodPair}, and all else is the same.
 *
 * <p><b>No volume is lost.</b> Each always has an object, and is under Retain whenever its {@code
 * claimRef} is not the one it was made with. A policy is given back only when Kubernetes has seen
 * the binding, and no second object points to the same data.
 */
@NullMarked
package io.davit.core.internal.clustermoves;

import org.jspecify.annotations.NullMarked;
