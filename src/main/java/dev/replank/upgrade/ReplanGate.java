package dev.replank.upgrade;

import dev.replank.api.Capability;
import dev.replank.api.UpgradeSpec;
import dev.replank.engine.Call;
import dev.replank.kube.client.Connection;
import dev.replank.plan.SimulationListener;
import dev.replank.provider.Gate;
import dev.replank.provider.ProviderError;
import dev.replank.rules.Finding;
import dev.replank.upgrade.providers.ProviderReport;
import java.util.List;
import java.util.Set;
import java.util.stream.Collectors;

/** Plans a blue-green upgrade again once the green pool exists, since its real machines may differ from the model's. */
record ReplanGate(Connection connection, UpgradeSpec spec, ProviderReport providerReport) implements Gate {
    @Override
    public Set<Capability> gates() {
        return Set.of(Capability.REPLAN);
    }

    @Override
    public void pass(Call.Gate call) {
        // The providers' own findings were about the start.
        ProviderReport now = new ProviderReport(
                "", providerReport.capabilities(), List.of(), List.of(), providerReport.drift(), providerReport.due());
        Preflight preflight = Preflight.of(connection);
        providerReport.applyTo(preflight.view(), preflight.now());
        List<Finding> blockers =
                preflight.plan(spec, now, List.of(), SimulationListener.NOBODY).blockers();
        if (!blockers.isEmpty()) {
            throw ProviderError.terminal(blockers.stream()
                    .map(blocker -> "Blocked: %s (%s).\n  %s\n  %s"
                            .formatted(blocker.object(), blocker.code(), blocker.message(), blocker.fix()))
                    .collect(Collectors.joining("\n", "not everything fits on it as it is.\n", "")));
        }
    }
}
