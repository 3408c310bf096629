package dev.replank.kube.snapshot;

import dev.replank.cluster.Kind;
import dev.replank.cluster.Pod;
import dev.replank.cluster.cache.View;
import dev.replank.kube.client.ApiPaths;
import dev.replank.text.Words;
import java.util.ArrayList;
import java.util.EnumSet;
import java.util.List;
import java.util.Set;
import java.util.TreeSet;

/** Collects the signs that a dump holds only some of a kind, and puts them in words for the plan. */
final class DumpGaps {
    /** With {@code --all-namespaces}, kubectl lists the pods of kube-public and kube-node-lease, which have none. */
    private static final int EMPTY_NAMESPACES = 2;

    private final Set<Kind> failed = EnumSet.noneOf(Kind.class);
    private final Set<String> passedOver = new TreeSet<>();
    private boolean clusterInfo;
    private boolean mustGather;
    private boolean bundle;
    private int emptyPodLists;

    void note(DumpFile file) {
        clusterInfo |= file.isOfClusterInfo();
        mustGather |= file.isOfMustGather();
        bundle |= file.bundle() != null;
    }

    /** Of kubectl's commands only {@code cluster-info dump} prints an EventList, or logs between objects. */
    void noteClusterInfo() {
        clusterInfo = true;
    }

    void noteEmptyPodList() {
        emptyPodLists++;
    }

    void failedToList(Kind kind) {
        failed.add(kind);
    }

    void passedOver(DumpFile file) {
        passedOver.add(file.name());
    }

    List<String> inWords(View view) {
        List<String> gaps = new ArrayList<>();
        List<Pod> pods = view.all(Kind.POD, Pod.class);
        List<String> namespaces =
                pods.stream().map(Pod::namespace).distinct().sorted().toList();
        if (pods.isEmpty()) {
            gaps.add("pods (the dump has none)");
        } else if (mustGather
                || (clusterInfo && emptyPodLists < EMPTY_NAMESPACES)
                || (bundle && !namespaces.contains("kube-system"))) {
            gaps.add("namespaces other than " + Words.some(namespaces, 3)
                    + (clusterInfo ? " (cluster-info dump takes all only with -A)" : ""));
        }
        List<String> nodes = pods.stream()
                .filter(pod -> pod.scheduled() && pod.active() && view.node(pod.node()) == null)
                .map(Pod::node)
                .distinct()
                .sorted()
                .toList();
        if (!nodes.isEmpty()) {
            gaps.add("absent nodes that run pods (" + Words.some(nodes, 2) + ")");
        }
        failed.forEach(kind -> gaps.add("the " + ApiPaths.resource(kind) + " that the bundle failed to list"));
        if (!passedOver.isEmpty()) {
            gaps.add(Words.some(List.copyOf(passedOver), 2) + " (not a dump)");
        }
        return gaps;
    }
}
