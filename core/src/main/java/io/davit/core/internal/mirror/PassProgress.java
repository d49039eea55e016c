package io.davit.core.internal.mirror;

import java.time.Duration;
import java.util.OptionalLong;

/**
 * How far a step of a pass has come.
 *
 * @param elapsed the time since the step began, by the clock of the machine that copies
 */
public record PassProgress(
    String step, OptionalLong doneBytes, OptionalLong totalBytes, Duration elapsed) {}
