/**
 * Reads a cluster for an operator: its objects, each claim's way to its pods, and the
 * installation's health.
 */
@NullMarked
package io.davit.core.internal.view;

import org.jspecify.annotations.NullMarked;
