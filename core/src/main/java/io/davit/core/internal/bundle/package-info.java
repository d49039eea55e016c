/** The files of a bug report, and the masking of secrets in whatever is shown. */
@NullMarked
package io.davit.core.internal.bundle;

import org.jspecify.annotations.NullMarked;
