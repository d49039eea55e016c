/**
 * The node's side: open-iscsi, the kernel's disks and multipath.
 *
 * <p>The kernel says what exists and what is in use, so no step trusts a device name from earlier.
 * open-iscsi's node records say which sessions are ours. All work on one target is under one lock.
 */
@NullMarked
package io.davit.plugins.iscsi.node;

import org.jspecify.annotations.NullMarked;
