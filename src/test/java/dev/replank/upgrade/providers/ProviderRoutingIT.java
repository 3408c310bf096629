package dev.replank.upgrade.providers;

import static dev.replank.sandbox.ClusterBuilder.cluster;
import static dev.replank.sandbox.MachineSpec.machine;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.replank.api.Capability;
import dev.replank.api.Strategy;
import dev.replank.api.Upgrade;
import dev.replank.api.UpgradeSpec;
import dev.replank.engine.Call;
import dev.replank.kube.Machine;
import dev.replank.kube.client.Connection;
import dev.replank.plan.Models;
import dev.replank.plan.Plan;
import dev.replank.provider.CallDeadline;
import dev.replank.provider.ClusterAccess;
import dev.replank.provider.Provider;
import dev.replank.provider.ProviderConfig;
import dev.replank.provider.ProviderContext;
import dev.replank.provider.ProviderSession;
import dev.replank.provider.hooks.Hooks;
import dev.replank.provider.hooks.HooksProvider;
import dev.replank.sandbox.TestSandbox;
import dev.replank.text.BadInput;
import dev.replank.upgrade.ActiveRun;
import dev.replank.upgrade.RunListener;
import dev.replank.upgrade.RunOutcome;
import dev.replank.upgrade.Transitions;
import dev.replank.upgrade.UpgradeRunner;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CopyOnWriteArrayList;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;

/** One run with hooks for the cluster, and for one pool a provider that only this file knows. */
class ProviderRoutingIT implements RunListener {
    @RegisterExtension
    final TestSandbox sandbox = new TestSandbox();

    private final List<String> batchCalls = new CopyOnWriteArrayList<>();

    /** It makes its machines through the sandbox's hooks, and so the sandbox sees both providers' calls. */
    private record BatchSession(Hooks hooks, ClusterAccess cluster, List<String> calls)
            implements ProviderSession.NodeProvisioner, ProviderSession.SettingsRestorer {
        @Override
        public String addNode(Call.AddNode call, CallDeadline deadline) throws InterruptedException {
            calls.add(
                    "add for " + cluster.progress().orElseThrow().nodes().get(0).node());
            String added = hooks.run(call);
            return deadline.await(
                    "the run's watch to show " + added,
                    () -> cluster.cachedMachines().stream()
                            .map(machine -> machine.node().name())
                            .filter(added::equals)
                            .findFirst());
        }

        @Override
        public void removeNode(Call.RemoveNode call, CallDeadline deadline) throws InterruptedException {
            calls.add("remove "
                    + cluster.machine(call.node()).orElseThrow().node().name());
            hooks.run(call);
        }

        @Override
        public void restore(Call.Restore call, CallDeadline deadline) {
            calls.add("restore");
        }
    }

    private final Provider batch = new Provider() {
        @Override
        public String name() {
            return "batch";
        }

        @Override
        public Strategy defaultStrategy(List<Machine> machines) {
            return Strategy.SURGE;
        }

        @Override
        public void validate(UpgradeSpec spec, ProviderConfig config, List<Machine> machines) {}

        @Override
        public Class<? extends ProviderSession> sessionType() {
            return BatchSession.class;
        }

        @Override
        public ProviderSession connect(ProviderContext context) {
            return new BatchSession(new Hooks(context.config().hooks()), context.cluster(), batchCalls);
        }
    };

    @Test
    void eachPoolIsUpgradedByItsOwnProvider() {
        sandbox.given(cluster()
                .node(machine("web-1").pool("web"))
                .node(machine("batch-1").pool("batch")));
        var registry = new ProviderRegistry(List.of(new HooksProvider(), batch));
        var config = new ProviderConfig(
                null,
                Map.of("batch", "batch"),
                sandbox.hooks().folder(),
                ProviderConfig.Cloud.NONE,
                ProviderConfig.Login.NONE,
                false,
                List.of());
        UpgradeSpec spec = Models.surge();

        try (var connection = Connection.open(sandbox.kubeconfig(), null);
                var providers = registry.resolve(config, connection)) {
            CallRouter calls = providers.open(spec);
            assertThat(calls.capabilities().has("web", Capability.UPGRADE_NODE)).isTrue();
            assertThat(calls.capabilities().has("batch", Capability.UPGRADE_NODE))
                    .isFalse();

            var ended = (RunOutcome.Ended)
                    new UpgradeRunner(connection, calls, null, this).run(Transitions.Request.START, spec, null);

            assertThat(ended.result().halt()).isNull();
            assertThat(ended.view().nodes())
                    .hasSize(2)
                    .allMatch(node -> node.kubelet().sameMinor(Models.CONTROL_PLANE));
        }
        assertThat(batchCalls).containsExactly("add for batch-1", "remove batch-1", "restore");
        assertThat(sandbox.hooks().calls("remove-node"))
                .extracting(call -> call.node())
                .containsExactlyInAnyOrder("web-1", "batch-1");
    }

    @Override
    public void notice(String line) {}

    @Override
    public void running(ActiveRun run, Upgrade upgrade, Plan plan) {}

    @Test
    void anUpgradeOfAksWithNoHooksIsRefusedWithTheCommandThatFollows() {
        sandbox.given(cluster().node(machine("aks-1").label("kubernetes.azure.com/agentpool", "apps")));

        try (var connection = Connection.open(sandbox.kubeconfig(), null);
                var providers = ProviderRegistry.BUILT_IN.resolve(
                        ProviderConfig.of(null, ProviderConfig.Cloud.NONE), connection)) {
            assertThatThrownBy(() -> providers.open(Models.surge()))
                    .isInstanceOf(BadInput.class)
                    .hasMessageContainingAll(
                            "AKS makes its machines",
                            "--to v1.34 --pool apps -- az aks nodepool upgrade --resource-group GROUP");
        }
    }
}
