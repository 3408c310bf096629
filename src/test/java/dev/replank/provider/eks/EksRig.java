package dev.replank.provider.eks;

import static dev.replank.sandbox.ClusterBuilder.cluster;
import static org.assertj.core.api.Assertions.assertThat;

import dev.replank.api.Strategy;
import dev.replank.provider.contract.Fleet;
import dev.replank.provider.contract.Rig;
import dev.replank.provider.contract.SandboxFleet;
import dev.replank.provider.support.Moto;
import dev.replank.sandbox.ClusterBuilder;
import dev.replank.sandbox.TestSandbox;
import java.io.IOException;
import java.nio.file.Path;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import software.amazon.awssdk.services.eks.model.Nodegroup;

/** The groups {@code apps} and {@code system}, of one sandbox machine each. Only the first has a launch template. */
final class EksRig extends Rig implements FakeInstances {
    private static final String ARN = "arn:aws:eks:" + Moto.REGION + ":123456789012:cluster/prod";

    FakeEks eks;

    private final boolean blueGreen;

    private Path kubeconfig;

    EksRig(TestSandbox sandbox, Strategy strategy) {
        super(sandbox);
        blueGreen = strategy == Strategy.BLUE_GREEN;
    }

    @Override
    public ClusterBuilder start() throws Exception {
        startWithoutGroups();
        String template = eks.template("apps", null, "");
        ClusterBuilder cluster = cluster();
        eks.given(
                        "apps",
                        group -> group.launchTemplate(spec -> spec.id(template).version("1")))
                .forEach(cluster::node);
        eks.given("system", group -> group.diskSize(50)).forEach(cluster::node);
        return cluster;
    }

    /** EKS with no managed node group. */
    void startWithoutGroups() throws Exception {
        kubeconfig = kubeconfig(ARN, ARN);
        eks = new FakeEks(
                mishaps, this, "https://" + sandbox.client().getMasterUrl().getAuthority());
    }

    @Override
    public Map<String, String> environment() {
        var environment = new HashMap<>(Moto.environment(eks.url()));
        environment.put("KUBECONFIG", kubeconfig.toString());
        return environment;
    }

    @Override
    public List<String> requestFlags() {
        return blueGreen ? List.of() : List.of("--strategy", "platform");
    }

    @Override
    public String keyOperation() {
        return blueGreen ? "CreateNodegroup" : "UpdateNodegroupVersion";
    }

    @Override
    public String permission() {
        return "eks:" + keyOperation();
    }

    /** EKS's own update adds two to each group, and takes them away again. */
    @Override
    public int machinesBooted(int before) {
        return blueGreen ? before : before + 2 * eks.stored().size();
    }

    @Override
    public void assertRestored() {
        assertGroupsAre(blueGreen ? List.of("apps-green", "system-green") : List.of("apps", "system"));
        assertThat(eks.updates.of("")).hasSize(1);
        assertThat(eks.updates.of("apps")).hasSize(blueGreen ? 0 : 1);
    }

    void assertGroupsAre(List<String> names) {
        assertThat(eks.stored()).extracting(Nodegroup::nodegroupName).isEqualTo(names);
        assertThat(eks.stored())
                .extracting(Nodegroup::scalingConfig)
                .allMatch(sizes -> sizes.minSize() == 0 && sizes.desiredSize() == 1 && sizes.maxSize() == 3);
    }

    /** Slow enough for a killed replank to be started again within EKS's limit, on a busy machine. */
    @Override
    public Fleet fleet() {
        return new SandboxFleet(sandbox, 25);
    }

    @Override
    public void close() throws IOException {
        try {
            if (eks != null) {
                eks.close();
            }
        } finally {
            super.close();
        }
    }
}
