/**
 * A careless administrator, played at random on real loop devices and compared with a model.
 *
 * <p>{@link Model} is what must be true. The {@code *Actions} classes each choose a step, predict
 * from the model whether Davit must do it or refuse it, take it, and update the model. {@link
 * Checks} then compares the model with the kernel, the disk, the catalog and an audit. Predictions
 * follow the manual: they ask Davit nothing, and leave open only what the manual does.
 */
package io.davit.lab.careless;
