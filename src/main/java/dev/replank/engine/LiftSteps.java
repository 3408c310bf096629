package dev.replank.engine;

import dev.replank.model.Action;
import dev.replank.model.Lift;
import dev.replank.model.Node;
import dev.replank.model.Progress;
import dev.replank.model.Ref;
import dev.replank.model.Request;
import dev.replank.model.Ruling;
import dev.replank.model.Version;
import dev.replank.model.View;
import dev.replank.rules.ControlPlanes;
import dev.replank.rules.Outdated;
import dev.replank.rules.Skew;
import java.util.Objects;
import org.jspecify.annotations.Nullable;

/** Takes the control plane to its new version: by one call to its host, or by the turns of its own nodes. */
final class LiftSteps {
    private final Agenda agenda;
    private final View view;
    private final Course course;
    private final Calls calls;

    LiftSteps(Agenda agenda, Course course) {
        this.agenda = agenda;
        this.view = agenda.view();
        this.course = course;
        this.calls = new Calls(agenda, course);
    }

    /** Null if there is nothing to do. Whoever upgraded the control plane, its add-ons come before the nodes follow it. */
    static @Nullable Lift first(View view, Request request, Outdated outdated, Driver driver) {
        Version running = driver.controlPlane();
        if (Skew.lifts(request, running)) {
            return new Lift(running, Skew.liftsOnNodes(driver.verbs()), Lift.Step.UPGRADING);
        }
        Version to = request.target().to();
        boolean following = to != null
                && to.sameMinor(running)
                && view.nodes().stream().anyMatch(node -> outdated.includes(node) && !to.sameMinor(node.kubelet()));
        if (!following || !driver.offers(Action.Call.Verb.AFTER_CONTROL_PLANE)) {
            return null;
        }
        boolean onNodes = Skew.liftsOnNodes(driver.verbs());
        return new Lift(running, onNodes, onNodes ? Lift.Step.UPGRADING : Lift.Step.ADD_ONS);
    }

    /** The progress that should be recorded next; null if there is nothing to do, or it is up to the control plane's nodes. */
    @Nullable
    Progress advance() {
        Progress progress = course.upgrade().progress();
        Lift lift = progress.openLift();
        // A pause keeps the control plane's upgrade from beginning, and lets one that has begun end.
        if (lift == null || (course.request().steering().paused() && lift.step() == Lift.Step.UPGRADING)) {
            return null;
        }
        Version target = Objects.requireNonNull(course.start().version());
        return switch (lift.step()) {
            case UPGRADING -> {
                if (lift.onNodes()) {
                    yield onNodes(lift, target);
                }
                // One API server at the new version does not mean that a platform's operation has ended well.
                boolean over = !target.isNewerThan(course.driver().controlPlane()) && !Ruling.areGiven(view);
                yield over || askHost() ? progress.lifted(lift.at(Lift.Step.RETURNING)) : progress;
            }
            case RETURNING -> {
                Version running = new HealthGate(agenda, course)
                        .examine("lift", target, course.timeouts().controlPlane());
                yield running == null
                        ? progress
                        : progress.startingFrom(course.start().aimedAt(Skew.resolve(view, target, running)))
                                .lifted(lift.at(Lift.Step.ADD_ONS));
            }
            case ADD_ONS ->
                calls.pass(course.call(Action.Call.Verb.AFTER_CONTROL_PLANE), "")
                        ? progress.at(progress.stage().clearedFor("")).lifted(lift.at(Lift.Step.DONE))
                        : progress;
            case DONE -> progress;
        };
    }

    /** Whether the host has accepted. It is not asked while anything is in doubt, as there is no way back. */
    private boolean askHost() {
        Action.Call call = course.call(Action.Call.Verb.UPGRADE_CONTROL_PLANE);
        boolean asked = agenda.seen().isUnderWay(call.key()) || agenda.seen().lastAttempt(call.key()) != null;
        return (asked
                        || (Consent.isInWindow(agenda, course)
                                && new Preparation(agenda, course, calls).servesTraffic(Ref.CONTROL_PLANE)
                                && new HealthGate(agenda, course)
                                                .examine(
                                                        "before",
                                                        null,
                                                        course.timeouts().controlPlane())
                                        != null))
                && calls.make(call, "") != null;
    }

    /** The first node settles which patch the others get. */
    private @Nullable Progress onNodes(Lift lift, Version target) {
        Progress progress = course.upgrade().progress();
        if (!course.turns().isEmpty()) {
            return null;
        }
        Version first = ControlPlanes.nodes(view).stream()
                .map(Node::kubelet)
                .filter(target::sameMinor)
                .findFirst()
                .orElse(target);
        if (!target.hasPatch() && first.hasPatch()) {
            return progress.startingFrom(course.start().aimedAt(first.withoutSuffix()));
        }
        // One that was skipped holds the others back too.
        return ControlPlanes.nodes(view).stream().anyMatch(course.outdated()::includes)
                ? null
                : progress.lifted(lift.at(Lift.Step.RETURNING));
    }
}
