package dev.replank.platform.anthos;

import dev.replank.kube.Machine;
import dev.replank.model.Action.Call.Verb;
import dev.replank.model.BadInput;
import dev.replank.model.Node;
import dev.replank.model.Request;
import dev.replank.model.Ruling;
import dev.replank.model.Strategy;
import dev.replank.platform.cloud.Cloud;
import dev.replank.platform.cloud.PoolProvider;
import dev.replank.platform.cloud.Site;
import java.util.Set;

/** Anthos, now Google Distributed Cloud, on bare metal. */
public final class Anthos implements PoolProvider {
    static final String POOL_LABEL = "baremetal.cluster.gke.io/node-pool";
    static final String NAMESPACE_LABEL = "baremetal.cluster.gke.io/namespace";
    static final String LOAD_BALANCER_LABEL = "baremetal.cluster.gke.io/lbnode";

    @Override
    public boolean recognises(Machine machine) {
        return !machine.label(POOL_LABEL).isEmpty()
                || !machine.label(NAMESPACE_LABEL).isEmpty();
    }

    @Override
    public Ruling rulingOf(Node node) {
        if (!recognises(Machine.of(node))) {
            return Ruling.FOREIGN;
        }
        return node.isControlPlane() ? Ruling.FOLLOWS : Ruling.NONE;
    }

    @Override
    public void check(Request request) {
        if (!request.target().image().isEmpty()) {
            throw new BadInput(
                    "Anthos bare metal installs no operating system, so it cannot honour --image. Leave it out.");
        }
        if (!request.scope().roles().isEmpty()) {
            throw new BadInput("--instance-group-roles is for kops. Use --only or --pool.");
        }
        Spares.check(request.green().addresses());
    }

    /** Unlike the others, it does not answer {@link Verb#RESTORE}. */
    @Override
    public Set<Verb> verbs(Strategy strategy) {
        return strategy == Strategy.PLATFORM
                ? Set.of(Verb.UPGRADE_CONTROL_PLANE, Verb.ROLL_POOL)
                : Set.of(Verb.UPGRADE_CONTROL_PLANE, Verb.ADD_POOL, Verb.REMOVE_POOL);
    }

    @Override
    public Cloud open(Site site) {
        return new AnthosCloud(site);
    }
}
