/**
 * Decides when data is made and when it is destroyed. The embedding API, the catalog and the
 * controller only store things and report; no other package may abandon or delete.
 *
 * <h2>Making something</h2>
 *
 * <p>A {@link Creation} is something to make on a back end: a volume or a snapshot. Before the back
 * end hears of it, its store writes an intent: a file in the home, a row in the catalog or a
 * ConfigMap. {@link IntentRunner} takes that {@link OpenIntent} to one of two ends.
 *
 * <pre>
 *             a failure that may pass
 *                 +--------+
 *                 v        |      made       the store records the
 *   begin ---->  OPEN -----+---------------> result, and ends the intent
 *                 |
 *                 | a final failure, or nobody wants it
 *                 v
 *             ABANDONING -- back end cleared, and no doubt left --> ended
 * </pre>
 *
 * <p>{@link FailureRules} says which failure takes which way. An intent is <i>in doubt</i> for a
 * short time after a try that got no answer, because the back end may still be working. Abandoning
 * then clears the back end but keeps the intent, so that a later run clears it once more.
 *
 * <h2>Crash points</h2>
 *
 * <ol>
 *   <li>Before the intent is written: nothing exists.
 *   <li>Before, during or after the call to the back end: the intent is open, and in doubt. The
 *       next run repeats the call, which is keyed by name, or abandons.
 *   <li>After the result is recorded: the catalog ends the intent in the same write, and a file
 *       intent is itself the record. In a cluster the volume's object names its intent, so the next
 *       leader only removes that.
 *   <li>While abandoning: the mark was written first, so the next run goes on abandoning.
 *   <li>While deleting: the record outlives the data, so the next run goes on.
 * </ol>
 *
 * <h2>Invariants</h2>
 *
 * <ol>
 *   <li>Whatever a back end holds for us has a record or an intent, unless the user was told that
 *       it is kept.
 *   <li>An intent that is being abandoned is never finished: part of its data may be gone.
 *   <li>Abandoning removes only what this intent made. {@link NameGuard} protects what had the name
 *       before, and {@link OpenIntent#reasonToKeep} what somebody has begun to use since.
 *   <li>Recorded data is deleted only through {@link DeleteGuard}: it must be owned, and no claim,
 *       other object, copy, attachment or mount may need it.
 *   <li>Where these pull apart, data is kept. An audit finds a leak, but nothing undoes a delete.
 * </ol>
 *
 * <p>A new kind of creation implements {@link Creation} and is stored under an {@link OpenIntent};
 * nothing here changes. A new way to need a volume is a method of {@link VolumeRecord}, which each
 * store must then answer.
 */
@NullMarked
package io.davit.core.internal.lifecycle;

import org.jspecify.annotations.NullMarked;
