/**
 * The target host's side: a pool of sparse files, each exported as a target of its own.
 *
 * <p>A record beside each file is the truth about it, for every installation that can reach the
 * host. A change first replaces the record, then brings the boot-time settings and the live target
 * into line with it. Each script that changes anything holds the pool's lock, and stops unless the
 * record is still the one it was planned from; the operation then starts again.
 *
 * <p>A snapshot is such a file and record too, with no target. {@code CopyJob} makes the file of a
 * snapshot, a restore or a clone, and gives it its record only when it is whole.
 */
@NullMarked
package io.davit.plugins.iscsi.pool;

import org.jspecify.annotations.NullMarked;
