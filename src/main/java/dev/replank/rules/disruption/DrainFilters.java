package dev.replank.rules.disruption;

import dev.replank.cluster.Annotations;
import dev.replank.cluster.OwnerReference;
import dev.replank.cluster.Pdb;
import dev.replank.cluster.Pod;
import dev.replank.cluster.Ref;
import dev.replank.cluster.cache.View;
import dev.replank.cluster.storage.PersistentVolume;
import dev.replank.rules.DoNotDisrupt;
import dev.replank.rules.Finding;
import dev.replank.rules.FindingCode;
import dev.replank.rules.Replicas;
import dev.replank.rules.scheduling.NodeFit;
import java.time.Instant;
import java.util.ArrayList;
import java.util.List;
import java.util.stream.Collectors;
import org.jspecify.annotations.Nullable;

/** What speaks against taking a pod off its node, however it is moved. */
public final class DrainFilters {
    private DrainFilters() {}

    public static List<Finding> findings(View view, Pod pod, Replicas replicas, boolean machineIsRemoved, Instant now) {
        List<Finding> found = new ArrayList<>(0);
        Ref owner = replicas.ref();
        OwnerReference custom = pod.meta().owners().stream()
                .filter(each -> !each.isBuiltIn())
                .findFirst()
                .orElse(null);
        if (replicas.isBarePod() && custom != null) {
            found.add(Finding.warning(
                    FindingCode.CUSTOM_CONTROLLER,
                    owner,
                    custom.ref(pod.namespace())
                            + " owns it, but not as its controller. It is down until that owner makes it again, which is not waited for.",
                    "Check what that owner does when the pod is evicted."));
        } else if (replicas.isBarePod()) {
            found.add(Finding.blocker(
                    FindingCode.NO_CONTROLLER,
                    owner,
                    "It has no controller, so nothing will replace it once it is evicted.",
                    "Put it under a Deployment, or delete it."));
        }
        String annotation = doNotDisruptAnnotationOf(pod, now);
        if (annotation != null && !pod.isTask()) {
            found.add(Finding.blocker(
                    FindingCode.DO_NOT_DISRUPT,
                    owner,
                    "Its owner asks that it be left running, with " + annotation + ".",
                    "Agree the move with its owner."));
        }
        for (PersistentVolume volume : NodeFit.localVolumesOf(view, pod)) {
            if (machineIsRemoved) {
                found.add(Finding.blocker(
                        FindingCode.LOCAL_VOLUME,
                        owner,
                        "Its volume " + volume.name() + " is local to " + pod.node()
                                + ": the data will be lost with the machine.",
                        "Use --strategy in-place, or move the data first."));
            } else if (volume.affinity().terms().isEmpty() && mayRunElsewhere(view, pod)) {
                found.add(leftBehind(owner, "Its volume " + volume.name() + " is local to " + pod.node()));
            }
        }
        if (!pod.spec().hostPaths().isEmpty()) {
            String data = "What it writes to the hostPath "
                    + String.join(" and ", pod.spec().hostPaths()) + " is on " + pod.node();
            if (machineIsRemoved) {
                found.add(Finding.blocker(
                        FindingCode.LOCAL_VOLUME,
                        owner,
                        data + ": the data will be lost with the machine.",
                        "Move the data to a persistent volume first."));
            } else if (mayRunElsewhere(view, pod)) {
                found.add(leftBehind(owner, data));
            }
        }
        List<Pdb> budgets = view.budgetsOver(pod);
        if (budgets.size() > 1 && !DisruptionsAllowed.isExempt(pod)) {
            String names = budgets.stream().map(pdb -> pdb.ref().path()).collect(Collectors.joining(" and "));
            found.add(Finding.blocker(
                    FindingCode.TWO_BUDGETS,
                    owner,
                    "The PodDisruptionBudgets " + names
                            + " both select its pods, and Kubernetes evicts no pod that has two.",
                    "Narrow their selectors, or: "
                            + view.invocation()
                                    .kubectlOn("delete", "pdb", budgets.get(1).ref())));
        }
        return found;
    }

    /** The annotation by which a pod asks autoscalers to leave it alone, or null. */
    private static @Nullable String doNotDisruptAnnotationOf(Pod pod, Instant now) {
        Instant until = DoNotDisrupt.until(pod);
        if (until != null && until.isAfter(now)) {
            return Annotations.DO_NOT_DISRUPT + (until.equals(Instant.MAX) ? "" : " until " + until);
        }
        return "false".equals(pod.meta().annotations().get(Annotations.SAFE_TO_EVICT))
                ? Annotations.SAFE_TO_EVICT + ": \"false\""
                : null;
    }

    private static Finding leftBehind(Ref owner, String data) {
        return Finding.warning(
                FindingCode.LOCAL_VOLUME,
                owner,
                data + ", and its replacement may start on another node, without that data.",
                "If the data matters, tie the pod to its node, or give it a local volume with a node affinity.");
    }

    private static boolean mayRunElsewhere(View view, Pod pod) {
        return view.nodes().stream()
                .anyMatch(node -> !node.name().equals(pod.node())
                        && pod.scheduling().nodes().selects(node));
    }
}
