package dev.replank.provider.eks;

import dev.replank.api.UpgradeSpec;
import dev.replank.cluster.Version;
import dev.replank.engine.Call;
import dev.replank.kube.client.KubeconfigContext;
import dev.replank.provider.AvailableVersions;
import dev.replank.provider.CallDeadline;
import dev.replank.provider.Inventory;
import dev.replank.provider.ProviderContext;
import dev.replank.provider.ProviderError;
import dev.replank.provider.ProviderSession;
import dev.replank.provider.ProviderSession.ControlPlaneUpgrader;
import dev.replank.provider.ProviderSession.ManagedUpdater;
import dev.replank.provider.ProviderSession.PoolProvisioner;
import dev.replank.provider.ProviderSession.SettingsRestorer;
import dev.replank.provider.support.AwsSession;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.TreeMap;
import org.jspecify.annotations.Nullable;
import software.amazon.awssdk.services.eks.model.Cluster;
import software.amazon.awssdk.services.eks.model.ClusterStatus;
import software.amazon.awssdk.services.eks.model.Nodegroup;

/** One cluster on EKS. Nothing here ever sets {@code force}. */
final class EksSession implements ControlPlaneUpgrader, PoolProvisioner, ManagedUpdater, SettingsRestorer {
    private final ProviderContext context;
    private final EksDiscovery discovery;
    private final NodeGroupTargets targets;
    private final Runnable closer;
    private @Nullable EksApi located;

    EksSession(ProviderContext context, EksDiscovery discovery, Runnable closer) {
        this.context = context;
        this.discovery = discovery;
        this.closer = closer;
        UpgradeSpec.Target target = context.spec().target();
        var releases = new AmiReleases(discovery.clients(), context);
        var templates = new LaunchTemplates(discovery.clients());
        this.targets = new NodeGroupTargets(target.to(), EksImage.parse(target.image()), releases, templates);
    }

    static ProviderSession open(ProviderContext context) {
        AwsSession aws = new AwsSession(context);
        KubeconfigContext kubeconfig = context.connection().kubeconfigContext();
        return new EksSession(
                context, new EksDiscovery(AwsClients.of(aws), kubeconfig, context.machines()), aws::close);
    }

    @Override
    public Inventory inventory() throws InterruptedException {
        return new EksPreflight(context, cluster(), targets).take();
    }

    @Override
    public AvailableVersions available() throws InterruptedException {
        String running = cluster().describe().version();
        Map<String, String> images = new TreeMap<>();
        for (Nodegroup group : cluster().groups()) {
            targets.releases()
                    .recommended(group.amiTypeAsString(), targets.minorOf(group))
                    .ifPresent(release -> images.put(group.nodegroupName(), release));
        }
        return new AvailableVersions(
                new ControlPlaneChecks(cluster()).versionsAfter(running),
                List.of(running),
                images,
                "EKS chooses the patch, and moves by one minor version a run. It names no latest image for a custom AMI.");
    }

    @Override
    public int addPool(Call.AddPool call, CallDeadline deadline) throws InterruptedException {
        EksNodePools pools = nodePools();
        awaitControlPlane(deadline);
        return pools.add(call, deadline);
    }

    @Override
    public void removePool(Call.RemovePool call, CallDeadline deadline) throws InterruptedException {
        nodePools().remove(call, deadline);
    }

    @Override
    public void restore(Call.Restore call, CallDeadline deadline) throws InterruptedException {
        nodePools().restore(call, deadline);
    }

    @Override
    public void close() {
        closer.run();
    }

    @Override
    public void upgradeControlPlane(Call.UpgradeControlPlane call, CallDeadline deadline) throws InterruptedException {
        EksApi cluster = pinned();
        String minor = call.version().majorMinor();
        AddOnUpdates addOns = new AddOnUpdates(cluster, context, call.id(), deadline);
        if (context.spec().target().addons()) {
            addOns.beforeControlPlane(minor);
        }
        new EksUpdates(cluster, context, null, null, call.id(), deadline).upgradeControlPlane(Version.parse(minor));
        if (context.spec().target().addons()) {
            awaitControlPlane(deadline);
            addOns.afterControlPlane(minor);
        }
    }

    @Override
    public void rollPool(Call.RollPool call, CallDeadline deadline) throws InterruptedException {
        EksApi cluster = pinned();
        awaitControlPlane(deadline);
        new EksUpdates(cluster, context, call.pool(), null, call.id(), deadline).rollGroup(call.pool(), targets);
    }

    /** The API server shows its new version before EKS's update has ended, so a resumed run may get here early. */
    private void awaitControlPlane(CallDeadline deadline) throws InterruptedException {
        Cluster settled = deadline.await(
                "EKS to end its update of " + cluster().title(),
                () -> Optional.of(cluster().describe()).filter(cluster -> cluster.status() != ClusterStatus.UPDATING));
        Version to = targets.to();
        if (to != null && to.isNewerThan(Version.parse(settled.version()))) {
            throw ProviderError.terminal("EKS says that the control plane runs " + settled.version()
                    + ", so no node may run " + to.majorMinor() + ". See "
                    + cluster().awsCommand("list-updates", "--name", settled.name()));
        }
    }

    private EksNodePools nodePools() throws InterruptedException {
        return new EksNodePools(context, pinned(), targets);
    }

    /** Each operation first stores the AMI releases that the inventory saw, so that a resumed run uses the same. */
    private EksApi pinned() throws InterruptedException {
        EksApi cluster = cluster();
        targets.releases().pin();
        return cluster;
    }

    private synchronized EksApi cluster() throws InterruptedException {
        if (located == null) {
            located = discovery.find(context.config().cloud().cluster());
        }
        return located;
    }
}
