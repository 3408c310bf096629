package dev.replank.platform.cloud;

import dev.replank.kube.ClusterError;
import dev.replank.kube.Notes;
import dev.replank.model.Action;
import dev.replank.model.Outcome;
import dev.replank.platform.Platform;
import java.util.Set;

/** A cloud as the platform of a run. It leaves its name in the upgrade's notes, so that no other carries that on by mistake. */
public record Hosted(String name, Cloud cloud, Set<Action.Call.Verb> verbs, Notes notes) implements Platform {
    public static final String NOTE = "platform";

    @Override
    public void takeOver() {
        // Another driver may have kept notes since these were read.
        notes.forget();
        notes.put(NOTE, name);
    }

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
