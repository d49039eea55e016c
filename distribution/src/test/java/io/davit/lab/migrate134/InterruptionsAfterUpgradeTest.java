package io.davit.lab.migrate134;

import io.davit.lab.migration.Interruptions;

/** Here the controller manager adds and removes a finalizer as the policy changes. */
class InterruptionsAfterUpgradeTest extends Interruptions {}
