package io.davit.core.internal.audit;

/** A volume or a snapshot on a back end. Two plugins may use one handle for different data. */
record VolumeId(String plugin, String handle) {}
