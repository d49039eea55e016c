/**
 * Takes a claim's data to another class, and keeps the claim. The calls are the same for a catalog
 * and for a cluster.
 */
@NullMarked
package io.davit.core.moves;

import org.jspecify.annotations.NullMarked;
