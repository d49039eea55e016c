package io.davit.plugins.azurefile;

import io.davit.api.host.Host;
import io.davit.api.host.Locks;

/** What the plugin's capabilities share. */
record Parts(
    Host host,
    Locks locks,
    CredentialSource credentials,
    Connections connections,
    AccountPool pool,
    ShareKeeper keeper) {}
