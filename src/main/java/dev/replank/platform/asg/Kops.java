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
import java.util.regex.Pattern;

/** kops' instance groups on AWS. */
public final class Kops implements Provider {
    /** A label of nodes, and a tag of their groups. */
    static final String INSTANCE_GROUP = "kops.k8s.io/instancegroup";

    private static final Pattern AWS_REGION = Pattern.compile("[a-z]{2,4}(-[a-z]+){1,2}-\\d{1,2}");

    @Override
    public boolean recognises(Machine machine) {
        boolean onAws = machine.providerId().isEmpty()
                ? hasLabelsOfAws(machine)
                : machine.providerId().startsWith("aws://");
        return onAws && rulingOf(machine.node()) == Ruling.NONE;
    }

    /** A new node may have kops' label before the cloud's, so the inventory rules on the cloud. */
    @Override
    public Ruling rulingOf(Node node) {
        return node.labels().containsKey(INSTANCE_GROUP) && !Asg.isManaged(node) ? Ruling.NONE : Ruling.FOREIGN;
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
        if (Asg.namesImage(request)) {
            throw new BadInput(
                    "kops takes the image from the instance group. Set it with kops edit instancegroup, run kops update cluster --yes, and leave out --image.");
        }
    }

    @Override
    public Set<Verb> verbs(Strategy strategy) {
        return Set.of(Verb.ADD_NODE, Verb.REMOVE_NODE, Verb.REPLACE_CONTROL_PLANE_NODE, Verb.RESTORE);
    }

    @Override
    public Cloud open(Site site) {
        return GroupCloud.open(site, Keeper.KOPS);
    }

    private static boolean hasLabelsOfAws(Machine machine) {
        return AWS_REGION
                        .matcher(machine.label("topology.kubernetes.io/region"))
                        .matches()
                || !machine.label("topology.k8s.aws/zone-id").isEmpty()
                || !machine.label("topology.ebs.csi.aws.com/zone").isEmpty();
    }
}
