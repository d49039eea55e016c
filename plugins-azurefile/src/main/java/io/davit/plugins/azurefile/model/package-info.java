/** The values and interfaces that the plugin and its SDK adapters share. */
@NullMarked
package io.davit.plugins.azurefile.model;

import org.jspecify.annotations.NullMarked;
