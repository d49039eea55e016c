package io.davit.plugins.azurefile.model;

import java.util.Map;

/** A share's snapshot as Azure reports it. */
public record ShareSnapshot(String share, SnapshotTime time, Map<String, String> metadata) {}
