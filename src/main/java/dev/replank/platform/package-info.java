/**
 * Who makes, removes and upgrades machines: one interface, and a sub-package for each platform.
 */
@NullMarked
package dev.replank.platform;

import org.jspecify.annotations.NullMarked;
