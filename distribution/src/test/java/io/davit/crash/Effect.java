package io.davit.crash;

import java.util.Map;
import java.util.function.Supplier;

/**
 * One thing that a runtime is about to do to the outside world.
 *
 * @param work does it properly
 * @param failures does it in each way in which this kind of effect can go wrong
 */
record Effect<T>(String label, Supplier<T> work, Map<Fault, Supplier<T>> failures) {}
