package io.davit.api;

import java.util.Collections;
import java.util.HashMap;
import java.util.Map;
import java.util.Optional;
import java.util.SortedMap;
import java.util.TreeMap;
import org.jspecify.annotations.Nullable;

/** The entries of one Secret. */
public final class SecretData {
  private final SortedMap<String, Secret> entries;

  private SecretData(Map<String, Secret> entries) {
    this.entries = Collections.unmodifiableSortedMap(new TreeMap<>(entries));
  }

  public static SecretData of(Map<String, Secret> entries) {
    return new SecretData(entries);
  }

  /** Wraps plain values. */
  public static SecretData ofText(Map<String, String> entries) {
    Map<String, Secret> wrapped = new HashMap<>();
    entries.forEach((key, value) -> wrapped.put(key, Secret.of(value)));
    return new SecretData(wrapped);
  }

  public Map<String, Secret> entries() {
    return entries;
  }

  public Optional<Secret> find(String key) {
    return Optional.ofNullable(entries.get(key));
  }

  /** Returns an entry. One that is absent or empty is {@link ErrorKind#INVALID}. */
  public Secret get(String key) {
    return find(key)
        .filter(secret -> !secret.isEmpty())
        .orElseThrow(
            () ->
                ErrorKind.INVALID.error(
                    "the Secret has no value for \"%s\"; its keys are %s", key, entries.keySet()));
  }

  @Override
  public boolean equals(@Nullable Object other) {
    return other instanceof SecretData data && entries.equals(data.entries);
  }

  @Override
  public int hashCode() {
    return entries.hashCode();
  }

  @Override
  public String toString() {
    return entries.toString();
  }
}
