package io.davit.plugins.azurefile.model;

import java.util.Optional;

/** The performance that a class asks of a new share. Empty values are left to Azure. */
public record ShareTuning(
    Optional<String> tier, Optional<Integer> iops, Optional<Integer> mibPerSecond) {}
