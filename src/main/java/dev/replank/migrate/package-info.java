/** Moves a workload to other nodes through its own rollout, by changing its {@code nodeSelector}, and back. */
@NullMarked
package dev.replank.migrate;

import org.jspecify.annotations.NullMarked;
