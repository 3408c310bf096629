package dev.replank.platform.eks;

import dev.replank.kube.Machine;
import dev.replank.model.Action.Call.Verb;
import dev.replank.model.BadInput;
import dev.replank.model.Request;
import dev.replank.model.Strategy;
import dev.replank.model.Version;
import dev.replank.platform.cloud.Cloud;
import dev.replank.platform.cloud.Provider;
import dev.replank.platform.cloud.Site;
import java.util.List;
import java.util.Set;

/** Amazon EKS and its managed node groups. */
public final class Eks implements Provider {
    static final String GROUP_LABEL = "eks.amazonaws.com/nodegroup";

    private static final List<String> RESERVED_LABELS = List.of("kubernetes.io/", "k8s.io/", "eks.amazonaws.com/");

    @Override
    public boolean recognises(Machine machine) {
        return !machine.label(GROUP_LABEL).isEmpty();
    }

    @Override
    public List<Strategy> strategies(List<Machine> machines) {
        return List.of(Strategy.BLUE_GREEN, Strategy.PLATFORM);
    }

    @Override
    public boolean knowsWhatIsOutdated() {
        return false;
    }

    @Override
    public void check(Request request) {
        Version to = request.target().to();
        if (to != null && to.hasPatch()) {
            throw new BadInput("EKS chooses the patch itself. Use --to " + to.majorMinor()
                    + ", and name a release with --image if the nodes need a certain one.");
        }
        Image.parse(request.target().image());
        for (String key : request.green().labels().keySet()) {
            if (RESERVED_LABELS.stream().anyMatch(key::startsWith)) {
                throw new BadInput("EKS keeps the label " + key + " for itself. Give --green-label another.");
            }
        }
    }

    @Override
    public Set<Verb> verbs(Strategy strategy) {
        return strategy == Strategy.PLATFORM
                ? Set.of(Verb.UPGRADE_CONTROL_PLANE, Verb.ROLL_POOL)
                : Set.of(Verb.UPGRADE_CONTROL_PLANE, Verb.ADD_POOL, Verb.REMOVE_POOL, Verb.RESTORE);
    }

    @Override
    public Cloud open(Site site) {
        return EksCloud.open(site);
    }
}
