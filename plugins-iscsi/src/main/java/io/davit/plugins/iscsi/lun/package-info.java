/** What names a disk, shared by the node's side and the target's. Each value checks itself. */
@NullMarked
package io.davit.plugins.iscsi.lun;

import org.jspecify.annotations.NullMarked;
