package dev.replank.provider.karpenter;

import dev.replank.cluster.DriftStatus;
import dev.replank.cluster.Node;
import dev.replank.engine.Call;
import dev.replank.kube.Machine;
import dev.replank.provider.AvailableVersions;
import dev.replank.provider.CallDeadline;
import dev.replank.provider.HeldMachine;
import dev.replank.provider.Inventory;
import dev.replank.provider.ProviderContext;
import dev.replank.provider.ProviderSession;
import dev.replank.rules.Pools;
import dev.replank.text.Words;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.stream.Collectors;

/** A cluster whose machines are Karpenter's NodeClaims. It talks to the cluster alone, and to no cloud. */
final class KarpenterSession implements ProviderSession.NodeProvisioner, ProviderSession.SettingsRestorer {
    private final KarpenterApi api;
    private final ProviderContext context;
    private final NodeClaims nodeClaims;

    KarpenterSession(ProviderContext context) {
        this.api = new KarpenterApi(context.connection());
        this.context = context;
        this.nodeClaims = new NodeClaims(api, context);
    }

    @Override
    public Inventory inventory() {
        Pools pools = new Pools(context.spec().scope().poolLabel());
        List<NodeClaim> claims = api.claims();
        Set<String> drifted = claims.stream()
                .filter(claim -> context.spec().target().drifted() && claim.isDrifted())
                .map(NodeClaim::node)
                .collect(Collectors.toSet());
        List<Node> nodes = context.cluster().listMachines().stream()
                .map(Machine::node)
                .filter(node ->
                        KarpenterProvider.owns(node) && context.drivesPool().test(pools.groupOf(node)))
                .map(node -> node.withDrift(drifted.contains(node.name()) ? DriftStatus.DRIFTED : DriftStatus.CURRENT))
                .toList();

        return new Inventory(
                Words.count(claims.stream().map(NodeClaim::pool).distinct().count(), "NodePool"),
                nodes.stream().collect(Collectors.toMap(Node::uid, Node::drift)),
                List.of(),
                new KarpenterPreflight(api, context, claims, nodes).findings());
    }

    @Override
    public AvailableVersions available() {
        return new AvailableVersions(
                List.of(),
                List.of(),
                Map.of(),
                "Karpenter launches whatever a node class gives, so there is no list of versions. --drifted takes the nodes that differ.");
    }

    @Override
    public String addNode(Call.AddNode call, CallDeadline deadline) throws InterruptedException {
        return nodeClaims.add(call, deadline);
    }

    @Override
    public void removeNode(Call.RemoveNode call, CallDeadline deadline) throws InterruptedException {
        nodeClaims.remove(call, deadline);
    }

    /** No call is under way by now, so a NodeClaim that is still held is that of a call that was given up. */
    @Override
    public void restore(Call.Restore call, CallDeadline deadline) throws InterruptedException {
        for (HeldMachine held : HeldClaim.among(api, api.claims())) {
            held.settle();
        }
    }
}
