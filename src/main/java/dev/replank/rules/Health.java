package dev.replank.rules;

import dev.replank.cluster.ClusterObject;
import dev.replank.cluster.Kind;
import dev.replank.cluster.Node;
import dev.replank.cluster.Pod;
import dev.replank.cluster.PodSpec;
import dev.replank.cluster.Ref;
import dev.replank.cluster.Workload;
import dev.replank.cluster.cache.View;
import dev.replank.text.Words;
import java.time.Instant;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.stream.Collectors;
import java.util.stream.Stream;

/** The faults that show in a cluster's objects, one for each object. A kind that was not read shows none. */
public final class Health {
    /** The kinds that can be short of replicas. */
    public static final List<Kind> WORKLOADS =
            List.of(Kind.DEPLOYMENT, Kind.STATEFUL_SET, Kind.REPLICA_SET, Kind.REPLICATION_CONTROLLER, Kind.DAEMON_SET);

    private static final Set<String> CRITICAL = Set.of("system-cluster-critical", "system-node-critical");

    private final View view;
    private final Instant since;
    private final List<Fault> faults = new ArrayList<>();

    private final Map<Ref, Long> servingOrphans;

    private Health(View view, Instant since) {
        this.view = view;
        this.servingOrphans = view.podsOnAbsentNodes().stream()
                .filter(Pod::serving)
                .collect(Collectors.groupingBy(pod -> Replicas.ownerOf(view, pod), Collectors.counting()));
        this.since = since;
    }

    /** The gravest first. */
    public static List<Fault> faults(View view) {
        return faults(view, Instant.MAX);
    }

    /** The same, but nodes and pods that were created after {@code since} are taken to be still starting. */
    public static List<Fault> faults(View view, Instant since) {
        Health health = new Health(view, since);
        view.nodes().forEach(health::examine);
        for (Kind kind : WORKLOADS) {
            if (canCount(view, kind)) {
                view.all(kind, Workload.class).forEach(health::examine);
            }
        }
        Stream.concat(view.unreadyPods().stream(), view.releasedPods().stream())
                .filter(pod -> pod.unready() && !health.isOrphan(pod))
                .forEach(health::examine);
        health.faults.sort(Comparator.comparing(Fault::code).thenComparing(Fault::object));
        return health.faults;
    }

    /** Whether the pods of such workloads can be found. If not, each workload would seem to have no pods. */
    public static boolean canCount(View view, Kind kind) {
        return view.knows(kind) && view.knows(Kind.POD) && (kind != Kind.DEPLOYMENT || view.knows(Kind.REPLICA_SET));
    }

    /** A control plane fault blocks a plan, unless an upgrade is unfinished: finishing that may be the cure. */
    public static Finding findingOf(Fault fault, View view) {
        String check = view.invocation().replank("check") + " lists every fault.";
        if (fault.code().isOfControlPlane() && view.unfinishedUpgrade().isEmpty()) {
            String fix = "Repair the control plane first. " + check;
            return Finding.blocker(FindingCode.CONTROL_PLANE_UNWELL, fault.object(), fault.message(), fix);
        }
        String fix = check + " The upgrade does not wait for those that were there before it.";
        return Finding.warning(FindingCode.UNHEALTHY, fault.object(), fault.message(), fix);
    }

    private void examine(Node node) {
        if (!node.ready() && !isNew(node)) {
            faults.add(new Fault(
                    node.isControlPlane() ? Fault.Cause.CONTROL_PLANE_NODE : Fault.Cause.NODE_NOT_READY,
                    node.ref(),
                    node.readiness() == Node.Readiness.UNREACHABLE
                            ? "Its kubelet has stopped reporting."
                            : "It is not Ready."));
        } else if (node.ready() && !node.pressures().isEmpty()) {
            faults.add(new Fault(
                    Fault.Cause.NODE_PRESSURE, node.ref(), "It reports " + String.join(", ", node.pressures()) + "."));
        }
    }

    private void examine(Workload workload) {
        Ref owner = Replicas.ownerOf(view, workload);
        // A Deployment is examined once for all its ReplicaSets, and a Rollout through its stable one.
        if (workload.meta().deleted() != null || (!owner.equals(workload.ref()) && owner.is(Kind.DEPLOYMENT))) {
            return;
        }
        Replicas replicas = Replicas.of(view, owner);
        int wanted = workload.kind() == Kind.DAEMON_SET
                ? replicas.count(pod -> pod.active() && !isOrphan(pod))
                : workload.replicas();
        int ready = replicas.serving() - servingOrphans.getOrDefault(owner, 0L).intValue();
        int lacking = wanted
                - ready
                - (int) replicas.unsettled().stream().filter(this::isOnItsWay).count();
        if (lacking > 0 && !Placeholders.includes(view, replicas)) {
            String example = replicas.unsettled().stream()
                    .filter(Pod::unready)
                    .findFirst()
                    .map(pod -> "; " + pod.name() + " is " + stateOf(pod))
                    .orElse("");
            faults.add(new Fault(
                    isCritical(workload.template().spec()) ? Fault.Cause.CRITICAL_POD : Fault.Cause.SHORT_OF_REPLICAS,
                    owner,
                    "It has " + ready + " of " + Words.count(wanted, "pod") + " ready" + example + ".",
                    lacking));
        }
    }

    /** Reports an unready pod that is not already counted in its workload's fault. */
    private void examine(Pod pod) {
        if (ControlPlanes.isComponent(pod)) {
            faults.add(new Fault(Fault.Cause.CONTROL_PLANE_POD, pod.ref(), "It is " + stateOf(pod) + "."));
        } else if (isCritical(pod.spec())
                && !pod.isTask()
                && !isOnItsWay(pod)
                && !(view.get(Replicas.ownerOf(view, pod)) instanceof Workload)) {
            faults.add(new Fault(Fault.Cause.CRITICAL_POD, pod.ref(), "It is " + stateOf(pod) + "."));
        }
    }

    private boolean isOnItsWay(Pod pod) {
        return pod.unready()
                && isNew(pod)
                && pod.status().restarts() == 0
                && !pod.status().unschedulable();
    }

    /** The pods of a deleted node stay for about a minute. */
    private boolean isOrphan(Pod pod) {
        return pod.scheduled() && view.knows(Kind.NODE) && view.node(pod.node()) == null;
    }

    private boolean isNew(ClusterObject object) {
        return object.meta().created().isAfter(since);
    }

    private static boolean isCritical(PodSpec spec) {
        return CRITICAL.contains(spec.priorityClass());
    }

    private static String stateOf(Pod pod) {
        String trouble = pod.status().trouble();
        return (pod.scheduled() ? "not ready on " + pod.node() : "not scheduled")
                + (trouble.isEmpty() ? "" : " (" + trouble + ")");
    }
}
