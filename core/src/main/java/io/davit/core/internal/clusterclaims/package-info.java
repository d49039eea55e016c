/**
 * The commands on a cluster's claims: create, snapshot, restore, export and import. They write the
 * objects that a user would, and wait for Kubernetes. So they serve any driver, and reach no back
 * end themselves.
 */
@NullMarked
package io.davit.core.internal.clusterclaims;

import org.jspecify.annotations.NullMarked;
