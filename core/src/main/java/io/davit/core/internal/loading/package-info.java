/** Finds plugins, gives each a class loader, an injector and threads, and replaces them live. */
@NullMarked
package io.davit.core.internal.loading;

import org.jspecify.annotations.NullMarked;
