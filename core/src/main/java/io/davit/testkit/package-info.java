/**
 * Tests for plugins: {@link io.davit.testkit.PluginContract}, which every plugin inherits, and
 * {@link io.davit.testkit.FakeNode}, which lets it mount without root. Needs JUnit 5 and AssertJ.
 */
@NullMarked
package io.davit.testkit;

import org.jspecify.annotations.NullMarked;
