/** Serves the runtime's operations as CSI drivers. Not part of the API. */
@NullMarked
package io.davit.csi;

import org.jspecify.annotations.NullMarked;
