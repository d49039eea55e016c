/**
 * Claims without Kubernetes, kept in a catalog in the home. A host that uses this package adds
 * {@code org.xerial:sqlite-jdbc} and {@code org.snakeyaml:snakeyaml-engine} to its class path.
 */
@NullMarked
package io.davit.core.claims;

import org.jspecify.annotations.NullMarked;
