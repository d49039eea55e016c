/**
 * What a storage plugin implements. Start at {@link io.davit.api.StoragePlugin}.
 *
 * <p>Every call can be repeated with the same result, may run beside calls for other volumes, and
 * reports failure with a {@link io.davit.api.StorageException}. The runtime implements the request
 * interfaces, which may gain methods in any release.
 */
@NullMarked
package io.davit.api;

import org.jspecify.annotations.NullMarked;
