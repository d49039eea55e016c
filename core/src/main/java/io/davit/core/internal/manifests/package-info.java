/** Reads manifests as people save them into clean Kubernetes objects, or says what is wrong. */
@NullMarked
package io.davit.core.internal.manifests;

import org.jspecify.annotations.NullMarked;
