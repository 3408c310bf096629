package dev.replank.cli;

import dev.replank.model.Event;
import dev.replank.model.Lift;
import dev.replank.model.Pod;
import dev.replank.model.Progress;
import dev.replank.model.Shift;
import dev.replank.model.StepWords;
import dev.replank.model.Timer;
import dev.replank.model.Turn;
import dev.replank.model.Upgrade;
import dev.replank.model.Version;
import dev.replank.model.View;
import dev.replank.rules.Colours;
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

/** Keeps up with a run. It reads the view only while it is told of an event, so any thread may ask for the standing. */
final class RunTracker {
    private record Open(Turn turn, Instant began, Instant stepped) {}

    private final View view;
    private final InstantSource clock;
    private final Consumer<String> news;
    private final Instant began;
    private final Map<String, Integer> pods = new HashMap<>();
    private Upgrade upgrade;
    private Map<Integer, Open> open = Map.of();
    private List<Standing.Waited> waits = List.of();
    private String stopping = "";
    private String suspended = "";
    private int unbegun;
    private int ended;
    private Duration spent = Duration.ZERO;
    private int abreast = 1;
    private @Nullable Instant end;

    /** The news is a line for each turn that ends, and for the control plane. */
    RunTracker(View view, Upgrade upgrade, @Nullable Duration foreseen, InstantSource clock, Consumer<String> news) {
        this.view = view;
        this.upgrade = upgrade;
        this.clock = clock;
        this.news = news;
        began = clock.instant();
        end = foreseen == null ? null : began.plus(foreseen);
        follow(upgrade);
    }

    synchronized void accept(Event event) {
        if (event instanceof Event.Changed changed) {
            if (changed.after() instanceof Upgrade after && after.ref().equals(upgrade.ref())) {
                follow(after);
            } else if ((changed.after() == null ? changed.before() : changed.after()) instanceof Pod pod) {
                pods.computeIfPresent(pod.node(), (node, unused) -> podsOn(node));
            }
        } else if (event instanceof Event.Relisted) {
            follow(view.get(upgrade.ref()) instanceof Upgrade listed ? listed : upgrade);
        } else if (event instanceof Event.Waiting waiting) {
            Instant now = clock.instant();
            Map<Timer, Instant> since = new HashMap<>();
            waits.forEach(each -> since.put(each.what().timer(), each.since()));
            waits = waiting.waits().stream()
                    .map(wait -> new Standing.Waited(wait, since.getOrDefault(wait.timer(), now)))
                    .sorted(Comparator.comparing(
                                    (Standing.Waited each) -> each.what().finding() == null)
                            .thenComparing(Standing.Waited::since))
                    .toList();
        } else if (event instanceof Event.Stopping stop) {
            stopping = "Stopping: " + stop.halt().reason().lines().findFirst().orElse("");
        } else if (event instanceof Event.Suspended suspension) {
            suspended = "Suspended, changing nothing: " + suspension.reason();
        } else if (event instanceof Event.Resumed) {
            suspended = "";
        }
    }

    synchronized Standing standing() {
        Map<String, List<Standing.Waited>> byNode = new HashMap<>();
        open.values().forEach(each -> byNode.put(each.turn().node(), new ArrayList<>()));
        List<Standing.Waited> others = new ArrayList<>();
        waits.forEach(each -> byNode.getOrDefault(each.what().node(), others).add(each));
        List<Standing.Row> rows = open.values().stream()
                .map(each -> new Standing.Row(
                        each.turn(),
                        each.stepped(),
                        pods.getOrDefault(each.turn().node(), 0),
                        byNode.getOrDefault(each.turn().node(), List.of())))
                .toList();
        Progress progress = upgrade.progress();
        // The record does not say how many of its turns came before a rollback.
        int done = progress.rollingBack() ? ended : Math.max(0, progress.turnsStarted() - open.size());
        String alarm = suspended.isEmpty() ? stopping : suspended;
        Standing.Count count = new Standing.Count(
                done,
                done + open.size() + unbegun,
                upgrade.request().isBlueGreen() ? "turn" : "node",
                alarm.isEmpty() ? end : null,
                ended > 0);
        Version to = upgrade.request().target().to();
        String title = progress.rollingBack()
                ? "Rolling back " + upgrade.name()
                : to == null ? "Replacing nodes" : "Upgrading to " + to;
        return new Standing(title, began, count, stage(), alarm, others, rows);
    }

    private void follow(Upgrade changed) {
        Instant now = clock.instant();
        if (upgrade.progress().openLift() != null
                && changed.progress().openLift() == null
                && !changed.progress().rollingBack()) {
            news.accept("The control plane is done");
        }
        upgrade = changed;
        Map<Integer, Open> next = new LinkedHashMap<>();
        pods.clear();
        for (Turn turn : changed.progress().turns()) {
            Open before = open.get(turn.number());
            next.put(
                    turn.number(),
                    new Open(
                            turn,
                            before == null ? now : before.began(),
                            before != null && before.turn().step() == turn.step() ? before.stepped() : now));
            pods.put(turn.node(), podsOn(turn.node()));
        }
        for (Open each : open.values()) {
            if (!next.containsKey(each.turn().number())) {
                Duration took = Duration.between(each.began(), now);
                ended++;
                spent = spent.plus(took);
                String result = StepWords.result(each.turn());
                news.accept(
                        each.turn().node() + " took " + Frame.brief(took) + (result.isEmpty() ? "" : "; " + result));
            }
        }
        if (!next.isEmpty()) {
            abreast = Math.max(next.size(), open.isEmpty() ? 1 : abreast);
        }
        open = next;
        unbegun = TurnsLeft.of(view, changed);
        if (ended > 0) {
            end = now.plusMillis(millisLeft(now));
        }
    }

    /** Each turn is taken to last as long as the mean so far, with as many side by side as lately. */
    private long millisLeft(Instant now) {
        long mean = spent.toMillis() / ended;
        long work = mean * unbegun;
        long longest = unbegun > 0 ? mean : 0;
        for (Open each : open.values()) {
            long left = Math.max(0, mean - Duration.between(each.began(), now).toMillis());
            work += left;
            longest = Math.max(longest, left);
        }
        return Math.max(longest, work / abreast);
    }

    private int podsOn(String node) {
        return (int) view.podsOn(node).stream().filter(Pod::holdsMachine).count();
    }

    private String stage() {
        Progress progress = upgrade.progress();
        Lift lift = progress.openLift();
        Shift shift = progress.stage().shift();
        if (progress.phase() == Progress.Phase.FINISHING) {
            return "lifting the last marks";
        }
        if (upgrade.request().steering().paused()) {
            return "pausing";
        }
        if (lift != null) {
            return lift.step() == Lift.Step.ADD_ONS
                    ? "the control plane's add-ons"
                    : "the control plane, from " + lift.from();
        }
        if (shift == null) {
            return progress.stage().pool().isEmpty()
                    ? ""
                    : "pool " + progress.stage().pool();
        }
        Colours colours = Colours.of(upgrade);
        if (progress.rollingBack()) {
            return "back to " + colours.title(Colours.Side.BLUE);
        }
        return switch (shift.step()) {
            case BUILDING -> "building pool " + colours.title(Colours.Side.GREEN);
            case CANARY -> "moving a first node's pods to " + colours.title(Colours.Side.GREEN);
            case BATCH -> "moving pods to " + colours.title(Colours.Side.GREEN);
            case CANARY_SOAK, BATCH_SOAK, WAITING -> "watching pool " + colours.title(Colours.Side.GREEN);
            case REMOVING -> "removing pool " + colours.title(Colours.Side.BLUE);
            case LEAVING -> "handing over pool " + colours.title(Colours.Side.BLUE);
        };
    }
}
