package io.davit.plugins.azurefile.model;

import io.davit.api.Secret;
import java.nio.file.Path;
import java.util.Optional;

/** Whom the plugin signs in as. Equal identities get the same token. */
public sealed interface Identity {
  /** Returns the server that hands out its tokens. */
  Endpoint issuer();

  /** A service principal with a client secret. */
  record Password(Endpoint issuer, String tenant, String client, Secret secret)
      implements Identity {}

  /** A service principal with a certificate in a PKCS #12 or PEM file. */
  record Certificate(Endpoint issuer, String tenant, String client, Path file, Secret password)
      implements Identity {}

  /** A workload identity, which trades the token that kubelet keeps fresh in a file. */
  record Workload(Endpoint issuer, String tenant, String client, Path file) implements Identity {}

  /** The machine's own identity, or the one assigned to it with this client or resource id. */
  record Managed(Endpoint issuer, Optional<String> id) implements Identity {}
}
