/** Compares what a catalog or a cluster records with what the back ends hold. */
@NullMarked
package io.davit.core.internal.audit;

import org.jspecify.annotations.NullMarked;
