package dev.replank.plan.checks;

import dev.replank.api.Capabilities;
import dev.replank.api.Strategy;
import dev.replank.api.UpgradeSpec;
import dev.replank.cluster.Node;
import dev.replank.cluster.Pod;
import dev.replank.cluster.Ref;
import dev.replank.cluster.Version;
import dev.replank.cluster.cache.View;
import dev.replank.rules.Finding;
import dev.replank.rules.FindingCode;
import dev.replank.rules.Pools;
import dev.replank.rules.Replicas;
import dev.replank.rules.VersionSkew;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;
import java.util.function.BiFunction;
import java.util.function.Function;
import java.util.function.Predicate;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * What an upgrade would touch.
 *
 * @param controlPlane null if it is not known
 * @param nodes those that are outdated
 * @param moving the pods that must leave them, by workload
 */
public record CheckContext(
        View view,
        UpgradeSpec spec,
        @Nullable Version controlPlane,
        Capabilities capabilities,
        List<Node> nodes,
        Map<Ref, List<Pod>> moving) {
    /** To add a check, list it here or below. Each makes at most one pass over the cluster. */
    private static final List<Function<CheckContext, List<Finding>>> CHECKS = List.of(
            NodeChecks::farAhead,
            NodeChecks::unrecordedNodes,
            NodeChecks::bootIds,
            NodeChecks::unmanaged,
            WorkloadChecks::secondCopies,
            LocalData::onReplacedMachines,
            SelectedLabels::onReplacedMachines,
            ControlPlaneRisks::singlePointsOfFailure,
            ControlPlaneRisks::etcdMembership,
            ControlPlaneRisks::etcdQuorum,
            ControlPlaneRisks::karpenterDrift);

    /** These hold whoever drains the nodes. */
    private static final List<Function<CheckContext, List<Finding>>> OF_ANY_DRAIN = List.of(
            NodeChecks::downgrade,
            NodeChecks::existingFaults,
            WorkloadChecks::runningJobs,
            WorkloadChecks::emptyDirs,
            WorkloadChecks::ephemeralVolumes,
            WorkloadChecks::preStopHooks,
            WorkloadChecks::memoryAutoscalers,
            WorkloadChecks::unmodelled,
            NodeChecks::unreadKinds);

    public static CheckContext of(
            View view, UpgradeSpec spec, @Nullable Version controlPlane, Capabilities capabilities, List<Node> nodes) {
        Map<Ref, List<Pod>> moving = new TreeMap<>();
        for (Node node : nodes) {
            for (Pod pod : view.podsOn(node.name())) {
                if (pod.holdsMachine() && pod.active()) {
                    moving.computeIfAbsent(Replicas.ownerOf(view, pod), unused -> new ArrayList<>())
                            .add(pod);
                }
            }
        }
        return new CheckContext(view, spec, controlPlane, capabilities, nodes, moving);
    }

    public List<Finding> runChecks() {
        return Stream.concat(CHECKS.stream(), OF_ANY_DRAIN.stream())
                .flatMap(check -> check.apply(this).stream())
                .toList();
    }

    public List<Finding> runChecksOfAnyDrain() {
        return OF_ANY_DRAIN.stream()
                .flatMap(check -> check.apply(this).stream())
                .toList();
    }

    public boolean upgradesControlPlane() {
        return controlPlane != null && VersionSkew.upgradesControlPlane(spec, controlPlane);
    }

    boolean inPlace() {
        return spec.rollingUpdate().strategy() == Strategy.IN_PLACE;
    }

    /** The same warning for each workload that has such a pod to move. */
    List<Finding> warnOfEach(Predicate<Pod> such, FindingCode code, String message, String fix) {
        return perWorkload(such, (owner, pod) -> Finding.warning(code, owner, message, fix));
    }

    /** One finding for each workload that has such a pod to move. */
    List<Finding> perWorkload(Predicate<Pod> such, BiFunction<Ref, Pod, Finding> finding) {
        List<Finding> found = new ArrayList<>();
        moving.forEach((owner, pods) ->
                pods.stream().filter(such).findFirst().ifPresent(pod -> found.add(finding.apply(owner, pod))));
        return found;
    }

    /** The nodes whose machines replank itself replaces. */
    List<Node> replacedNodes() {
        return inPlace() || spec.rollingUpdate().strategy() == Strategy.PLATFORM
                ? nodes.stream()
                        .filter(node -> Pools.isIncluded(node, spec.scope()))
                        .toList()
                : nodes;
    }
}
