/**
 * The embedding API. Start at {@link io.davit.core.Davit}. Packages below {@code internal} are not
 * part of it.
 */
@NullMarked
package io.davit.core;

import org.jspecify.annotations.NullMarked;
