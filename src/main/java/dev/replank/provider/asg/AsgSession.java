package dev.replank.provider.asg;

import dev.replank.api.UpgradeSpec;
import dev.replank.cluster.DriftStatus;
import dev.replank.engine.Call;
import dev.replank.kube.Machine;
import dev.replank.provider.AvailableVersions;
import dev.replank.provider.CallDeadline;
import dev.replank.provider.Inventory;
import dev.replank.provider.ProviderContext;
import dev.replank.provider.ProviderSession.BastionReplacer;
import dev.replank.provider.ProviderSession.NodeDeregistrar;
import dev.replank.provider.ProviderSession.NodeProvisioner;
import dev.replank.provider.ProviderSession.SettingsRestorer;
import dev.replank.rules.Finding;
import dev.replank.rules.Pools;
import dev.replank.text.Words;
import java.util.List;
import java.util.Map;
import java.util.Set;

/** A cluster whose machines are in Auto Scaling groups. */
class AsgSession implements NodeProvisioner, NodeDeregistrar, BastionReplacer, SettingsRestorer {
    private final AsgApi api;
    private final ProviderContext context;
    private final TemplateOwner templateOwner;

    final AsgNodePools nodePools;

    AsgSession(AsgApi api, ProviderContext context, TemplateOwner templateOwner) {
        this.api = api;
        this.context = context;
        this.templateOwner = templateOwner;
        this.nodePools = new AsgNodePools(
                api, context, new GroupSizes(api, context), new TargetGroups(api, context), templateOwner);
    }

    @Override
    public Inventory inventory() throws InterruptedException {
        UpgradeSpec spec = context.spec();
        // Read before the groups, so that no node is newer than they are and seems to be in none.
        List<Machine> all = context.cluster().listMachines();
        AsgDiscovery discovery = AsgDiscovery.find(api, templateOwner, context);
        Map<String, DriftStatus> drift = discovery.drift(all, spec.target().to() == null);
        AsgPreflight preflight = new AsgPreflight(
                api, templateOwner, discovery, spec, drift, context.cluster().due());
        UpgradeState state = UpgradeState.of(context);
        // Once it has begun, nothing may bar the way to its end or back. The calls and the engine check again.
        List<Finding> findings = state.rollingBack() || spec.controls().rollback()
                ? List.of()
                : preflight.findings().stream()
                        .map(finding -> state.begun() ? finding.asWarning() : finding)
                        .toList();
        String where = templateOwner == TemplateOwner.KOPS
                ? "cluster " + discovery.cluster()
                : Words.count(discovery.groups().size(), "group");
        var bounds = discovery.bounds(new Pools(spec.scope().poolLabel()));
        return new Inventory(where + " in " + api.region(), drift, bounds, findings, preflight.replacesBastions());
    }

    @Override
    public AvailableVersions available() {
        return new AvailableVersions(
                List.of(),
                List.of(),
                Map.of(),
                templateOwner == TemplateOwner.KOPS
                        ? "The versions are those of kops' channel: kops upgrade cluster shows the next."
                        : "An Auto Scaling group launches whatever its template says, so there is no list of versions.");
    }

    @Override
    public String addNode(Call.AddNode call, CallDeadline deadline) throws InterruptedException {
        return nodePools.add(call, deadline);
    }

    @Override
    public void removeNode(Call.RemoveNode call, CallDeadline deadline) throws InterruptedException {
        nodePools.remove(call, deadline);
    }

    @Override
    public void deregisterNode(Call.DeregisterNode call, CallDeadline deadline) throws InterruptedException {
        nodePools.deregister(call, deadline);
    }

    @Override
    public void replaceBastions(Call.ReplaceBastions call, CallDeadline deadline) throws InterruptedException {
        new Bastions(api).replace(AsgDiscovery.find(api, templateOwner, context).groups(), deadline);
    }

    @Override
    public void restore(Call.Restore call, CallDeadline deadline) throws InterruptedException {
        nodePools.targetGroups().putBackAllBut(Set.of(), deadline);
        nodePools.sizes().restore();
    }

    @Override
    public void close() {
        api.close();
    }
}
