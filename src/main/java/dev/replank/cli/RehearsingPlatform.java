package dev.replank.cli;

import dev.replank.kube.ClusterError;
import dev.replank.kube.Connection;
import dev.replank.model.Action;
import dev.replank.model.Finding;
import dev.replank.model.Outcome;
import dev.replank.model.Request;
import dev.replank.platform.Platform;
import java.util.EnumSet;
import java.util.List;
import java.util.Set;
import java.util.stream.Collectors;

/** A platform that also plans again once green is there, since its real machines may differ from the model's. */
record RehearsingPlatform(Platform platform, Connection connection, Request request) implements Platform {
    @Override
    public Set<Action.Call.Verb> verbs() {
        Set<Action.Call.Verb> verbs = EnumSet.of(Action.Call.Verb.REHEARSE);
        verbs.addAll(platform.verbs());
        return verbs;
    }

    @Override
    public void takeOver() {
        platform.takeOver();
    }

    @Override
    public Outcome call(Action.Call call) throws InterruptedException {
        if (call.verb() != Action.Call.Verb.REHEARSE) {
            return platform.call(call);
        }
        try {
            List<Finding> blockers = PlanSource.of(connection)
                    .plan(request, Advice.of(platform.verbs()), List.of())
                    .blockers();
            return blockers.isEmpty()
                    ? Outcome.DONE
                    : new Outcome(
                            Outcome.Result.FAILED,
                            blockers.stream()
                                    .flatMap(blocker -> HaltReport.lines(blocker).stream())
                                    .collect(Collectors.joining("\n", "not everything fits on it as it is.\n", "")));
        } catch (ClusterError away) {
            return new Outcome(Outcome.Result.UNANSWERED, away.reason());
        }
    }
}
