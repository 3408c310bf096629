/** What an upgrade of several clusters keeps in each of them. */
@NullMarked
package dev.replank.upgrade.fleet;

import org.jspecify.annotations.NullMarked;
