/** Azure Files volumes. Only the package {@code sdk} refers to Microsoft's libraries. */
@NullMarked
package io.davit.plugins.azurefile;

import org.jspecify.annotations.NullMarked;
