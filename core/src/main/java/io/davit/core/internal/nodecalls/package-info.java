/**
 * Runs a node-local plugin's calls on the volume's node. The life cycle, the intents and the
 * volumes' objects stay with the caller; only the call to the back end moves.
 *
 * <p>Each call is one NodeCall object in the controller's namespace. The caller creates it, writes
 * its spec and deletes it. The agent writes only its status.
 *
 * <pre>
 *   caller                                   agent
 *   creates the object       ------------>   takes the lock on the volume's name
 *                            <-- question    may it begin?
 *   yes                      --- reply -->   calls the plugin
 *                            <-- question    remember this choice; has the source a writer?
 *   once the intent has it   --- reply -->
 *                            <--- beat ---   while the plugin works
 *                            <-- result --
 *   deletes the object       ------------>   interrupts the call, if it still runs
 * </pre>
 *
 * <p>The first question is what orders the calls. A call that changes something begins only on a
 * reply from a caller that is still waiting for it, and holds the lock from before it asks. So one
 * that was given up either never begins, or ends before the next call for that name does, however
 * late its object or its reply arrives. The caller also knows which: before its reply a failure is
 * "unavailable", and afterwards "outcome unknown".
 *
 * <p>No call runs twice. An agent that finds one begun by an earlier process answers "outcome
 * unknown", and the life cycle decides what follows.
 */
@NullMarked
package io.davit.core.internal.nodecalls;

import org.jspecify.annotations.NullMarked;
