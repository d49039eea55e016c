/**
 * A mounted volume's content as a stream, and back. It knows no claim and no back end.
 *
 * <p>GNU tar reads and writes the files, because Java can do neither for holes, ACLs or names that
 * are not text. Each entry passes through {@link io.davit.core.internal.archive.TarReader} on its
 * way, since tar itself takes a stream that was cut between two entries for a whole one.
 *
 * <p>In a cluster all this runs in a pod, as {@link io.davit.core.internal.archive.VolumeEnd}.
 */
@NullMarked
package io.davit.core.internal.archive;

import org.jspecify.annotations.NullMarked;
