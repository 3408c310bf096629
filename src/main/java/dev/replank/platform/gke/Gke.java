package dev.replank.platform.gke;

import dev.replank.kube.Machine;
import dev.replank.model.Action.Call.Verb;
import dev.replank.model.BadInput;
import dev.replank.model.Request;
import dev.replank.model.Strategy;
import dev.replank.platform.cloud.Cloud;
import dev.replank.platform.cloud.Provider;
import dev.replank.platform.cloud.Site;
import java.util.List;
import java.util.Set;

/** Google Kubernetes Engine. */
public final class Gke implements Provider {
    static final String POOL_LABEL = "cloud.google.com/gke-nodepool";

    /** Anthos' nodes carry the pool label too, on bare metal and elsewhere. */
    @Override
    public boolean recognises(Machine machine) {
        return !machine.label(POOL_LABEL).isEmpty()
                && machine.node().labels().keySet().stream()
                        .noneMatch(key -> key.startsWith("baremetal.cluster.gke.io/"))
                && (machine.providerId().isEmpty() || machine.providerId().startsWith("gce://"));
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
        if (!request.target().image().isEmpty()) {
            throw new BadInput(
                    "on GKE the version decides the image. Leave out --image, and give a version with --to.");
        }
        String green = request.green().pool();
        if (!green.isEmpty() && !Pool.isValidName(green)) {
            throw new BadInput("--green cannot be \"" + green + "\". " + Pool.NAME_RULE);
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
        return GkeCloud.open(site);
    }
}
