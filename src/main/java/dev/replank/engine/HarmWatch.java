package dev.replank.engine;

import dev.replank.engine.Ailments.Ailment;
import dev.replank.engine.Observations.Relapse;
import dev.replank.model.Action;
import dev.replank.model.Finding;
import dev.replank.model.Kind;
import dev.replank.model.Mark;
import dev.replank.model.Moved;
import dev.replank.model.Node;
import dev.replank.model.NodeGrouping;
import dev.replank.model.Pod;
import dev.replank.model.Ref;
import dev.replank.model.Shift;
import dev.replank.model.Timer;
import dev.replank.model.Turn;
import dev.replank.model.View;
import dev.replank.rules.Acceptance;
import dev.replank.rules.Replicas;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import java.util.TreeSet;
import org.jspecify.annotations.Nullable;

/**
 * Watches what an upgrade has moved and made. Nothing more may be moved or taken down while a moved workload is worse
 * off than before, an upgraded node is not Ready, or a DaemonSet crashes on upgraded nodes alone.
 *
 * <p>A decision looks only at the pods that are not ready or have relapsed, so the watch costs a healthy run little.
 */
final class HarmWatch {

    private record UpgradedButNotReady() implements NodeGrouping {
        @Override
        public @Nullable String groupOf(Node node) {
            return !node.ready() && Mark.DONE.holdsFor(node) ? node.name() : null;
        }
    }

    private final Agenda agenda;
    private final View view;
    private final Course course;
    private final WorkloadHarm workloads;
    private final MoveRecords records;
    private final Stability stability;

    HarmWatch(Agenda agenda, Course course, Census census) {
        this.agenda = agenda;
        this.view = agenda.view();
        this.course = course;
        this.workloads = new WorkloadHarm(agenda, course, census);
        this.records = new MoveRecords(agenda, course);
        this.stability = new Stability(agenda, course.timeouts().ready());
    }

    /** Waits for any harm to pass, and says whether the upgrade may go on. Harm never holds a rollback. */
    boolean awaitRecovery() {
        if (course.rollingBack()) {
            return true;
        }
        List<Ailment> ailments = new ArrayList<>();
        for (Ref suspect : suspects()) {
            Moved before = records.of(suspect);
            Optional.ofNullable(before != null ? workloads.to(before) : harmToDaemons(suspect))
                    .ifPresent(ailments::add);
        }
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
        // A workload whose pod cannot even be created has no pod to show for it.
        agenda.seen().timers().stream()
                .filter(timer -> timer.purpose() == Timer.Purpose.HARM)
                .forEach(timer -> suspects.add(timer.subject()));
        if (course.turns().stream().anyMatch(this::isAboutToGoDown)) {
            course.start().moved().forEach(moved -> suspects.add(moved.workload()));
        }
        return suspects;
    }

    private boolean isAboutToGoDown(Turn turn) {
        return (turn.step() == Turn.Step.REMOVING || turn.step() == Turn.Step.UPGRADING)
                && agenda.seen().underWay().stream()
                        .noneMatch(action -> action instanceof Action.Call call
                                && call.node().equals(turn.node()));
    }

    /** A node's boot restarts its daemons once or twice, so only a crash loop counts, and only if the same revision is well on an old node. */
    private @Nullable Ailment harmToDaemons(Ref owner) {
        if (!owner.kind().equals(Kind.DAEMON_SET.title())
                || course.start().faults().containsKey(owner)) {
            return null;
        }
        List<Pod> pods = Replicas.of(view, owner).pods();
        return pods.stream()
                .filter(pod -> pod.active()
                        && stability.keepsRestarting(pod)
                        && !stability.isWell(pod, true)
                        && isOnAnUpgradedNode(pod))
                .filter(pod -> pods.stream()
                        .anyMatch(other -> other.revision().equals(pod.revision())
                                && !isOnAnUpgradedNode(other)
                                && stability.isWell(other, false)))
                .findFirst()
                .map(pod -> stability.ailmentOf(
                        pod,
                        Ailments.harm(owner, "Its pod keeps restarting on an upgraded node, and not on the others."),
                        true))
                .orElse(null);
    }

    private boolean isOnAnUpgradedNode(Pod pod) {
        Node node = view.node(pod.node());
        return node != null && Mark.DONE.holdsFor(node);
    }

    private Ailment harmTo(Node node) {
        return new Ailment(
                Ailments.harm(node.ref(), "It was Ready after its upgrade, and is not now."),
                node.ref(),
                node.ref() + " to be Ready again",
                course.timeouts().ready(),
                true);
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
}
