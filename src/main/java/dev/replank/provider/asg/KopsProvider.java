package dev.replank.provider.asg;

import dev.replank.api.Strategy;
import dev.replank.api.UpgradeSpec;
import dev.replank.cluster.DriftStatus;
import dev.replank.cluster.Node;
import dev.replank.cluster.UpgradePath;
import dev.replank.kube.Machine;
import dev.replank.provider.CloudProvider;
import dev.replank.provider.ProviderContext;
import dev.replank.provider.ProviderSession;
import dev.replank.provider.support.AwsSession;
import dev.replank.text.BadInput;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** kops' instance groups on AWS. */
public final class KopsProvider implements CloudProvider {
    /** A tag of every group, and a label of the nodes only if their instance group lists it. */
    static final String INSTANCE_GROUP = "kops.k8s.io/instancegroup";

    private static final String CONTROL_PLANE_LABEL = "kops.k8s.io/kops-controller-pki";

    @Override
    public String name() {
        return "kops";
    }

    @Override
    public boolean recognizes(Machine machine) {
        boolean onAws = machine.providerId().isEmpty()
                ? hasLabelsOfAws(machine)
                : machine.providerId().startsWith("aws://");
        return onAws && driftOf(machine.node()) == DriftStatus.NONE;
    }

    @Override
    public boolean isDetectedBy(Machine machine) {
        return recognizes(machine) && hasLabelOfKops(machine.node());
    }

    /** A worker need have no label of kops, so the inventory rules by the tags of its group. */
    @Override
    public DriftStatus driftOf(Node node) {
        return AsgProvider.isManaged(node) ? DriftStatus.UNMANAGED : DriftStatus.NONE;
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
    public void validate(UpgradeSpec spec) {
        if (AsgProvider.namesImage(spec)) {
            throw new BadInput(
                    "kops takes the image from the instance group. Set it with kops edit instancegroup, run kops update cluster --yes, and leave out --image.");
        }
    }

    @Override
    public List<String> poolLabels() {
        return List.of(INSTANCE_GROUP);
    }

    @Override
    public @Nullable UpgradePath upgradePathOf(Node node) {
        return hasLabelOfKops(node)
                ? new UpgradePath(
                        1,
                        "For each, first set kubernetesVersion and run kops update cluster, as for any new minor version.")
                : null;
    }

    @Override
    public Class<? extends ProviderSession> sessionType() {
        return KopsSession.class;
    }

    @Override
    public ProviderSession connect(ProviderContext context) {
        return new KopsSession(AwsAsgApi.of(new AwsSession(context)), context);
    }

    static boolean hasLabelOfKops(Node node) {
        return node.labels().containsKey(INSTANCE_GROUP) || node.labels().containsKey(CONTROL_PLANE_LABEL);
    }

    private static boolean hasLabelsOfAws(Machine machine) {
        return machine.label("topology.kubernetes.io/region").matches(AwsSession.REGION)
                || !machine.label("topology.k8s.aws/zone-id").isEmpty()
                || !machine.label("topology.ebs.csi.aws.com/zone").isEmpty();
    }
}
