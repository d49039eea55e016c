/** Adapters to Microsoft's SDK. Nothing here loads until an Azure volume is used. */
@NullMarked
package io.davit.plugins.azurefile.sdk;

import org.jspecify.annotations.NullMarked;
