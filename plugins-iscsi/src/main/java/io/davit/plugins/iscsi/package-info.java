/** The iSCSI plugin: mounts any LUN, and manages those on a Linux target host. */
@NullMarked
package io.davit.plugins.iscsi;

import org.jspecify.annotations.NullMarked;
