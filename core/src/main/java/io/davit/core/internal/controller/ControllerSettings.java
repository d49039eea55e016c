package io.davit.core.internal.controller;

import io.micrometer.core.instrument.MeterRegistry;
import java.util.Set;

/**
 * What a controller is started with.
 *
 * @param namespace where its Lease, intents and Secrets live
 * @param takeOver the aliases whose classes it serves
 * @param workers how many reconcilers run at once for one back end
 * @param nodeCalls whether the nodes' agents run the calls of node-local plugins
 */
public record ControllerSettings(
    String namespace,
    Set<String> takeOver,
    int workers,
    boolean watchPods,
    boolean nodeCalls,
    MeterRegistry meters,
    Timing timing) {}
