package dev.replank.platform.eks;

import dev.replank.kube.Machine;
import dev.replank.model.BadInput;
import dev.replank.model.Request;
import dev.replank.model.Version;
import dev.replank.platform.cloud.Cloud;
import dev.replank.platform.cloud.PoolProvider;
import dev.replank.platform.cloud.Site;
import java.util.List;

/** Amazon EKS and its managed node groups. */
public final class Eks implements PoolProvider {
    static final String GROUP_LABEL = "eks.amazonaws.com/nodegroup";

    private static final List<String> RESERVED_LABELS = List.of("kubernetes.io/", "k8s.io/", "eks.amazonaws.com/");

    @Override
    public boolean recognises(Machine machine) {
        return !machine.label(GROUP_LABEL).isEmpty();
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
    public Cloud open(Site site) {
        return EksCloud.open(site);
    }
}
