/**
 * The SQLite catalog, and the work on the claims and volumes in it.
 *
 * <p>Transactions are short and never span a call to a back end. What keeps two processes from
 * working on one object is a lock per claim and per volume, taken in that order, which ends with
 * its process. Each step is recorded before it is tried, so that running a command again finishes
 * what a killed one began.
 */
@NullMarked
package io.davit.core.internal.catalog;

import org.jspecify.annotations.NullMarked;
