/** Wires the runtime together. Nothing at or below this package is part of the API. */
@NullMarked
package io.davit.core.internal;

import org.jspecify.annotations.NullMarked;
