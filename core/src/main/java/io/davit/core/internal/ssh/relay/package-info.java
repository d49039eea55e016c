/**
 * Carries the calls of a copy between two machines, over SSH. On each a relay runs beside the
 * copy's script and shares a folder with it, so the script's image needs no Java and never sees a
 * key. The mirror's {@code link.sh} describes that folder.
 *
 * <p>A relay only hands its peer's calls to the script, and needs no access to a volume.
 */
@NullMarked
package io.davit.core.internal.ssh.relay;

import org.jspecify.annotations.NullMarked;
