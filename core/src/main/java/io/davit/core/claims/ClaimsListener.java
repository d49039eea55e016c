package io.davit.core.claims;

/** Hears what happens to claims, in lines meant for people. It may be called from any thread. */
public interface ClaimsListener {
  /** An object was stored, bound or deleted. */
  default void changed(String line) {}

  /** Something is worth knowing, though nothing has failed. */
  default void notice(String line) {}
}
