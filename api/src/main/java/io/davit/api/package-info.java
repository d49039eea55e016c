/**
 * What a storage plugin implements. Start at {@link io.davit.api.StoragePlugin}. The services that
 * a plugin may ask for are in {@link io.davit.api.host}.
 *
 * <h2>Calls</h2>
 *
 * <p>Any call may be repeated, also by another process after a crash, and must then lead to the
 * same result. Calls for different volumes run at the same time, on one instance of the plugin.
 * Calls that change one volume run one at a time among the processes that share a home. Calls that
 * change nothing take no lock, and may run beside any other.
 *
 * <p>Each call has a deadline, by default five minutes. At the deadline its thread is interrupted
 * and the caller gets an error, but the call keeps its lock until it returns.
 *
 * <p>The runtime implements the request interfaces, which may gain methods in any release.
 *
 * <h2>Errors</h2>
 *
 * <p>Report a failure with a {@link io.davit.api.StorageException}, as {@link
 * io.davit.api.ErrorKind#error} makes one. Each method of a capability lists the kinds that suit it
 * and what Davit does next. These rules hold for all of them:
 *
 * <ul>
 *   <li>Any kind is allowed. An error from a host service already has a kind, so you can let it
 *       pass.
 *   <li>In a call that changes something, any other exception, a null result or a missed deadline
 *       counts as {@code OUTCOME_UNKNOWN}.
 *   <li>In a call that changes nothing, any other exception or a null result counts as {@code
 *       FAILED}, and a missed deadline or {@code OUTCOME_UNKNOWN} as {@code UNAVAILABLE}.
 *   <li>After {@code DENIED} or {@code INVALID}, Davit drops its cached copies of the Secrets that
 *       the call read, so the next try sees a corrected one.
 *   <li>The caller gets a copy of the error, with the values of those Secrets masked.
 * </ul>
 *
 * <h2>Who tries again</h2>
 *
 * <p>The command line and the Java API make one try and report its error. The user or the host
 * application may repeat it. A CSI client, such as kubelet, gets a gRPC status that follows from
 * the kind, and repeats the call by its own rules.
 *
 * <p>The Kubernetes controller shows the error's message in an event, and tries again for as long
 * as the work is wanted. After {@code INVALID}, {@code UNSUPPORTED} and {@code OUT_OF_RANGE} it
 * waits five minutes. After any other kind it waits one second, and doubles that with each failure
 * up to five minutes.
 */
@NullMarked
package io.davit.api;

import org.jspecify.annotations.NullMarked;
