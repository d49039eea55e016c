/**
 * GlusterFS. A claim gets a Gluster volume from Heketi ({@code HeketiBackend}) or a directory on an
 * existing volume ({@code DirectoryBackend}). Mounting needs neither.
 */
@NullMarked
package io.davit.plugins.glusterfs;

import org.jspecify.annotations.NullMarked;
