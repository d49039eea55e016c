/**
 * The controller. {@code Supervisor} holds the Lease and runs one {@code LeaderSession} for each
 * term as leader. The session's informers keep a small summary of each object, and queue a {@code
 * Reconciler} whenever one shows work.
 *
 * <p>Informers lag, so they only say where to look. A reconciler reads the live object before it
 * destroys or overwrites anything. The first try at a new claim is the exception: it trusts the
 * informer, which leaves two requests on its path, the intent and the volume.
 */
@NullMarked
package io.davit.core.internal.controller;

import org.jspecify.annotations.NullMarked;
