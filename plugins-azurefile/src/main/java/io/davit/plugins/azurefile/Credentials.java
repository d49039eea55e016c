package io.davit.plugins.azurefile;

/** How the plugin signs in to Azure: with an account's key, or with a cloud configuration. */
sealed interface Credentials permits AccountKey, CloudConfig {}
