package dev.replank.engine;

import dev.replank.engine.Ailments.Ailment;
import dev.replank.engine.Observations.Relapse;
import dev.replank.model.Code;
import dev.replank.model.Durations;
import dev.replank.model.Finding;
import dev.replank.model.Mark;
import dev.replank.model.Moved;
import dev.replank.model.Node;
import dev.replank.model.NodeGrouping;
import dev.replank.model.Pod;
import dev.replank.model.PodStatus;
import dev.replank.model.Ref;
import dev.replank.model.Shift;
import dev.replank.model.Timer;
import dev.replank.model.Turn;
import dev.replank.model.View;
import dev.replank.model.Words;
import dev.replank.rules.Acceptance;
import dev.replank.rules.Replicas;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Collections;
import java.util.Comparator;
import java.util.List;
import java.util.Objects;
import java.util.Set;
import java.util.TreeSet;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * Watches what an upgrade has moved and made. While a moved workload has fewer available pods than before its move or
 * keeps restarting, or an upgraded node is not Ready, nothing more may be moved or taken down.
 *
 * <p>Only the revision that was moved counts, since an owner's bad rollout lands on the new nodes too. A replacement
 * that has never been ready is left to its own move's deadline. The watch looks only at the pods that are not ready or
 * have relapsed, so it costs a healthy run nothing.
 */
final class HarmWatch {
    /** After so many restarts a pod is in a crash loop, and gets little more time. */
    private static final int CRASH_LOOP = 3;

    private static final Duration CRASH_LOOP_LIMIT = Duration.ofSeconds(30);

    private record UpgradedButNotReady() implements NodeGrouping {
        @Override
        public @Nullable String groupOf(Node node) {
            return !node.ready() && Mark.DONE.holdsFor(node) ? node.name() : null;
        }
    }

    private final Agenda agenda;
    private final View view;
    private final Course course;
    private final Census census;
    private final MoveRecords records;
    private final Stability stability;

    HarmWatch(Agenda agenda, Course course, Census census) {
        this.agenda = agenda;
        this.view = agenda.view();
        this.course = course;
        this.census = census;
        this.records = new MoveRecords(agenda, course);
        this.stability = new Stability(agenda, course.timeouts().ready());
    }

    /** Waits for any harm to pass, and says whether the upgrade may go on. Harm never holds a rollback. */
    boolean awaitRecovery() {
        if (course.rollingBack()) {
            return true;
        }
        List<Ailment> ailments = new ArrayList<>();
        suspects().stream()
                .map(records::of)
                .filter(Objects::nonNull)
                .map(this::harmTo)
                .filter(Objects::nonNull)
                .forEach(ailments::add);
        view.nodesBy(new UpgradedButNotReady()).values().stream()
                .flatMap(Set::stream)
                .filter(this::shouldBeReady)
                .map(this::harmTo)
                .forEach(ailments::add);
        ailments.removeIf(this::isAccepted);
        return !Ailments.hold(
                agenda, Timer.ofRun(Timer.Purpose.HARM, course.upgrade().ref()), ailments);
    }

    private Set<Ref> suspects() {
        Set<Ref> suspects = new TreeSet<>();
        view.unreadyPods().forEach(pod -> suspects.add(Replicas.ownerOf(view, pod)));
        for (Relapse relapse : agenda.seen().relapses().values()) {
            if (view.get(relapse.pod()) instanceof Pod pod && !stability.isWell(pod, false)) {
                suspects.add(Replicas.ownerOf(view, pod));
            }
        }
        return suspects;
    }

    private @Nullable Ailment harmTo(Moved before) {
        Replicas replicas = census.of(before.workload());
        boolean moving = isMoving(replicas);
        List<Pod> unwell = replicas.pods().stream()
                .filter(pod -> census.stays(pod) && !stability.isWell(pod, false))
                .filter(pod -> pod.revision().equals(before.revision()) && !isAwaited(pod, moving))
                .toList();
        // As many pods may go on restarting as did before, so long as they are ready most of the time.
        boolean usual = unwell.stream().filter(pod -> restartsOf(pod) > 0).count() <= before.restarting();
        List<Pod> failing =
                unwell.stream().filter(pod -> !stability.isWell(pod, usual)).toList();
        if (failing.isEmpty()) {
            return null;
        }
        Pod worst = Collections.max(
                failing,
                Comparator.comparingInt(this::restartsOf)
                        .thenComparing(pod -> pod.meta().created())
                        .thenComparing(Pod::name));
        int restarts = usual ? 0 : restartsOf(worst);
        int had = Math.min(before.available(), replicas.wanted());
        int has = Math.max(replicas.wanted(), replicas.count(census::stays)) - failing.size();
        // A pod that was failing before the move, in whatever way, may go on failing.
        if (has >= had && (restarts < 2 || failing.size() <= before.missing())) {
            return null;
        }
        String harm = has < had
                ? "It has " + has + " of the " + Words.count(had, "available pod") + " that it had before its move."
                : "Its pods keep restarting since their move.";
        Duration limit = course.timeouts().ready();
        return new Ailment(
                Finding.blocker(Code.UNHEALTHY, replicas.ref(), harm, "Roll back, or put that right and resume."),
                worst.ref(),
                worst.ref()
                        + (restartsOf(worst) > 0 || worst.serving() ? " to stay ready" : " to be ready")
                        + (worst.scheduled() ? " on " + worst.node() : "")
                        + causeOf(worst),
                restarts >= CRASH_LOOP && !worst.serving() ? Durations.shorter(CRASH_LOOP_LIMIT, limit) : limit,
                restarts >= 2);
    }

    private Ailment harmTo(Node node) {
        return new Ailment(
                Finding.blocker(
                        Code.UNHEALTHY,
                        node.ref(),
                        "It was Ready after its upgrade, and is not now.",
                        "Roll back, or put that right and resume."),
                node.ref(),
                node.ref() + " to be Ready again",
                course.timeouts().ready(),
                true);
    }

    private boolean isMoving(Replicas replicas) {
        return replicas.count(pod -> pod.released() || census.isReleasing(pod)) > 0
                || course.turns().stream()
                        .anyMatch(turn -> turn.awaited().containsKey(replicas.ref())
                                || agenda.seen().departures(turn.node()).stream()
                                        .anyMatch(gone -> gone.target() instanceof Pod pod
                                                && !pod.released()
                                                && Replicas.ownerOf(view, pod).equals(replicas.ref())));
    }

    /** A pod that has never been ready may be on its way, or may need the room that the end of a turn brings. */
    private boolean isAwaited(Pod pod, boolean moving) {
        return !agenda.seen().relapses().containsKey(pod.uid())
                && (moving
                        || (!pod.scheduled() && (!course.turns().isEmpty() || Recovery.hasLostItsVolume(view, pod))));
    }

    /** A turn, or the making of green, has its own deadline for a node that has yet to come up. One that is taken down has none. */
    private boolean shouldBeReady(Node node) {
        Shift shift = course.shift();
        return (shift == null || shift.step() != Shift.Step.BUILDING)
                && course.turns().stream()
                        .noneMatch(turn -> (turn.node().equals(node.name()) && !turn.reached(Turn.Step.SETTLING))
                                || (turn.replacement().equals(node.name()) && turn.step() == Turn.Step.JOINING));
    }

    private boolean isAccepted(Ailment ailment) {
        Finding judged = Acceptance.of(course.request()).apply(view, ailment.finding(), null);
        if (!judged.blocks()) {
            agenda.warn(judged);
        }
        return !judged.blocks();
    }

    private int restartsOf(Pod pod) {
        Relapse relapse = agenda.seen().relapses().get(pod.uid());
        return relapse == null ? 0 : relapse.restarts();
    }

    private String causeOf(Pod pod) {
        Relapse relapse = agenda.seen().relapses().get(pod.uid());
        PodStatus status = pod.status();
        String cause = Stream.of(
                        relapse == null ? status.trouble() : relapse.trouble(),
                        status.restarts() == 0 ? "" : Words.count(status.restarts(), "restart"))
                .filter(part -> !part.isEmpty())
                .collect(Collectors.joining(", "));
        return cause.isEmpty() ? "" : " (" + cause + ")";
    }
}
