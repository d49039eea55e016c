/**
 * Stages volumes on this node and binds them to targets.
 *
 * <p>A record is written before each change and removed after the last, so it may claim too much
 * but never too little. It says which volume a path belongs to; whether anything is mounted there
 * is always read from the kernel's table.
 */
@NullMarked
package io.davit.core.internal.node;

import org.jspecify.annotations.NullMarked;
