package dev.replank.engine.strategy;

import dev.replank.api.BlueGreenSpec;
import dev.replank.api.BlueGreenStatus;
import dev.replank.api.BlueGreenStatus.Step;
import dev.replank.api.Capability;
import dev.replank.api.HaltReason;
import dev.replank.api.NodeUpgrade;
import dev.replank.api.NodeUpgrade.Procedure;
import dev.replank.api.UpgradeStatus.Stage;
import dev.replank.cluster.Node;
import dev.replank.cluster.NodeMark;
import dev.replank.cluster.Pod;
import dev.replank.cluster.Ref;
import dev.replank.cluster.cache.View;
import dev.replank.engine.Deadline;
import dev.replank.engine.Halt;
import dev.replank.engine.Timer;
import dev.replank.engine.Wait;
import dev.replank.engine.node.NodeMarks;
import dev.replank.engine.node.NodeUpgrades;
import dev.replank.engine.node.Soak;
import dev.replank.engine.node.UpgradeContext;
import dev.replank.engine.strategy.Gates.Check;
import dev.replank.rules.Finding;
import dev.replank.rules.Pools;
import dev.replank.rules.pools.BlueGreenPools;
import dev.replank.rules.pools.BlueGreenPools.Side;
import dev.replank.rules.pools.NodeOrder;
import dev.replank.text.Durations;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Set;
import java.util.function.Predicate;
import java.util.function.Supplier;
import java.util.stream.Collectors;

/**
 * The strategy {@code blue-green}: builds green, moves one node's pods and then the rest in batches, waits, and removes
 * blue. A rollback moves every pod back at once, and removes green if the upgrade made it. Each node's part is an
 * ordinary node upgrade, and the node's marks say which parts it has been through.
 */
final class BlueGreenStrategy implements UpgradeStrategy {
    /** Keeps the status small. */
    private static final int MOST_OPEN = 100;

    private static final Map<Step, Step> BEFORE_SOAK =
            Map.of(Step.CANARY_SOAK, Step.CANARY, Step.BATCH_SOAK, Step.BATCH, Step.WAITING, Step.BATCH);

    private final UpgradeContext context;
    private final View view;
    private final BlueGreenSpec asked;
    private final BlueGreenPools pools;
    private final WholePools wholePools;

    BlueGreenStrategy(UpgradeContext context) {
        this.context = context;
        this.view = context.view();
        this.asked = context.spec().green();
        this.pools = BlueGreenPools.of(context.upgrade());
        this.wholePools = new WholePools(context, pools);
    }

    /** With no outdated node there is no blue pool, and so no blue-green status. */
    @Override
    public Stage begin(Stage stage) {
        return pools.blues().isEmpty()
                ? stage
                : stage.with(new BlueGreenStatus(
                        pools.nodes(view, Side.GREEN).isEmpty(), canRemoveMachines(), Step.BUILDING, 0));
    }

    /** A soak starts afresh, once the cluster is healthy. */
    @Override
    public Stage resume(Stage stage) {
        BlueGreenStatus state = stage.blueGreen();
        return state == null ? stage : stage.with(state.at(BEFORE_SOAK.getOrDefault(state.step(), state.step())));
    }

    @Override
    public NodeMarks.Resting restingMarks() {
        return new BlueGreenMarks(
                pools, pools.blues().isEmpty() ? Step.BUILDING : state().step(), context.rollingBack());
    }

    @Override
    public boolean needsMarksFirst() {
        return true;
    }

    @Override
    public StrategyStep next() {
        return unlessBusy(() -> switch (state().step()) {
            case BUILDING -> build();
            case CANARY -> beginSoak(Step.CANARY_SOAK);
            case BATCH -> beginSoak(Step.BATCH_SOAK);
            case CANARY_SOAK ->
                awaitSoak(Durations.longer(context.spec().safety().canary(), asked.batchSoak()))
                        ? batch()
                        : new StrategyStep.Idle();
            case BATCH_SOAK ->
                without(NodeMark.VACATED, Side.BLUE).isEmpty() || awaitSoak(asked.batchSoak())
                        ? batch()
                        : new StrategyStep.Idle();
            case WAITING -> complete();
            case REMOVING -> remove(Side.BLUE);
            case LEAVING -> new StrategyStep.Done();
        });
    }

    /** Once blue is being removed there is nothing to go back to, and the upgrade goes on. */
    @Override
    public StrategyStep rollback() {
        return context.rollingBack() ? unlessBusy(this::moveBack) : next();
    }

    private StrategyStep unlessBusy(Supplier<StrategyStep> step) {
        if (pools.blues().isEmpty()) {
            return new StrategyStep.Done();
        }
        if (state().removes() && !canRemoveMachines()) {
            return new StrategyStep.Stop(Halt.failure(
                    "this upgrade began with a platform that removes machines. Give it that one, not --platform none"));
        }
        return context.open().isEmpty() ? step.get() : new StrategyStep.Idle();
    }

    private StrategyStep build() {
        if (state().made() && wholePools.areOffered()) {
            return wholePools.addGreen().orElseGet(this::canary);
        }
        List<Node> uncopied = state().made() ? without(NodeMark.COPIED, Side.BLUE) : List.of();
        return uncopied.isEmpty() ? canary() : open(uncopied, Procedure.COPY, Step.BUILDING);
    }

    private StrategyStep canary() {
        if (!awaitGreenReady()) {
            return new StrategyStep.Idle();
        }
        // A node with no serving pod to move would prove nothing.
        Comparator<Node> order = Comparator.comparing((Node node) -> view.podsOn(node.name()).stream()
                        .noneMatch(pod -> pod.serving() && !pod.isTask() && context.changesColour(pod, poolOf(node))))
                .thenComparing(node -> view.runsTasks(node.name()));
        List<Node> canary = ownNodeLast(pools.nodes(view, Side.BLUE)).stream()
                .sorted(order)
                .limit(1)
                .toList();
        return open(canary, Procedure.VACATE, Step.CANARY, Check.HEALTHY, Check.FITS_ON_GREEN, Check.CONFIRM_BATCH);
    }

    private boolean awaitGreenReady() {
        List<Ref> late = new ArrayList<>();
        for (String green : pools.names(Side.GREEN)) {
            List<Node> nodes = pools.nodes(view, green);
            if (nodes.isEmpty()) {
                late.add(Ref.pool(green));
            }
            nodes.stream().filter(node -> !node.ready()).map(Node::ref).forEach(late::add);
        }
        Deadline deadline = new Deadline(
                "", context.timer(Timer.Purpose.NODE_READY), context.timeouts().node());
        List<Wait> waits = late.stream()
                .map(ref -> deadline.waitFor(ref, ref + " to be Ready"))
                .toList();
        return context.decision().awaitAll(deadline.timer(), waits);
    }

    private StrategyStep batch() {
        List<Node> left = ownNodeLast(without(NodeMark.VACATED, Side.BLUE));
        if (left.isEmpty()) {
            return new StrategyStep.Continue(context.status().withStage(stageAt(Step.WAITING)));
        }
        List<Node> blues = pools.nodes(view, Side.BLUE);
        // A zone that has been begun is finished first.
        Set<String> begun = blues.stream()
                .filter(NodeMark.VACATED::holdsFor)
                .map(Node::zone)
                .collect(Collectors.toSet());
        String zone = left.stream()
                .map(Node::zone)
                .min(Comparator.comparing((String each) -> !begun.contains(each))
                        .thenComparing(each -> each))
                .orElseThrow();
        int size = Math.min(MOST_OPEN, asked.batch().roundedUp(blues.size()));
        Predicate<Node> inZone = node -> !asked.byZone() || node.zone().equals(zone);
        List<Node> batch = NodeOrder.first(view, left, inZone, size, List.of());
        return open(batch, Procedure.VACATE, Step.BATCH, Check.CONFIRM_BATCH);
    }

    private StrategyStep beginSoak(Step soak) {
        return new StrategyStep.Verify(context.status().stage().with(state().soaking(soak, soak().restarts())));
    }

    /** A whole pool's pods have moved, so the soak watches the rest of the cluster too. */
    private boolean awaitSoak(Duration time) {
        if (time.isZero()) {
            return true;
        }
        Soak soak = soak();
        boolean ended = soak.awaitEnd(state().restarts(), time);
        return new ClusterHealth(context).awaitNoFaultDuringSoak(soak.began(), time) && ended;
    }

    private Soak soak() {
        return Soak.ofPools(context, pools.nodes(view, Side.GREEN), Ref.pool(pools.title(Side.GREEN)));
    }

    private StrategyStep complete() {
        boolean removes = state().removes();
        boolean told = context.spec().controls().complete();
        List<Finding> pinned = pools.pinned(view, Side.BLUE);
        pinned.forEach(context.decision()::warn);
        if (!pinned.isEmpty()
                || (!removes && pools.pods(view, Side.BLUE).stream().anyMatch(Pod::active))) {
            return new StrategyStep.Stop(new Halt(HaltReason.PODS_REMAIN, "pods remain on " + pools.title(Side.BLUE)));
        }
        if (removes && !told && asked.soak().isZero()) {
            return new StrategyStep.Stop(new Halt(HaltReason.AWAITING_COMPLETE, "waiting for complete"));
        }
        if (!told && !awaitSoak(asked.soak())) {
            return new StrategyStep.Idle();
        }
        // The health check comes after the soak too, since a soak overlooks pods that are starting.
        return removes
                ? open(List.of(), Procedure.WITHDRAW, Step.REMOVING, Check.HEALTHY)
                : new StrategyStep.Verify(stageAt(Step.LEAVING));
    }

    private StrategyStep moveBack() {
        // Pods that fail on green go first, since their workloads' other pods cannot move until they have.
        List<Node> left = without(NodeMark.VACATED, Side.GREEN).stream()
                .sorted(Comparator.comparing(node -> view.podsOn(node.name()).stream()
                        .filter(Pod::holdsMachine)
                        .allMatch(Pod::serving)))
                .toList();
        if (!left.isEmpty()) {
            return open(left, Procedure.VACATE, state().step());
        }
        if (state().made() && !pools.pinned(view, Side.GREEN).isEmpty()) {
            return new StrategyStep.Stop(Halt.failure(
                    "pool " + pools.title(Side.GREEN) + " cannot be removed, as workloads are pinned to it"));
        }
        return state().made() ? remove(Side.GREEN) : new StrategyStep.Done();
    }

    private StrategyStep remove(Side side) {
        if (wholePools.areOffered()) {
            // A pod that has come to a retired node sends the node through another drain.
            List<Node> left = pools.nodes(view, side).stream()
                    .filter(node -> !NodeMark.RETIRED.holdsFor(node)
                            || view.podsOn(node.name()).stream().anyMatch(Pod::holdsMachine))
                    .toList();
            return left.isEmpty() ? wholePools.remove(side) : open(left, Procedure.RETIRE, state().step());
        }
        // A machine that was added for green may have joined another pool, so green is found by its marks.
        List<Node> left = side == Side.GREEN
                ? view.nodes().stream()
                        .filter(node -> NodeMark.DONE.holdsFor(node)
                                && !Pools.isIncluded(node, context.spec().scope()))
                        .toList()
                : pools.nodes(view, side);
        return left.isEmpty() ? new StrategyStep.Done() : open(left, Procedure.WITHDRAW, state().step());
    }

    private StrategyStep open(List<Node> nodes, Procedure procedure, Step step, Check... checks) {
        List<NodeUpgrade> opened = new ArrayList<>();
        for (Node node : nodes.subList(0, Math.min(MOST_OPEN, nodes.size()))) {
            String pool = procedure == Procedure.COPY ? pools.greenOf(poolOf(node)) : poolOf(node);
            opened.add(NodeUpgrades.begin(
                    context, context.status().turnsStarted() + opened.size() + 1, node, pool, procedure));
        }
        return new StrategyStep.Start(Ref.pool(pools.title(Side.BLUE)), stageAt(step), opened, List.of(checks));
    }

    private BlueGreenStatus state() {
        return Objects.requireNonNull(context.status().stage().blueGreen());
    }

    private Stage stageAt(Step step) {
        return context.status().stage().with(state().at(step));
    }

    private boolean canRemoveMachines() {
        return pools.blues().stream()
                .allMatch(blue -> context.runner().offers(blue, Capability.REMOVE_NODE)
                        || context.runner().offers(blue, Capability.REMOVE_POOL));
    }

    private String poolOf(Node node) {
        return pools.pools().groupOf(node);
    }

    private List<Node> without(NodeMark mark, Side side) {
        return pools.nodes(view, side).stream()
                .filter(node -> !mark.holdsFor(node))
                .toList();
    }

    /** Leaves out the node that replank itself runs on, while there is any other. */
    private List<Node> ownNodeLast(List<Node> nodes) {
        return nodes.size() > 1
                ? nodes.stream()
                        .filter(node -> !context.runner().runsOn(node, view))
                        .toList()
                : nodes;
    }
}
