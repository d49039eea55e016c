/**
 * {@code davit set volumes}, for both front ends. {@link OverridePlanner} selects and plans, {@link
 * Assignments} says what the keys mean for one volume, and an {@link OverrideStore} writes.
 */
@NullMarked
package io.davit.core.internal.overrides;

import org.jspecify.annotations.NullMarked;
