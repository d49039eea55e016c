package io.davit.lab.migrate125;

import io.davit.lab.migration.Interruptions;

/** Here the controller manager still has its own GlusterFS deleter and provisioner. */
class InterruptionsBeforeUpgradeTest extends Interruptions {}
