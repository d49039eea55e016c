/** Shared by Davit's own modules. Not part of the API. */
@NullMarked
package io.davit.api.internal;

import org.jspecify.annotations.NullMarked;
