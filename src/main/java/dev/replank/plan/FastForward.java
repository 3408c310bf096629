package dev.replank.plan;

import dev.replank.api.NodeUpgrade;
import dev.replank.api.NodeUpgrade.Procedure;
import dev.replank.api.Upgrade;
import dev.replank.cluster.Annotations;
import dev.replank.cluster.Node;
import dev.replank.cluster.NodeMark;
import dev.replank.cluster.Pod;
import dev.replank.cluster.Ref;
import dev.replank.cluster.Version;
import dev.replank.cluster.cache.Store;
import dev.replank.engine.Action;
import dev.replank.engine.Decision;
import dev.replank.engine.DecisionBuilder;
import dev.replank.engine.Observations;
import dev.replank.engine.drain.PodMover;
import dev.replank.engine.strategy.UpgradeEngine;
import dev.replank.plan.sim.ModelStore;
import dev.replank.rules.OutdatedNodes;
import dev.replank.rules.pools.BlueGreenPools;
import dev.replank.rules.pools.PinnedWorkloads;
import dev.replank.rules.scheduling.NodeFit;
import dev.replank.rules.scheduling.SchedulingSnapshot;
import java.time.Duration;
import java.time.Instant;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.EnumSet;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.LongSummaryStatistics;
import java.util.Map;
import java.util.Objects;
import java.util.Set;
import java.util.function.Consumer;
import java.util.stream.Collectors;
import org.jspecify.annotations.Nullable;

/**
 * Shortens the simulation of a large cluster. The engine still chooses the nodes. Of those, the first of each class is played event
 * by event, and so is any whose drain a {@link DrainTrial} does not find plain. The others are upgraded on the spot.
 */
final class FastForward {
    /** Nodes whose upgrades go alike, but for their pods. */
    private record NodeClass(String pool, Procedure procedure, Set<Ref> daemons) {}

    private static final Set<Procedure> ROLLING =
            EnumSet.of(Procedure.ADD_FIRST, Procedure.REMOVE_FIRST, Procedure.IN_PLACE);

    /** Stands for all the blue pools, which have one canary between them. */
    private static final String BLUE = "";

    private final ModelStore model;
    private final Store view;

    private final DrainTrial trial;
    private final Consumer<NodeUpgrade> onSkipped;
    private final Consumer<DrainTrial.Move> onMoved;
    private final Set<NodeClass> played = new HashSet<>();
    private final Map<Integer, Instant> openSince = new HashMap<>();
    private final Map<String, LongSummaryStatistics> secondsByPool = new HashMap<>();
    private final Map<String, Integer> skippedWavesByPool = new HashMap<>();
    /** Whether the open node upgrades are the rest of a wave, so that the next wave must wait for them. */
    private boolean inWave;

    private int peakSurge;
    private boolean greenIsFull;

    /** The view is the engine's. */
    FastForward(
            ModelStore model,
            Store view,
            UpgradeEngine engine,
            Consumer<NodeUpgrade> onSkipped,
            Consumer<DrainTrial.Move> onMoved) {
        this.onMoved = onMoved;
        this.model = model;
        this.view = view;
        this.trial = new DrainTrial(view, engine);
        this.onSkipped = onSkipped;
    }

    /** The decision without the node upgrades that need not be played. Those are done when this returns. */
    Decision shorten(Decision decision, Observations seen, Instant now) {
        for (Action action : decision.actions()) {
            if (action instanceof Action.SaveProgress save && !save.status().rollingBack()) {
                Action.SaveProgress rest = shorten(save, seen, now);
                List<Action> actions = decision.actions().stream()
                        .map(each -> each.equals(save) ? rest : each)
                        .filter(Objects::nonNull)
                        .toList();
                return new Decision(
                        actions,
                        decision.waits(),
                        decision.timers(),
                        decision.warnings(),
                        decision.wake(),
                        decision.halt(),
                        decision.result());
            }
        }
        return decision;
    }

    /** Whether only playing every event gives the right answer, as where room is short. */
    boolean isInDoubt() {
        return greenIsFull || trial.isInDoubt();
    }

    /** Each wave that was skipped takes as long as its pool's played nodes did on average. */
    Duration skippedTime() {
        return Duration.ofSeconds(Math.round(skippedWavesByPool.entrySet().stream()
                .mapToDouble(
                        waves -> waves.getValue() * secondsOf(waves.getKey()).getAverage())
                .sum()));
    }

    /** The most nodes that the engine asked to add at a time. */
    int peakSurge() {
        return peakSurge;
    }

    private Action.@Nullable SaveProgress shorten(Action.SaveProgress save, Observations seen, Instant now) {
        Upgrade upgrade = save.target();
        List<NodeUpgrade> open = save.status().turns();
        List<NodeUpgrade> wave = open.stream()
                .filter(each -> each.number() > upgrade.status().turnsStarted())
                .toList();
        if (wave.isEmpty()) {
            timeEnded(upgrade.status().turns(), open, now);
            return save;
        }
        if (wave.get(0).procedure() == Procedure.VACATE) {
            vacate(wave, upgrade, seen, now);
            return save;
        }
        if (inWave && wave.size() < open.size()) {
            return null;
        }
        peakSurge = Math.max(peakSurge, (int) open.stream()
                .filter(each -> each.procedure() == Procedure.ADD_FIRST)
                .count());
        Map<NodeUpgrade, List<DrainTrial.Move>> plain =
                wave.stream().allMatch(each -> ROLLING.contains(each.procedure()))
                        ? trial.plainAmong(wave, open.size() == 1, upgrade, () -> new DecisionBuilder(view, seen, now))
                        : Map.of();
        List<NodeUpgrade> rest = new ArrayList<>(open.subList(0, open.size() - wave.size()));
        for (NodeUpgrade each : wave) {
            List<DrainTrial.Move> moves = plain.get(each);
            if (!isFirstOfItsClass(each) && moves != null && upgradeAtOnce(each, upgrade)) {
                onSkipped.accept(each);
                moves.forEach(onMoved);
            } else {
                rest.add(each);
                openSince.put(each.number(), now);
            }
        }
        inWave = rest.size() < open.size();
        if (rest.isEmpty()) {
            skippedWavesByPool.merge(paceOf(wave.get(0)), 1, Integer::sum);
            return null;
        }
        return new Action.SaveProgress(upgrade, save.status().withTurns(rest));
    }

    /** Puts the pods of a blue-green batch on green, so that the engine finds its nodes empty. A node with a move that is not plain keeps its pods. */
    private void vacate(List<NodeUpgrade> batch, Upgrade upgrade, Observations seen, Instant now) {
        if (!secondsByPool.containsKey(BLUE)) {
            batch.forEach(canary -> openSince.put(canary.number(), now));
            return;
        }
        List<DrainTrial.Move> plain = new ArrayList<>();
        for (NodeUpgrade each : batch) {
            PinnedWorkloads pins =
                    BlueGreenPools.of(upgrade).pins(view, each.old().pool());
            List<Pod> leaving = view.podsOn(each.node()).stream()
                    .filter(pod -> pod.holdsMachine() && !pins.holds(pod))
                    .toList();
            List<DrainTrial.Move> moves =
                    trial.judge(leaving, each, upgrade, () -> new DecisionBuilder(view, seen, now));
            if (moves != null) {
                plain.addAll(moves);
                onSkipped.accept(each);
            }
        }
        plain.sort(Comparator.comparing(DrainTrial.Move::pod, PodMover.ORDER));
        for (DrainTrial.Move move : plain) {
            Pod pod = move.pod();
            new NodeFit(new SchedulingSnapshot(model.view()).without(List.of(pod)), pod)
                    .nodes()
                    .findFirst()
                    .ifPresentOrElse(
                            green -> {
                                onMoved.accept(move);
                                model.put(pod.on(green.name()));
                            },
                            () -> greenIsFull = true);
        }
        skippedWavesByPool.merge(BLUE, plain.isEmpty() ? 0 : 1, Integer::sum);
    }

    /** The nodes whose times stand for this one's. */
    private static String paceOf(NodeUpgrade each) {
        return each.procedure() == Procedure.VACATE ? BLUE : each.old().pool();
    }

    /** A canary soaks, so it stands for no other node. */
    private boolean isFirstOfItsClass(NodeUpgrade each) {
        return each.is(NodeUpgrade.Flag.CANARY)
                || played.add(new NodeClass(each.old().pool(), each.procedure(), Set.copyOf(each.daemons())));
    }

    /** Returns false, and does nothing, for a node that needs more than a new version and a mark. */
    private boolean upgradeAtOnce(NodeUpgrade nodeUpgrade, Upgrade upgrade) {
        Node old = Objects.requireNonNull(model.view().node(nodeUpgrade.node()));
        Version version = Objects.requireNonNullElse(
                Objects.requireNonNull(upgrade.status().start()).version(), old.kubelet());
        String image = upgrade.spec().target().image();
        Node node = NodeMark.set(old, Set.of(NodeMark.DONE))
                .running(version.orFirstPatch(), model.newName("boot"), Node.Readiness.READY);
        node = image.isEmpty() ? node : node.withMeta(node.meta().withAnnotation(Annotations.IMAGE, image));
        if (old.isControlPlane()
                || !old.ready()
                || old.cordoned()
                || !old.pressures().isEmpty()
                || OutdatedNodes.of(view, upgrade).includes(node)) {
            return false;
        }
        model.put(node);
        return true;
    }

    private void timeEnded(List<NodeUpgrade> before, List<NodeUpgrade> after, Instant now) {
        Set<Integer> open = after.stream().map(NodeUpgrade::number).collect(Collectors.toSet());
        for (NodeUpgrade each : before) {
            Instant began = open.contains(each.number()) ? null : openSince.remove(each.number());
            if (began != null && !each.is(NodeUpgrade.Flag.CANARY)) {
                secondsOf(paceOf(each)).accept(Duration.between(began, now).toSeconds());
            }
        }
    }

    private LongSummaryStatistics secondsOf(String pool) {
        return secondsByPool.computeIfAbsent(pool, unused -> new LongSummaryStatistics());
    }
}
