/** How Davit reads and writes a cluster: its client, its objects, and the marks that it leaves. */
@NullMarked
package io.davit.core.internal.cluster;

import org.jspecify.annotations.NullMarked;
