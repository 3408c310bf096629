package dev.replank.cli.render;

import dev.replank.api.BlueGreenStatus;
import dev.replank.api.ControlPlaneStatus;
import dev.replank.api.NodeUpgrade;
import dev.replank.api.StepDescriptions;
import dev.replank.api.Upgrade;
import dev.replank.api.UpgradeStatus;
import dev.replank.cluster.Pod;
import dev.replank.cluster.Version;
import dev.replank.cluster.cache.View;
import dev.replank.engine.RunEvent;
import dev.replank.engine.Timer;
import dev.replank.rules.pools.BlueGreenPools;
import java.time.Duration;
import java.time.Instant;
import java.time.InstantSource;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/** Follows a run's events. Only {@link #accept} reads the view, so any thread may ask for the state. */
final class RunTracker {
    private record Open(NodeUpgrade nodeUpgrade, Instant began, Instant stepped) {}

    private final View view;
    private final InstantSource clock;
    private final Consumer<String> milestones;
    private final Instant began;
    private final Map<String, Integer> pods = new HashMap<>();
    private Upgrade upgrade;
    private Map<Integer, Open> open = Map.of();
    private List<RunState.Waited> waits = List.of();
    private String stopping = "";
    private String suspended = "";
    private int notStarted;
    private int ended;
    private Duration spent = Duration.ZERO;
    private int concurrency = 1;
    private @Nullable Instant end;

    /** Null unless another tool drains the nodes. */
    private RunEvent.@Nullable Drains drains;

    /** {@code milestones} gets a line for each node upgrade that ends, and for the control plane. */
    RunTracker(
            View view, Upgrade upgrade, @Nullable Duration forecast, InstantSource clock, Consumer<String> milestones) {
        this.view = view;
        this.upgrade = upgrade;
        this.clock = clock;
        this.milestones = milestones;
        began = clock.instant();
        end = forecast == null ? null : began.plus(forecast);
        follow(upgrade);
    }

    synchronized void accept(RunEvent event) {
        if (event instanceof RunEvent.Changed changed) {
            if (changed.after() instanceof Upgrade after && after.ref().equals(upgrade.ref())) {
                follow(after);
            } else if ((changed.after() == null ? changed.before() : changed.after()) instanceof Pod pod) {
                pods.computeIfPresent(pod.node(), (node, unused) -> podsOn(node));
            }
        } else if (event instanceof RunEvent.Drains told) {
            drains = told;
            follow(upgrade);
        } else if (event instanceof RunEvent.Relisted) {
            follow(view.get(upgrade.ref()) instanceof Upgrade listed ? listed : upgrade);
        } else if (event instanceof RunEvent.Waiting waiting) {
            Instant now = clock.instant();
            Map<Timer, Instant> since = new HashMap<>();
            waits.forEach(each -> since.put(each.what().timer(), each.since()));
            waits = waiting.waits().stream()
                    .map(wait -> new RunState.Waited(wait, since.getOrDefault(wait.timer(), now)))
                    .sorted(Comparator.comparing(
                                    (RunState.Waited each) -> each.what().finding() == null)
                            .thenComparing(RunState.Waited::since))
                    .toList();
        } else if (event instanceof RunEvent.Stopping stop) {
            stopping = "Stopping: " + stop.halt().message().lines().findFirst().orElse("");
        } else if (event instanceof RunEvent.Suspended suspension) {
            suspended = "Suspended, changing nothing: " + suspension.reason();
        } else if (event instanceof RunEvent.Resumed) {
            suspended = "";
        }
    }

    synchronized RunState state() {
        Map<String, List<RunState.Waited>> byNode = new HashMap<>();
        List<RunState.Row> rows = new ArrayList<>();
        for (Open each : open.values()) {
            String node = each.nodeUpgrade().node();
            var ofNode = byNode.computeIfAbsent(node, unused -> new ArrayList<>());
            rows.add(new RunState.Row(each.nodeUpgrade(), each.stepped(), pods.getOrDefault(node, 0), ofNode));
        }
        List<RunState.Waited> others = new ArrayList<>();
        waits.forEach(each -> byNode.getOrDefault(each.what().node(), others).add(each));
        UpgradeStatus status = upgrade.status();
        // The status does not say how many node upgrades came before the rollback.
        int done = status.rollingBack() || drains != null ? ended : Math.max(0, status.turnsStarted() - open.size());
        String alarm = suspended.isEmpty() ? stopping : suspended;
        String noun = upgrade.spec().isBlueGreen() ? "step" : "node";
        int total = done + open.size() + notStarted;
        boolean held =
                !alarm.isEmpty() || waits.stream().anyMatch(each -> each.what().isForWindow());
        var count = new RunState.Count(done, total, noun, held ? null : end, ended > 0 && drains == null);
        Version to = upgrade.spec().target().to();
        String title = status.rollingBack()
                ? "Rolling back " + upgrade.name()
                : to == null ? "Replacing nodes" : "Upgrading to " + to;
        return new RunState(title, began, count, stage(), alarm, others, rows);
    }

    private void follow(Upgrade changed) {
        Instant now = clock.instant();
        if (upgrade.status().openControlPlaneUpgrade() != null
                && changed.status().openControlPlaneUpgrade() == null
                && !changed.status().rollingBack()) {
            milestones.accept("The control plane is done");
        }
        upgrade = changed;
        Map<Integer, Open> next = new LinkedHashMap<>();
        pods.clear();
        for (NodeUpgrade nodeUpgrade :
                drains != null ? drains.open() : changed.status().turns()) {
            Open before = open.getOrDefault(nodeUpgrade.number(), new Open(nodeUpgrade, now, now));
            Instant stepped = before.nodeUpgrade().step() == nodeUpgrade.step() ? before.stepped() : now;
            next.put(nodeUpgrade.number(), new Open(nodeUpgrade, before.began(), stepped));
            pods.put(nodeUpgrade.node(), podsOn(nodeUpgrade.node()));
        }
        for (Open each : open.values()) {
            if (!next.containsKey(each.nodeUpgrade().number())) {
                Duration took = Duration.between(each.began(), now);
                ended++;
                spent = spent.plus(took);
                String result = StepDescriptions.result(each.nodeUpgrade());
                milestones.accept(each.nodeUpgrade().node() + " took " + Frame.brief(took)
                        + (result.isEmpty() ? "" : "; " + result));
            }
        }
        if (!next.isEmpty()) {
            concurrency = Math.max(next.size(), open.isEmpty() ? 1 : concurrency);
        }
        open = next;
        notStarted = drains != null ? drains.left() : NodesLeft.of(view, changed);
        // A node that EKS has cordoned may wait long for its drain, so the times of another tool's drains foretell
        // nothing.
        if (ended > 0 && drains == null) {
            end = now.plusMillis(millisLeft(now));
        }
    }

    /** Assumes that each node upgrade takes the mean time so far, with as many at once as lately. */
    private long millisLeft(Instant now) {
        long mean = spent.toMillis() / ended;
        long work = mean * notStarted;
        long longest = notStarted > 0 ? mean : 0;
        for (Open each : open.values()) {
            long left = Math.max(0, mean - Duration.between(each.began(), now).toMillis());
            work += left;
            longest = Math.max(longest, left);
        }
        return Math.max(longest, work / concurrency);
    }

    private int podsOn(String node) {
        return (int) view.podsOn(node).stream().filter(Pod::holdsMachine).count();
    }

    private String stage() {
        UpgradeStatus status = upgrade.status();
        ControlPlaneStatus controlPlane = status.openControlPlaneUpgrade();
        BlueGreenStatus blueGreen = status.stage().blueGreen();
        if (status.phase() == UpgradeStatus.Phase.FINISHING) {
            return "removing the last marks";
        }
        if (upgrade.spec().controls().paused()) {
            return "pausing";
        }
        if (controlPlane != null) {
            return controlPlane.step() == ControlPlaneStatus.Step.ADD_ONS
                    ? "the control plane's add-ons"
                    : "the control plane, from " + controlPlane.from();
        }
        if (blueGreen == null) {
            String pool = status.stage().pool();
            return pool.isEmpty() ? "" : "pool " + pool;
        }
        BlueGreenPools pools = BlueGreenPools.of(upgrade);
        String blue = pools.title(BlueGreenPools.Side.BLUE);
        String green = pools.title(BlueGreenPools.Side.GREEN);
        if (status.rollingBack()) {
            return "back to " + blue;
        }
        return switch (blueGreen.step()) {
            case BUILDING -> "building pool " + green;
            case CANARY -> "moving a first node's pods to " + green;
            case BATCH -> "moving pods to " + green;
            case CANARY_SOAK, BATCH_SOAK, WAITING -> "watching pool " + green;
            case REMOVING -> "removing pool " + blue;
            case LEAVING -> "handing over pool " + blue;
        };
    }
}
