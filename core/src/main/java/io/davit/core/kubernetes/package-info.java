/**
 * Runs Davit as a cluster's storage controller. A host that uses it adds {@code
 * io.fabric8:kubernetes-client} and {@code io.micrometer:micrometer-core} to its dependencies.
 */
@NullMarked
package io.davit.core.kubernetes;

import org.jspecify.annotations.NullMarked;
