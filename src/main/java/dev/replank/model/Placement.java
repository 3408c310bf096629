package dev.replank.model;

import java.util.List;

/** The scheduler's hard rules for a pod, other than its requests and volumes. */
public record Placement(
        NodeRule nodes,
        List<PodTerm> affinity,
        List<PodTerm> antiAffinity,
        List<Spread> spreads,
        List<HostPort> hostPorts) {
    public static final Placement ANYWHERE = new Placement(NodeRule.ANY, List.of(), List.of(), List.of(), List.of());
}
