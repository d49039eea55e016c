/** The copy of a tree of files, in slices that any process can continue. */
@NullMarked
package io.davit.plugins.azurefile.copy;

import org.jspecify.annotations.NullMarked;
