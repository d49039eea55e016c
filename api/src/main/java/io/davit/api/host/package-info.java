/**
 * What a plugin may ask for in its {@code @Inject} constructor, besides a {@link java.time.Clock}.
 * The runtime implements these interfaces, which may gain methods in any release. All are safe for
 * many threads, and keep to the deadline of the call that uses them. On a thread that the plugin
 * started, each use of a service has the default deadline.
 *
 * <p>A service fails with a {@link io.davit.api.StorageException}, and each method names the kinds.
 * A method that names none does not fail. Let such an error pass, unless you know better. For
 * example, a program that cannot be run is {@code UNAVAILABLE}, so Davit keeps a provision for
 * another try; but {@link io.davit.api.host.CommandResult#orThrow} calls every bad exit code {@code
 * FAILED}, which ends it, even if the program said that its server is down.
 */
@NullMarked
package io.davit.api.host;

import org.jspecify.annotations.NullMarked;
