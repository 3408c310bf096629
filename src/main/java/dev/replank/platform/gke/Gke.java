package dev.replank.platform.gke;

import dev.replank.kube.Machine;
import dev.replank.model.BadInput;
import dev.replank.model.Request;
import dev.replank.platform.cloud.Cloud;
import dev.replank.platform.cloud.PoolProvider;
import dev.replank.platform.cloud.Site;

/** Google Kubernetes Engine. */
public final class Gke implements PoolProvider {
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
    public Cloud open(Site site) {
        return GkeCloud.open(site);
    }
}
