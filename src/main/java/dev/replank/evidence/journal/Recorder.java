package dev.replank.evidence.journal;

import dev.replank.model.Action;
import dev.replank.model.ClusterObject;
import dev.replank.model.Discreet;
import dev.replank.model.Ending;
import dev.replank.model.Event;
import dev.replank.model.Finding;
import dev.replank.model.Halt;
import dev.replank.model.Lift;
import dev.replank.model.Node;
import dev.replank.model.Outcome;
import dev.replank.model.Pod;
import dev.replank.model.Progress;
import dev.replank.model.Ref;
import dev.replank.model.Request;
import dev.replank.model.Sample;
import dev.replank.model.Timer;
import dev.replank.model.Turn;
import dev.replank.model.Upgrade;
import dev.replank.model.View;
import dev.replank.model.Wait;
import dev.replank.model.Words;
import dev.replank.rules.Outdated;
import java.time.InstantSource;
import java.util.HashMap;
import java.util.HashSet;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.TreeMap;
import java.util.function.Consumer;
import java.util.stream.Stream;

/** Turns the events of one run, real or rehearsed, into entries. Only samples may come from other threads. */
public final class Recorder implements Consumer<Event> {
    private static final long SHORTEST_WAIT_MILLIS = 1000;

    private record Waiting(Wait latest, long since) {}

    private final Ref upgrade;
    private final long began;
    private final View view;
    private final InstantSource clock;
    private final Consumer<Entry> out;
    private final ReadyCounts counts;
    private final Seconds seconds;
    private final Map<Integer, Turn> turns = new HashMap<>();
    private final Map<Integer, Entry.Step> steps = new HashMap<>();
    private final Map<Timer, Waiting> waits = new LinkedHashMap<>();
    private final Set<String> newPods = new HashSet<>();
    private String phase = "";
    private int nodes;
    private boolean following;

    /** Begins the run's entries. */
    public Recorder(
            Upgrade upgrade, String context, boolean rehearsal, View view, InstantSource clock, Consumer<Entry> out) {
        this.upgrade = upgrade.ref();
        this.view = view;
        this.clock = clock;
        this.out = out;
        counts = new ReadyCounts(view, out);
        seconds = new Seconds(out);
        began = clock.millis();
        out.accept(new Entry.Run(
                began, Entry.FORMAT, upgrade.name(), Discreet.line(context), goalOf(upgrade.request()), rehearsal));
        lookAround();
    }

    public static Entry.Found found(Finding finding, boolean planned, long at) {
        return new Entry.Found(
                at,
                planned,
                Words.of(finding.severity()),
                finding.code().toString(),
                finding.object().toString(),
                Discreet.line(finding.message()));
    }

    @Override
    public void accept(Event event) {
        long now = clock.millis();
        if (event instanceof Event.Changed changed) {
            changed(changed, now);
        } else if (event instanceof Event.Relisted) {
            lookAround();
        } else if (event instanceof Event.Ended ended && ended.outcome().is(Outcome.Result.DONE)) {
            if (ended.action() instanceof Action.Evict evict
                    && !(evict.target().isStarting()
                            && newPods.contains(evict.target().uid()))) {
                moved(evict.target(), false, now);
            } else if (ended.action() instanceof Action.DeletePod delete) {
                moved(delete.target(), true, now);
            }
        } else if (event instanceof Event.Waiting waiting) {
            waitFor(waiting.waits(), now);
        } else if (event instanceof Event.Warned warned) {
            out.accept(found(warned.finding(), false, now));
        } else if (event instanceof Event.Suspended suspended) {
            out.accept(new Entry.Away(now, Discreet.line(suspended.reason())));
        } else if (event instanceof Event.Resumed) {
            out.accept(new Entry.Back(now));
        }
    }

    public void sample(Sample sample) {
        seconds.add(sample);
    }

    public void end(Ending ending) {
        long now = clock.millis();
        waitFor(List.of(), now);
        flush();
        Halt halt = ending.halt();
        if (halt != null) {
            halt.waits().stream()
                    .flatMap(wait -> Stream.ofNullable(wait.finding()))
                    .distinct()
                    .forEach(finding -> out.accept(found(finding, false, now)));
        }
        out.accept(new Entry.End(
                now,
                began,
                halt == null ? "" : Words.of(halt.cause()),
                halt == null ? "" : Discreet.line(halt.reason()),
                halt == null ? List.of() : Discreet.underWay(halt.reason()),
                ending.released().stream().map(pod -> pod.ref().path()).toList()));
    }

    /** Hands on the samples of the present second. */
    public void flush() {
        seconds.flush();
    }

    private void lookAround() {
        long now = clock.millis();
        setNodes(view.nodes().size(), now);
        counts.recount(now);
        if (view.get(upgrade) instanceof Upgrade current) {
            progressed(current, now);
        }
    }

    private void changed(Event.Changed change, long now) {
        ClusterObject before = change.before();
        ClusterObject after = change.after();
        if (after instanceof Upgrade current && current.ref().equals(upgrade)) {
            progressed(current, now);
        } else if (before == null && after instanceof Node) {
            setNodes(nodes + 1, now);
        } else if (after == null && before instanceof Node) {
            setNodes(nodes - 1, now);
        } else if (after instanceof Pod pod && (before == null || !before.uid().equals(pod.uid()))) {
            newPods.add(pod.uid());
        } else if (after == null && before instanceof Pod pod) {
            newPods.remove(pod.uid());
        }
        counts.changed(before, after, now);
    }

    private void setNodes(int count, long now) {
        if (count != nodes) {
            nodes = count;
            out.accept(new Entry.Nodes(now, count));
        }
    }

    private void progressed(Upgrade current, long now) {
        Progress progress = current.progress();
        if (!following && progress.start() != null) {
            following = true;
            Outdated outdated = Outdated.of(view, current);
            view.nodes().stream().filter(outdated::includes).forEach(node -> counts.followPodsOn(node.name(), now));
        }
        Map<Integer, Turn> closed = new TreeMap<>(turns);
        progress.turns().forEach(turn -> closed.remove(turn.number()));
        for (Turn turn : closed.values()) {
            step(turn, turn.is(Turn.Flag.SKIPPED) ? Entry.Step.SKIPPED : Entry.Step.DONE, now);
            turns.remove(turn.number());
            steps.remove(turn.number());
        }
        for (Turn turn : progress.turns()) {
            turns.put(turn.number(), turn);
            counts.followPodsOn(turn.node(), now);
            step(turn, Words.of(turn.step()), now);
        }
        Lift lift = progress.stage().lift();
        if (lift != null && (progress.openLift() != null || steps.containsKey(0))) {
            step(new Entry.Step(now, 0, "control plane", "", "", Words.of(lift.step()), "", false));
        }
        if (!phase.equals(Words.of(progress.phase()))) {
            phase = Words.of(progress.phase());
            out.accept(new Entry.Phase(now, phase));
        }
    }

    private void step(Turn turn, String step, long now) {
        step(new Entry.Step(
                now,
                turn.number(),
                turn.node(),
                turn.old().pool(),
                Words.of(turn.route()),
                step,
                turn.replacement(),
                turn.is(Turn.Flag.BACK)));
    }

    private void step(Entry.Step step) {
        Entry.Step before = steps.put(step.turn(), step);
        if (before == null
                || !before.step().equals(step.step())
                || !before.node().equals(step.node())) {
            out.accept(step);
        }
    }

    private void moved(Pod pod, boolean forced, long now) {
        out.accept(new Entry.Moved(now, pod.ref().path(), pod.node(), forced, newPods.contains(pod.uid())));
    }

    private void waitFor(List<Wait> current, long now) {
        Map<Timer, Waiting> over = new LinkedHashMap<>(waits);
        for (Wait wait : current) {
            over.remove(wait.timer());
            waits.merge(wait.timer(), new Waiting(wait, now), (old, fresh) -> new Waiting(fresh.latest(), old.since()));
        }
        over.forEach((key, wait) -> {
            waits.remove(key);
            if (now - wait.since() >= SHORTEST_WAIT_MILLIS) {
                out.accept(new Entry.Waited(
                        now,
                        now - wait.since(),
                        wait.latest().node(),
                        Discreet.line(wait.latest().reason())));
            }
        });
    }

    private static String goalOf(Request request) {
        Request.Target target = request.target();
        return (request.steering().rollback() ? "rollback of the upgrade" : "upgrade")
                + (target.to() == null ? "" : " to " + target.to())
                + (target.image().isEmpty() ? "" : " with image " + Discreet.line(target.image()))
                + ", " + Words.of(request.pace().strategy());
    }
}
