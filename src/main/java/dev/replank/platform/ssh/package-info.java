/** Runs scripts on nodes, through the user's own ssh. */
@NullMarked
package dev.replank.platform.ssh;

import org.jspecify.annotations.NullMarked;
