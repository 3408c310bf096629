package dev.replank.platform.cloud;

import dev.replank.kube.ClusterError;
import dev.replank.model.Action;
import dev.replank.model.Outcome;
import dev.replank.platform.Platform;
import java.util.Set;

/** A cloud as the platform of a run. */
public record Hosted(Cloud cloud, Set<Action.Call.Verb> verbs) implements Platform {
    @Override
    public Outcome call(Action.Call call) throws InterruptedException {
        try {
            return cloud.call(call);
        } catch (CloudError error) {
            return new Outcome(error.isPassing() ? Outcome.Result.UNANSWERED : Outcome.Result.FAILED, error.reason());
        } catch (ClusterError away) {
            return new Outcome(Outcome.Result.UNANSWERED, away.reason());
        }
    }
}
