package dev.replank.platform.asg;

import dev.replank.kube.Machine;
import dev.replank.model.Action.Call.Verb;
import dev.replank.model.BadInput;
import dev.replank.model.Node;
import dev.replank.model.Request;
import dev.replank.model.Ruling;
import dev.replank.model.Strategy;
import dev.replank.platform.cloud.Cloud;
import dev.replank.platform.cloud.Provider;
import dev.replank.platform.cloud.Site;
import java.util.List;
import java.util.Set;

/** Plain Auto Scaling groups, such as the self-managed nodes of EKS. */
public final class Asg implements Provider {
    private static final List<String> MANAGED = List.of("eks.amazonaws.com/nodegroup", "karpenter.sh/nodepool");

    @Override
    public boolean recognises(Machine machine) {
        return machine.providerId().startsWith("aws://") && rulingOf(machine.node()) == Ruling.NONE;
    }

    /** No label shows that a node is in a group, so the inventory rules out those that are not. kops' control plane must not be surged. */
    @Override
    public Ruling rulingOf(Node node) {
        return isManaged(node) || node.labels().containsKey(Kops.INSTANCE_GROUP) ? Ruling.FOREIGN : Ruling.NONE;
    }

    @Override
    public List<Strategy> strategies(List<Machine> machines) {
        return List.of(Strategy.SURGE);
    }

    @Override
    public boolean knowsWhatIsOutdated() {
        return true;
    }

    @Override
    public void check(Request request) {
        if (namesImage(request)) {
            throw new BadInput(
                    "an Auto Scaling group takes the image from its launch template. Give the group a version of it with that image, and leave out --image.");
        }
    }

    @Override
    public Set<Verb> verbs(Strategy strategy) {
        return Set.of(Verb.ADD_NODE, Verb.REMOVE_NODE, Verb.RESTORE);
    }

    @Override
    public Cloud open(Site site) {
        return GroupCloud.open(site, Keeper.USER);
    }

    /** Whether EKS, Karpenter or Fargate makes and removes the node. */
    static boolean isManaged(Node node) {
        return MANAGED.stream().anyMatch(node.labels()::containsKey)
                || "fargate".equals(node.labels().get("eks.amazonaws.com/compute-type"));
    }

    static boolean namesImage(Request request) {
        return !request.target().image().isEmpty()
                || !request.steering().rollbackImage().isEmpty();
    }
}
