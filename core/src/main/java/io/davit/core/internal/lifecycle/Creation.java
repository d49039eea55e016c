package io.davit.core.internal.lifecycle;

import io.davit.core.Intent;

/**
 * Something that is made on a back end under an intent. Both calls can be repeated.
 *
 * @param <R> what the store records once it is made
 */
public interface Creation<R> {
  R create(Intent intent);

  /** Removes what {@link #create} has made under this intent. */
  void abandon(Intent intent);
}
