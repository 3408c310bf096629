package dev.replank.model;

import java.time.Duration;
import java.time.Instant;
import java.util.List;
import java.util.Map;
import java.util.Set;

/** Records with everything that a test does not care about filled in. */
final class Samples {
    private Samples() {}

    static Meta meta(String namespace, String name) {
        return Meta.of(namespace, name, name + "-uid", Instant.EPOCH);
    }

    static Node node(Meta meta) {
        Resources room = new Resources(4096, 4096, 110, Map.of());
        return new Node(meta, false, List.of(), room, Version.parse("1.33.4"), "", Node.Readiness.READY, List.of());
    }

    static PodSpec spec(long cpu, Placement placement) {
        return new PodSpec(
                new Resources(cpu, 0, 1, Map.of()),
                new Resources(2 * cpu, 0, 0, Map.of()),
                placement,
                0,
                "",
                PodSpec.DEFAULT_SCHEDULER,
                Duration.ZERO,
                List.of(),
                Set.of());
    }

    static Pod pod(Meta meta) {
        return new Pod(meta, "", spec(0, Placement.ANYWHERE), PodStatus.PENDING);
    }

    static Workload workload(Kind kind, Meta meta, Selector selector) {
        return new Workload(
                kind,
                meta,
                1,
                selector,
                new Workload.Template(Map.of(), Map.of(), "", spec(0, Placement.ANYWHERE)),
                Duration.ZERO,
                new Workload.Rollout(false, Share.of(1), false, false, false));
    }
}
