package io.davit.lab.azure;

import static java.util.Objects.requireNonNull;

import io.davit.api.host.Http;
import io.davit.core.Davit;
import io.davit.core.DavitBuilder;
import io.davit.core.claims.Claims;
import io.davit.lab.support.Archive;
import java.nio.file.Path;
import org.jspecify.annotations.Nullable;

/** What the tests keep in the guest's JVM. Loading the SDK there is slow, so it stays loaded. */
final class InGuest {
  private static @Nullable Claims claims;

  private InGuest() {}

  /**
   * Returns a builder with the archive's plugins, which can reach the stand-in and nothing else.
   */
  static DavitBuilder builder(String home, String standIn) {
    return Davit.builder()
        .home(Path.of(home))
        .plugins(Archive.PLUGINS)
        .decorate(
            Http.class,
            http ->
                request -> {
                  if (!request.uri().toString().startsWith(standIn + "/")) {
                    throw new AssertionError(request + " is not for the stand-in");
                  }
                  return http.send(request);
                });
  }

  static void openClaims(String standIn) {
    claims = Claims.open(builder("/run/claims", standIn));
  }

  static Claims claims() {
    return requireNonNull(claims);
  }
}
