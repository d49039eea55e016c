package io.davit.core.claims;

import java.util.Optional;
import java.util.stream.Stream;

/**
 * The stored objects of one kind. A stream may read as it is consumed, so finish with it before
 * closing the catalog; the stream itself needs no closing. Davit implements this interface, which
 * may gain default methods.
 *
 * <p>A long list is read in pages, so it may miss an object that is stored or removed meanwhile.
 *
 * @param <K> what names an object: an {@link io.davit.api.ObjectRef} if it has a namespace
 * @param <T> what is known of an object
 */
public interface Listing<K, T> {
  /** Returns them all, by namespace and name. */
  Stream<T> list();

  /** Returns those of a namespace, by name; all of them for a kind that has no namespaces. */
  Stream<T> list(String namespace);

  Optional<T> find(K name);

  /** Like {@link #find}, but fails with {@link io.davit.api.ErrorKind#NOT_FOUND}. */
  T get(K name);
}
