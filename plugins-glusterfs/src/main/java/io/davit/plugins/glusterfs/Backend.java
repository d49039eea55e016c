package io.davit.plugins.glusterfs;

import io.davit.api.Expander;
import io.davit.api.Lister;
import io.davit.api.Provisioner;

/** One way of making volumes. */
interface Backend extends Provisioner, Expander, Lister {}
