/**
 * What a plugin may ask for in its {@code @Inject} constructor, besides a {@link java.time.Clock}.
 * The runtime implements these interfaces, which may gain methods in any release. All are safe for
 * many threads, and keep to the deadline of the call that uses them.
 */
@NullMarked
package io.davit.api.host;

import org.jspecify.annotations.NullMarked;
