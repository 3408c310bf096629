/** Makes evictions by others start-first, as an admission webhook. */
@NullMarked
package dev.replank.guard;

import org.jspecify.annotations.NullMarked;
