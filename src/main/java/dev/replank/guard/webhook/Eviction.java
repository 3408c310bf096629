package dev.replank.guard.webhook;

import dev.replank.model.Ref;

/**
 * Someone's request to evict a pod.
 *
 * @param byReplank whether the request itself carries the annotation {@code replank.dev/by}
 */
public record Eviction(Ref pod, boolean dryRun, boolean byReplank) {}
