package io.davit.core.internal.nodecalls;

import com.fasterxml.jackson.databind.node.ObjectNode;

/**
 * One thing to be done on one node.
 *
 * @param driver the driver name of the plugin
 * @param subject the name of the volume, snapshot or class; changes to one never overlap
 */
record CallRequest(
    String node, String driver, CallKind kind, String subject, ObjectNode arguments) {}
