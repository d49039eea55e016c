/**
 * Makes one mounted volume like another, in passes. It knows no claim and no back end.
 *
 * <p>A pass is a shell script, so that a process on this machine and a Job on any Linux image run
 * the same code. {@link io.davit.core.internal.mirror.Pass} gives its command, and {@link
 * io.davit.core.internal.mirror.PassOutput} reads what it prints. {@code files.sh} says why no
 * write is missed, and {@code link.sh} how a pass reaches a source on another machine.
 */
@NullMarked
package io.davit.core.internal.mirror;

import org.jspecify.annotations.NullMarked;
