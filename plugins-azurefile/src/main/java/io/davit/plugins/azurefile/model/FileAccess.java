package io.davit.plugins.azurefile.model;

import io.davit.api.Secret;

/** What it takes to reach an account's files, which Resource Manager does not serve. */
public record FileAccess(Endpoint endpoint, String account, Secret key) {}
