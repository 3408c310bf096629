package dev.replank.engine.strategy;

import dev.replank.api.NodeUpgrade;
import dev.replank.api.NodeUpgrade.Flag;
import dev.replank.api.NodeUpgrade.Procedure;
import dev.replank.api.Strategy;
import dev.replank.api.UpgradeSpec;
import dev.replank.api.UpgradeStatus;
import dev.replank.api.UpgradeStatus.Stage;
import dev.replank.cluster.DriftStatus;
import dev.replank.cluster.Labels;
import dev.replank.cluster.Node;
import dev.replank.cluster.NodeMark;
import dev.replank.cluster.Pod;
import dev.replank.cluster.Ref;
import dev.replank.cluster.cache.NodeGrouping;
import dev.replank.cluster.cache.View;
import dev.replank.engine.Halt;
import dev.replank.engine.node.NodeMarks;
import dev.replank.engine.node.NodeUpgrades;
import dev.replank.engine.node.UpgradeContext;
import dev.replank.engine.strategy.Gates.Check;
import dev.replank.rules.ControlPlanes;
import dev.replank.rules.OutdatedNodes;
import dev.replank.rules.Placeholders;
import dev.replank.rules.Pools;
import dev.replank.rules.pools.NodeOrder;
import dev.replank.rules.scheduling.NodeFit;
import dev.replank.rules.scheduling.SchedulingSnapshot;
import java.util.ArrayList;
import java.util.Collection;
import java.util.Collections;
import java.util.Comparator;
import java.util.List;
import java.util.NavigableMap;
import java.util.NavigableSet;
import java.util.Set;
import java.util.TreeMap;
import java.util.function.UnaryOperator;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * The strategies {@code surge} and {@code in-place}: a node's upgrade opens as soon as a slot is free. One pool goes
 * at a time. Control plane nodes go first, they and a canary go alone, and the node that replank itself runs on goes
 * last of all.
 */
final class RollingStrategy implements UpgradeStrategy {
    /** Outdated nodes have a PreferNoSchedule taint, so that a pod usually moves only once; Fargate's take no pod and need none. Karpenter is kept off old and new nodes alike. */
    private record TaintOutdated(OutdatedNodes outdated) implements NodeMarks.Resting {
        @Override
        public Node whileRunning(Node node) {
            boolean due = outdated.includes(node);
            Set<NodeMark> wanted = due && !Pools.isFargate(node)
                    ? NodeMarks.historyAnd(node, NodeMark.TAINT)
                    : NodeMarks.historyAnd(node);
            if ((due || wanted.contains(NodeMark.DONE)) && NodeMarks.needsDriftHold(node, outdated.scope())) {
                wanted.add(NodeMark.HOLD);
            }
            return NodeMark.set(node, wanted);
        }
    }

    /** The nodes that the upgrade has brought up to date, by pool. */
    private record Upgraded(Pools pools) implements NodeGrouping {
        @Override
        public @Nullable String groupOf(Node node) {
            return NodeMark.DONE.holdsFor(node) ? pools.groupOf(node) : null;
        }
    }

    private final UpgradeContext context;
    private final View view;
    private final NavigableMap<String, NavigableSet<Node>> outdated;
    private final boolean controlPlaneFirst;

    /** Under a strategy of whole pools, it takes only the included ones. */
    RollingStrategy(UpgradeContext context) {
        this.context = context;
        this.view = context.view();
        this.outdated = new TreeMap<>(view.nodesBy(context.outdated()));
        if (!context.spec().isRolling()) {
            outdated.values()
                    .removeIf(nodes ->
                            !Pools.isIncluded(nodes.first(), context.spec().scope()));
        }
        this.controlPlaneFirst = !context.rollingBack()
                && ControlPlanes.nodes(view).stream()
                        .anyMatch(node -> context.outdated().groupOf(node) != null);
    }

    /** The plan has just found the cluster healthy, so the first pool is cleared, unless the control plane comes before it. */
    @Override
    public Stage begin(Stage stage) {
        List<UpgradeStatus.Pool> pools = context.start().pools();
        return stage.controlPlane() != null || pools.isEmpty()
                ? stage
                : stage.clearedFor(pools.get(0).name());
    }

    @Override
    public NodeMarks.Resting restingMarks() {
        return new TaintOutdated(context.outdated());
    }

    @Override
    public StrategyStep next() {
        boolean remaining =
                context.status().openControlPlaneUpgrade() == null ? !outdated.isEmpty() : controlPlaneFirst;
        return remaining ? open(poolNames().stream(), nodes -> nodes) : end();
    }

    /**
     * Pools go in reverse, so that no worker is newer than a control plane node. But pods that fail on upgraded nodes
     * go first, since their workloads' other pods cannot move until they have.
     */
    @Override
    public StrategyStep rollback() {
        List<String> pools = poolNames();
        Collections.reverse(pools);
        return outdated.isEmpty()
                ? end()
                : open(
                        pools.stream()
                                .sorted(Comparator.comparing(pool -> outdatedIn(pool).stream()
                                        .noneMatch(node -> !node.isControlPlane() && hasUnreadyPod(node)))),
                        nodes -> nodes.stream()
                                .sorted(Comparator.comparing(node -> !hasUnreadyPod(node)))
                                .toList());
    }

    boolean hasOutdatedNodes() {
        return !outdated.isEmpty();
    }

    private StrategyStep open(Stream<String> poolOrder, UnaryOperator<Collection<Node>> nodeOrder) {
        UpgradeStatus status = context.status();
        String name = context.open().isEmpty()
                ? Stream.concat(poolOrder, outdated.keySet().stream())
                        .filter(pool -> outdatedIn(pool).stream().anyMatch(node -> !mustWait(node)))
                        .findFirst()
                        .orElse(null)
                : context.open().get(0).old().pool();
        if (name == null || outdatedIn(name).isEmpty()) {
            return new StrategyStep.Idle();
        }
        UpgradeStatus.Pool pool = context.start().pool(name);
        if (pool == null) {
            // The pool had no outdated node at the start, and has been given one since.
            return new StrategyStep.Continue(
                    status.withStart(context.start().with(context.outdated().record(view, name))));
        }
        if (context.open().isEmpty() && !name.equals(status.stage().pool())) {
            return new StrategyStep.Start(
                    Ref.pool(name), status.stage().clearedFor(name), List.of(), List.of(Check.HEALTHY));
        }
        boolean canary = needsCanary(name);
        List<Procedure> slots = freeSlots(pool, canary || pool.controlPlane() || controlPlaneFirst);
        List<NodeUpgrade> opened = new ArrayList<>();
        for (Node node : NodeOrder.first(
                view,
                nodeOrder.apply(outdatedIn(name)),
                each -> !context.isInOpenUpgrade(each) && !mustWait(each),
                slots.size(),
                context.open().stream().map(NodeUpgrade::node).toList())) {
            Procedure procedure = procedureOf(node, name, slots.get(opened.size()));
            // A renewal takes a slot of the surge. With no surge, one goes at a time.
            boolean overSurge = procedure == Procedure.RENEW
                    && slots.get(opened.size()) != Procedure.ADD_FIRST
                    && !(opened.isEmpty() && context.open().isEmpty());
            if (overSurge || (takesRoomAway(procedure) && lacksRoomBeside(node, opened))) {
                break;
            }
            opened.add(NodeUpgrades.begin(context, status.turnsStarted() + opened.size() + 1, node, name, procedure)
                    .flagged(Flag.CANARY, canary));
        }
        return opened.isEmpty()
                ? new StrategyStep.Idle()
                : new StrategyStep.Start(Ref.pool(name), status.stage(), opened, List.of(Check.CONFIRM_EACH_NODE));
    }

    private StrategyStep end() {
        if (!context.open().isEmpty()) {
            return new StrategyStep.Idle();
        }
        List<String> skipped = view.nodes().stream()
                .filter(node ->
                        NodeMark.SKIPPED.holdsFor(node) && context.outdated().includes(node))
                .map(Node::name)
                .toList();
        return skipped.isEmpty()
                ? new StrategyStep.Done()
                : new StrategyStep.Stop(
                        Halt.failure("skipped " + String.join(", ", skipped) + ", which could not be drained in time"));
    }

    private List<Procedure> freeSlots(UpgradeStatus.Pool pool, boolean alone) {
        UpgradeSpec.RollingUpdate rollingUpdate = pool.included()
                ? context.spec().forIncluded().rollingUpdate()
                : context.spec().rollingUpdate();
        int surge = rollingUpdate.maxSurge().roundedUp(pool.size());
        int unavailable = Math.max(rollingUpdate.maxUnavailable().roundedDown(pool.size()), surge == 0 ? 1 : 0);
        int surging = (int) context.open().stream()
                .filter(each -> each.procedure().surges())
                .count();
        int others = context.open().size() - surging;
        Procedure other = rollingUpdate.strategy() == Strategy.IN_PLACE ? Procedure.IN_PLACE : Procedure.REMOVE_FIRST;
        long most = alone ? 1 : Math.min((long) surge + unavailable, Math.max(1, pool.size()));
        return Stream.concat(
                        Stream.generate(() -> Procedure.ADD_FIRST).limit(Math.max(0, surge - surging)),
                        Stream.generate(() -> other).limit(Math.max(0, unavailable - others)))
                .limit(Math.max(0, most - context.open().size()))
                .toList();
    }

    private static boolean takesRoomAway(Procedure procedure) {
        return procedure == Procedure.REMOVE_FIRST || procedure == Procedure.IN_PLACE;
    }

    /** Whether the node had better wait for the open node upgrades, which will give back their nodes or their slots of the surge. */
    private boolean lacksRoomBeside(Node node, List<NodeUpgrade> opened) {
        List<NodeUpgrade> open =
                Stream.concat(context.open().stream(), opened.stream()).toList();
        if (open.isEmpty()) {
            return false;
        }
        Set<String> going = open.stream().map(NodeUpgrade::node).collect(Collectors.toSet());
        List<Pod> homeless = Stream.concat(
                        Stream.of(node.name()),
                        open.stream()
                                .filter(each ->
                                        takesRoomAway(each.procedure()) && each.step() == NodeUpgrade.Step.DRAINING)
                                .map(NodeUpgrade::node))
                .flatMap(name -> view.podsOn(name).stream())
                .filter(pod -> pod.holdsMachine()
                        && pod.active()
                        && !pod.isTask()
                        && !Placeholders.includes(view, pod)
                        && mayRunElsewhere(pod))
                .toList();
        return !new SchedulingSnapshot(view)
                .hasRoomFor(
                        homeless,
                        other -> !other.equals(node)
                                && !going.contains(other.name())
                                && !context.isInOpenUpgrade(other));
    }

    /** No wait helps a pod that is tied to its node. */
    private boolean mayRunElsewhere(Pod pod) {
        return NodeFit.localVolumesOf(view, pod).isEmpty()
                && !pod.scheduling().nodes().selector().mentions(Labels.HOSTNAME);
    }

    private Procedure procedureOf(Node node, String pool, Procedure slot) {
        if (Pools.isFargate(node)) {
            return Procedure.RENEW;
        }
        if (node.drift() == DriftStatus.SURPLUS && !NodeMark.DONE.holdsFor(node)) {
            return Procedure.WITHDRAW;
        }
        return context.isSelfReplacing(pool) ? Procedure.REMOVE_FIRST : slot;
    }

    private boolean mustWait(Node node) {
        return !node.isControlPlane()
                && (controlPlaneFirst
                        || (context.runner().runsOn(node, view)
                                && (outdated.values().stream()
                                                        .mapToInt(Set::size)
                                                        .sum()
                                                > 1
                                        || !context.open().isEmpty())));
    }

    private boolean needsCanary(String pool) {
        return !context.spec().safety().canary().isZero()
                && !context.rollingBack()
                && !outdatedIn(pool).stream().allMatch(Pools::isFargate)
                && (context.open().stream().anyMatch(each -> each.is(Flag.CANARY))
                        || !view.nodesBy(new Upgraded(context.pools())).containsKey(pool));
    }

    private boolean hasUnreadyPod(Node node) {
        return view.podsOn(node.name()).stream().anyMatch(pod -> pod.holdsMachine() && pod.active() && !pod.serving());
    }

    private List<String> poolNames() {
        return context.start().pools().stream()
                .map(UpgradeStatus.Pool::name)
                .collect(Collectors.toCollection(ArrayList::new));
    }

    private Collection<Node> outdatedIn(String pool) {
        return outdated.getOrDefault(pool, Collections.emptyNavigableSet());
    }
}
