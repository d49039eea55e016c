/** Helpers for files and threads, which know nothing of volumes. */
@NullMarked
package io.davit.core.internal.support;

import org.jspecify.annotations.NullMarked;
