/**
 * Turns the volumes of a driver that Kubernetes has removed into Davit's, in place. {@link
 * io.davit.core.internal.migration.Migrator} is the way in; {@code Swap} says why it is safe.
 */
@NullMarked
package io.davit.core.internal.migration;

import org.jspecify.annotations.NullMarked;
