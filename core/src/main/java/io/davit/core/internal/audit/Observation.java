package io.davit.core.internal.audit;

import io.davit.core.claims.Finding;

/** A finding as a value, so that one seen twice is reported once. */
record Observation(Verdict verdict, String plugin, String name, String handle, String detail)
    implements Finding {}
