/**
 * The controller. {@code Supervisor} holds the Lease and runs one {@code Term} for each spell as
 * leader. A term mirrors the cluster in small summaries, and queues a job whenever one shows work.
 *
 * <p>Mirrors lag, so they only say where to look. A job reads the live object before it destroys or
 * overwrites anything. The first try at a new claim is the exception: it trusts the mirror, which
 * leaves two requests on its path, the intent and the volume.
 */
@NullMarked
package io.davit.core.internal.kubernetes.controller;

import org.jspecify.annotations.NullMarked;
