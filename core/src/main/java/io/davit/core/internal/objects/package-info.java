/** Kubernetes' rules for claims, classes and volumes, on JSON trees and with no store. */
@NullMarked
package io.davit.core.internal.objects;

import org.jspecify.annotations.NullMarked;
