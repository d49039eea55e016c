/** The names of disks, targets and nodes, which the node's side and the target's both use. */
@NullMarked
package io.davit.plugins.iscsi.lun;

import org.jspecify.annotations.NullMarked;
