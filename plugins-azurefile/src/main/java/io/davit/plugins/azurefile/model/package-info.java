/** What the plugin and its SDK adapters both speak of. */
@NullMarked
package io.davit.plugins.azurefile.model;

import org.jspecify.annotations.NullMarked;
