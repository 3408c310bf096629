package dev.replank.model;

import java.util.Collection;
import java.util.Set;

/**
 * The pods that the engine counted on when it chose an eviction. A world reads them again just before it evicts,
 * since the view may be behind.
 *
 * @param selector finds them in the evicted pod's namespace
 * @param needed how many of them must still serve
 */
public record Witness(Selector selector, Set<String> uids, int needed) {
    public boolean holdsAmong(Collection<Pod> live) {
        return live.stream()
                        .filter(pod -> uids.contains(pod.uid()) && pod.serving())
                        .count()
                >= needed;
    }
}
