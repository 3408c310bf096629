package dev.replank.rules.disruption;

import dev.replank.cluster.IntOrPercent;
import dev.replank.cluster.Invocation;
import dev.replank.cluster.Kind;
import dev.replank.cluster.OwnerReference;
import dev.replank.cluster.Pdb;
import dev.replank.cluster.Pod;
import dev.replank.cluster.PodStatus;
import dev.replank.cluster.Ref;
import dev.replank.cluster.Workload;
import dev.replank.cluster.cache.View;
import dev.replank.rules.Finding;
import dev.replank.rules.FindingCode;
import dev.replank.rules.Replicas;
import dev.replank.text.ShellCommand;
import dev.replank.text.Words;
import java.util.ArrayList;
import java.util.HashSet;
import java.util.List;
import java.util.Objects;
import java.util.Set;
import java.util.function.Function;
import java.util.function.Predicate;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * What a PodDisruptionBudget allows, by Kubernetes' arithmetic but from live pods rather than from its status.
 *
 * @param expected {@code status.expectedPods}; 0 if that cannot be known, and then no eviction is allowed
 * @param required {@code status.desiredHealthy}
 * @param healthy the pods that serve
 * @param unhealthy the pods that are active and not ready
 */
public record DisruptionsAllowed(Pdb pdb, int expected, int required, List<Pod> healthy, List<Pod> unhealthy) {
    private static final int MOST_NAMED = 3;

    /** Pods that are leaving count as neither healthy nor unhealthy. */
    public static DisruptionsAllowed of(View view, Pdb pdb, Predicate<Pod> leaving) {
        List<Pod> pods = view.podsMatching(pdb.namespace(), pdb.selector());
        List<Pod> healthy = new ArrayList<>();
        List<Pod> unhealthy = new ArrayList<>();
        for (Pod pod : pods) {
            if (pod.active() && !leaving.test(pod)) {
                (pod.serving() ? healthy : unhealthy).add(pod);
            }
        }
        IntOrPercent max = pdb.maxUnavailable();
        IntOrPercent min = pdb.minAvailable();
        if (max == null && min == null) {
            return new DisruptionsAllowed(pdb, 0, 0, healthy, unhealthy);
        }
        if (max == null && min != null && !min.percent()) {
            return new DisruptionsAllowed(pdb, pods.size(), min.value(), healthy, unhealthy);
        }
        int expected = scaleOf(view, pods);
        int required = max != null
                ? Math.max(0, expected - max.roundedUp(expected))
                : Objects.requireNonNull(min).roundedUp(expected);
        return new DisruptionsAllowed(pdb, expected, required, healthy, unhealthy);
    }

    /** Whether any budget over the pod would refuse its eviction. */
    public static boolean anyHolds(View view, Pod pod, Predicate<Pod> leaving) {
        return view.budgetsOver(pod).stream()
                .anyMatch(pdb -> !of(view, pdb, leaving).allowsEvictionOf(pod));
    }

    /** How many healthy pods may go; negative if the budget is not met now. */
    public int spare() {
        return expected == 0 ? -1 : healthy.size() - required;
    }

    /** Whether the API server would let this pod be evicted. */
    public boolean allowsEvictionOf(Pod pod) {
        if (isExempt(pod) || spare() > 0) {
            return true;
        }
        return !pod.status().ready() && (pdb.alwaysEvictsUnhealthy() || (spare() == 0 && required > 0));
    }

    /** Eviction consults no budget for a pod that has not started, has ended or is ending. */
    public static boolean isExempt(Pod pod) {
        return pod.status().phase() != PodStatus.Phase.RUNNING || pod.terminating();
    }

    /** The budget's arithmetic, as a clause for the user. */
    public String arithmetic() {
        if (expected == 0) {
            return pdb.minAvailable() == null && pdb.maxUnavailable() == null
                    ? "it sets neither minAvailable nor maxUnavailable, so it allows no eviction"
                    : pdb.terms() + " needs controllers with a replica count, which its pods lack";
        }
        IntOrPercent min = pdb.minAvailable();
        boolean rounded = min != null && min.percent() && min.value() * expected % 100 != 0;
        return pdb.terms() + " of " + Words.count(expected, "pod") + (rounded ? " rounds up to " : " requires ")
                + required + ", and " + healthy.size() + (healthy.size() == 1 ? " is" : " are") + " ready";
    }

    /** A finding if the budget forbids every disruption on purpose, though start-first would keep to it; else null. */
    public @Nullable Finding veto(Ref workload) {

        IntOrPercent max = pdb.maxUnavailable();
        if (!(max != null ? max.value() == 0 : new IntOrPercent(100, true).equals(pdb.minAvailable()))) {
            return null;
        }
        return finding(
                FindingCode.BUDGET_VETO,
                workload,
                pdb.ref() + " forbids every disruption: " + arithmetic() + ".",
                "Ask its owner. Once accepted, each replacement starts first, which keeps to the budget.");
    }

    /** Why the budget lets no pod go now. */
    public Finding refusal(Replicas replicas, Invocation invocation) {
        Ref workload = replicas.ref();

        Function<String, ShellCommand> patch = spec ->
                invocation.kubectlOn("patch", "pdb", pdb.ref(), "--type", "merge", "-p", "{\"spec\":" + spec + "}");

        if (unhealthy.isEmpty()) {
            boolean selectsSome = healthy.size() < replicas.serving();
            String selection = selectsSome
                    ? " It selects " + healthy.size() + " of the workload's "
                            + Words.count(replicas.count(Pod::active), "pod") + "."
                    : "";
            // maxUnavailable counts all the workload's replicas, and needs a controller that has some.
            ShellCommand loosen = patch.apply(
                    selectsSome || expected == 0
                            ? "{\"maxUnavailable\":null,\"minAvailable\":" + Math.max(0, healthy.size() - 1) + "}"
                            : "{\"minAvailable\":null,\"maxUnavailable\":1}");
            String remedy = selectsSome
                    ? "If that is its primary, switch it over to a new node. Where an operator does that on a cordon, give --on-timeout skip and accept this. Or let the pod go: "
                    : wouldAllowOneBesideAnother()
                            ? "Add a replica, or: "
                            : "More replicas would not help. Ask its owner to allow one: ";
            return finding(
                    FindingCode.BUDGET_BLOCKS,
                    workload,
                    pdb.ref() + " lets no pod go: " + arithmetic() + "." + selection,
                    remedy + loosen);
        }
        String names = Words.some(
                unhealthy.stream().map(DisruptionsAllowed::withTrouble).toList(), MOST_NAMED);
        return finding(
                FindingCode.BUDGET_USED_UP,
                workload,
                pdb.ref() + " is used up by pods that are not ready (" + names + "): " + arithmetic() + ".",
                pdb.alwaysEvictsUnhealthy()
                        ? "Repair those pods: unhealthyPodEvictionPolicy lets them go, but not the healthy ones."
                        : "Repair those pods, or let them be evicted: "
                                + patch.apply("{\"unhealthyPodEvictionPolicy\":\"AlwaysAllow\"}"));
    }

    /** Who opens this budget, or moves its pods, once a drain asks: its owner, or the controller of the pod that it is named for. Else null. */
    public @Nullable Ref operator() {
        Stream<OwnerReference> ofPod =
                healthy.stream().filter(pdb::isKeptFor).map(pod -> pod.meta().controller());
        return Stream.concat(pdb.meta().owners().stream(), ofPod)
                .findFirst()
                .map(owner -> owner.ref(pdb.namespace()))
                .orElse(null);
    }

    private boolean wouldAllowOneBesideAnother() {
        IntOrPercent min = pdb.minAvailable();
        return expected > 0
                && (min == null
                        ? Objects.requireNonNull(pdb.maxUnavailable()).value() > 0
                        : min.roundedUp(expected + 1) <= healthy.size());
    }

    /** Only a warning if the budget has an operator, which may allow no eviction until it has failed over. */
    private Finding finding(FindingCode code, Ref workload, String message, String fix) {
        Ref operator = operator();
        return operator == null
                ? Finding.blocker(code, workload, message, fix)
                : Finding.warning(
                        code,
                        workload,
                        message,
                        "The drain asks for the eviction, and waits for the operator of " + operator
                                + " to lift the budget or move the pod.");
    }

    private static String withTrouble(Pod pod) {
        String trouble = pod.status().trouble();
        return trouble.isEmpty() || !pod.scheduled() ? pod.name() : pod.name() + ": " + trouble;
    }

    private static int scaleOf(View view, List<Pod> pods) {
        Set<String> controllers = new HashSet<>();
        Set<Ref> counted = new HashSet<>();
        int scale = 0;
        for (Pod pod : pods) {
            OwnerReference controller = pod.meta().controller();
            if (controller == null || !controllers.add(controller.uid())) {
                continue;
            }
            if (controller.is(Kind.JOB) || controller.is(Kind.DAEMON_SET)) {
                return 0;
            }
            Ref owner = Replicas.ownerOf(view, pod);
            // Kubernetes looks past a ReplicaSet only to a Deployment. So a Rollout counts by each ReplicaSet, and once
            // more for a released pod.
            boolean argo = owner.is(Kind.ROLLOUT) || controller.is(Kind.ROLLOUT);
            Ref key = argo ? controller.ref(pod.namespace()) : owner;
            if (counted.add(key)) {
                scale += view.get(key) instanceof Workload workload
                        ? workload.replicas()
                        : argo
                                ? Replicas.of(view, owner).wanted()
                                : view.podsControlledBy(owner).size();
            }
        }
        return scale;
    }
}
