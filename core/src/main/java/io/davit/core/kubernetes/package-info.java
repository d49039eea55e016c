/**
 * Davit on Kubernetes: the storage controller, and calls that create, inspect, move and migrate a
 * cluster's volumes. A host that uses them adds {@code io.fabric8:kubernetes-client} to its
 * dependencies, and for the controller also {@code io.micrometer:micrometer-core}.
 */
@NullMarked
package io.davit.core.kubernetes;

import org.jspecify.annotations.NullMarked;
