package dev.replank.platform.iks;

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

/** IBM Cloud Kubernetes Service: workers are replaced by surge on VPC, and reimaged in place on classic infrastructure. */
public final class Iks implements Provider {
    static final String WORKER_ID = "ibm-cloud.kubernetes.io/worker-id";
    static final String INFRASTRUCTURE = "ibm-cloud.kubernetes.io/iaas-provider";
    private static final String CLASSIC = "softlayer";

    /** Satellite's hosts have the same labels, but IBM cannot make another. */
    private static final Set<String> DRIVEN = Set.of(CLASSIC, "gc", "g2");

    @Override
    public boolean recognises(Machine machine) {
        return !machine.label(WORKER_ID).isEmpty() && DRIVEN.contains(machine.label(INFRASTRUCTURE));
    }

    @Override
    public List<Strategy> strategies(List<Machine> machines) {
        boolean classic = machines.stream()
                .anyMatch(machine -> machine.label(INFRASTRUCTURE).equals(CLASSIC));
        return List.of(classic ? Strategy.IN_PLACE : Strategy.SURGE);
    }

    @Override
    public boolean knowsWhatIsOutdated() {
        return true;
    }

    @Override
    public void check(Request request) {
        if (!request.target().image().isEmpty()
                || !request.steering().rollbackImage().isEmpty()) {
            throw new BadInput(
                    "IBM Cloud chooses its workers' image. Leave out --image and --to-image; with no --to, workers get the latest fix pack.");
        }
        if (request.pace().strategy() == Strategy.SURGE
                && !request.scope().poolLabel().isEmpty()) {
            throw new BadInput(
                    "IBM Cloud adds workers by its own pools. Leave out --pool-label, and choose nodes with -l.");
        }
        Version to = request.target().to();
        if (to != null && !to.suffix().isEmpty() && !to.suffix().equals("+IKS")) {
            throw new BadInput("no kubelet of IBM Cloud reports " + to + ". Use --to " + to.majorMinor() + ".");
        }
    }

    @Override
    public Set<Verb> verbs(Strategy strategy) {
        return strategy == Strategy.IN_PLACE
                ? Set.of(Verb.UPGRADE_CONTROL_PLANE, Verb.UPGRADE_NODE)
                : Set.of(Verb.UPGRADE_CONTROL_PLANE, Verb.ADD_NODE, Verb.REMOVE_NODE, Verb.RESTORE);
    }

    @Override
    public Cloud open(Site site) {
        return IksCluster.at(site);
    }
}
