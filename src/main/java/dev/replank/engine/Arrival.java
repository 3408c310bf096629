package dev.replank.engine;

import dev.replank.model.Halt;
import dev.replank.model.Kind;
import dev.replank.model.Node;
import dev.replank.model.Pod;
import dev.replank.model.Ref;
import dev.replank.model.Taint;
import dev.replank.model.Timer;
import dev.replank.model.Turn;
import dev.replank.model.Version;
import dev.replank.model.View;
import dev.replank.model.Wait;
import dev.replank.model.Workload;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Set;
import java.util.TreeMap;

/** Whether a turn's new or upgraded node is fit to take pods. Where it is not, each check waits and says why. */
final class Arrival {
    private final Agenda agenda;
    private final View view;
    private final Course course;

    Arrival(Agenda agenda, Course course) {
        this.agenda = agenda;
        this.view = agenda.view();
        this.course = course;
    }

    /** A new machine has registered, at the right version, and the scheduler will use it. */
    boolean hasJoined(Turn turn) {
        Node node = course.newNode(view, turn);
        if (node == null) {
            String other = new NewNodes(view, course).passedOver(turn);
            return turn.replacement().isEmpty()
                    ? waitFor(
                            turn,
                            Ref.node(turn.node()),
                            "a new node to register in pool " + turn.old().pool() + other)
                    : waitFor(
                            turn, Ref.node(turn.replacement()), Ref.node(turn.replacement()) + " to register" + other);
        }
        if (!node.ready()) {
            return waitFor(turn, node.ref(), node.ref() + " to be Ready");
        }
        Version to = course.goalOf(turn).required();
        if (to != null && !to.isSatisfiedBy(node.kubelet())) {
            agenda.halt(new Halt(
                    Halt.Cause.FAILURE,
                    "the new " + node.ref() + " runs " + node.kubelet() + ", not " + to,
                    List.of(),
                    Set.of(node.name())));
            return false;
        }
        if (turn.route() == Turn.Route.COPY
                && !course.pools().groupOf(node).equals(turn.old().pool())) {
            return waitFor(
                    turn,
                    node.ref(),
                    node.ref() + " to be labelled as a node of pool "
                            + turn.old().pool() + ", not " + course.pools().groupOf(node));
        }
        if (node.cordoned()) {
            return waitFor(turn, node.ref(), node.ref() + " to be uncordoned");
        }
        Node old = course.oldNode(view, turn);
        for (Taint taint : node.taints()) {
            boolean inherited = old == null
                    || old.taints().stream().anyMatch(had -> had.key().equals(taint.key()));
            if (taint.isHard() && (taint.isCondition() || !inherited)) {
                return waitFor(turn, node.ref(), node.ref() + " to lose its taint " + taint);
            }
        }
        agenda.cancel(Timer.of(Timer.Purpose.NODE_READY, turn));
        return true;
    }

    /** A machine that was upgraded in place is back, and shows that something happened to it. */
    boolean hasReturned(Turn turn) {
        Ref ref = Ref.node(turn.node());
        Node node = view.node(turn.node());
        if (node == null) {
            return waitFor(turn, ref, ref + " to register again");
        }
        Version to = course.goalOf(turn).required();
        if (to != null && !to.isSatisfiedBy(node.kubelet())) {
            return waitFor(turn, ref, ref + " to come back at " + to + " (it reports " + node.kubelet() + ")");
        }
        if (isUntouched(turn, node)) {
            return waitFor(turn, ref, ref + " to report a new bootID");
        }
        if (!node.ready()) {
            return waitFor(turn, ref, ref + " to be Ready");
        }
        // Either an earlier try of the call restarted the machine, or something else did and the upgrade is yet to
        // come.
        return !(turn.is(Turn.Flag.RESTARTED)
                        && node.kubelet().equals(turn.old().kubelet()))
                || agenda.linger(new Wait(
                        Timer.of(Timer.Purpose.UNKNOWN_OUTCOME, turn),
                        turn.node(),
                        ref,
                        "any further restart of " + ref + ", whose bootID changed before the call to upgrade it",
                        course.timeouts().node()));
    }

    /** Whether nothing shows that the turn's machine has been upgraded or restarted. */
    static boolean isUntouched(Turn turn, Node node) {
        Turn.Machine old = turn.old();
        return node.kubelet().equals(old.kubelet())
                && node.bootId().equals(old.bootId())
                && node.uid().equals(old.uid());
    }

    /** Until the cordon's taint has gone too, the next drain would find no room on the node. */
    boolean isSchedulable(Turn turn) {
        Node node = course.newNode(view, turn);
        return node == null
                || node.cordoned()
                || node.taints().stream().noneMatch(taint -> taint.key().equals(Taint.CORDONED.key()))
                || waitFor(turn, node.ref(), node.ref() + " to be schedulable");
    }

    /** The DaemonSets that were ready on the old node are ready on the new, as far as they select it. */
    boolean runsItsDaemons(Turn turn) {
        Node node = course.newNode(view, turn);
        if (node == null) {
            return true;
        }
        Map<Ref, Pod> daemons = daemonsOn(view, node);
        boolean all = true;
        Timer timer = Timer.of(Timer.Purpose.DAEMONS, turn);
        for (Ref ref : turn.daemons()) {
            Pod pod = daemons.get(ref);
            boolean due = view.get(ref) instanceof Workload daemonSet
                    && (pod != null
                            || daemonSet.template().spec().placement().nodes().admits(node.inService()));
            if (due && (pod == null || !pod.serving())) {
                agenda.await(new Wait(
                        timer,
                        turn.node(),
                        pod == null ? ref : pod.ref(),
                        ref + " to be ready on " + node.name(),
                        course.timeouts().ready()));
                all = false;
            }
        }
        if (all) {
            agenda.cancel(timer);
        }
        return all;
    }

    /** The active pod of each DaemonSet on the node. */
    static Map<Ref, Pod> daemonsOn(View view, Node node) {
        Map<Ref, Pod> daemons = new TreeMap<>();
        for (Pod pod : view.podsOn(node.name())) {
            if (pod.controlledBy(Kind.DAEMON_SET) && pod.active()) {
                daemons.put(Objects.requireNonNull(pod.meta().controller()).ref(pod.namespace()), pod);
            }
        }
        return daemons;
    }

    private boolean waitFor(Turn turn, Ref subject, String reason) {
        agenda.await(new Wait(
                Timer.of(Timer.Purpose.NODE_READY, turn),
                turn.node(),
                subject,
                reason,
                course.timeouts().node()));
        return false;
    }
}
