/** Commands on other hosts. Only this package needs the SSH library. */
@NullMarked
package io.davit.core.internal.ssh;

import org.jspecify.annotations.NullMarked;
