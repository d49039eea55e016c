package io.davit.plugins.azurefile;

/** One of the two ways in. */
sealed interface Credentials permits AccountKey, CloudConfig {}
