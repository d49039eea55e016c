/** The services that plugins are given, and that the runtime uses itself. */
@NullMarked
package io.davit.core.internal.host;

import org.jspecify.annotations.NullMarked;
