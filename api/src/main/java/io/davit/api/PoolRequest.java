package io.davit.api;

import java.util.Optional;

/** A class whose pools are asked for. */
public interface PoolRequest extends Request {
  /** Returns the parameters of the class. */
  Parameters parameters();

  /** Returns the place from which the pools must be reachable; empty for all pools. */
  Optional<Topology> topology();
}
