package dev.replank.platform.eks;

import dev.replank.model.Action;
import dev.replank.model.Outcome;
import dev.replank.model.Request;
import dev.replank.model.Version;
import dev.replank.platform.aws.Aws;
import dev.replank.platform.cloud.Cloud;
import dev.replank.platform.cloud.CloudError;
import dev.replank.platform.cloud.Inventory;
import dev.replank.platform.cloud.Offer;
import dev.replank.platform.cloud.Site;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.TreeMap;
import org.jspecify.annotations.Nullable;
import software.amazon.awssdk.services.eks.model.Cluster;
import software.amazon.awssdk.services.eks.model.ClusterStatus;
import software.amazon.awssdk.services.eks.model.Nodegroup;

/** One cluster on EKS. Nothing here ever sets {@code force}. */
final class EksCloud implements Cloud {
    private final Site site;
    private final Kubernetes kubernetes;
    private final Locator locator;
    private final Goals goals;
    private final Runnable closer;
    private @Nullable EksCluster located;

    EksCloud(Site site, Kubernetes kubernetes, Locator locator, Runnable closer) {
        this.site = site;
        this.kubernetes = kubernetes;
        this.locator = locator;
        this.closer = closer;
        Request.Target target = site.request().target();
        this.goals = new Goals(
                target.to(),
                Image.parse(target.image()),
                new Releases(locator.clients(), kubernetes),
                new Templates(locator.clients()));
    }

    static Cloud open(Site site) {
        Aws aws = new Aws(site);
        return new EksCloud(
                site,
                new Kubernetes.Live(site),
                new Locator(Clients.of(aws), site.connection().whereabouts(), site.machines()),
                aws::close);
    }

    @Override
    public Inventory inventory() throws InterruptedException {
        return new Survey(site, kubernetes, cluster(), goals).take();
    }

    @Override
    public Offer offer() throws InterruptedException {
        String running = cluster().describe().version();
        Map<String, String> images = new TreeMap<>();
        for (Nodegroup group : cluster().groups()) {
            goals.releases()
                    .recommended(group.amiTypeAsString(), goals.minorOf(group))
                    .ifPresent(release -> images.put(group.nodegroupName(), release));
        }
        return new Offer(
                new ControlPlaneFit(cluster()).versionsAfter(running),
                List.of(running),
                images,
                "EKS chooses the patch, and moves by one minor version a run. It names no latest image for Windows or a custom AMI.");
    }

    @Override
    public Outcome call(Action.Call call) throws InterruptedException {
        TimeLimit limit = TimeLimit.of(call);
        Siblings siblings = new Siblings(site, kubernetes, cluster(), goals);
        goals.releases().pin();
        return switch (call.verb()) {
            case UPGRADE_CONTROL_PLANE -> upgradeControlPlane(call, limit);
            case ADD_POOL -> {
                awaitControlPlane(limit);
                yield siblings.add(call, limit);
            }
            case ROLL_POOL -> {
                awaitControlPlane(limit);
                yield roll(call, limit);
            }
            case REMOVE_POOL -> siblings.remove(call, limit);
            case RESTORE -> {
                siblings.restore(call, limit);
                yield Outcome.DONE;
            }
            default -> throw CloudError.lasting("EKS cannot " + call.describe());
        };
    }

    @Override
    public void close() {
        closer.run();
    }

    private Outcome upgradeControlPlane(Action.Call call, TimeLimit limit) throws InterruptedException {
        EksCluster cluster = cluster();
        String minor = call.version().majorMinor();
        new Updates(cluster, kubernetes, null, call.id(), limit)
                .run(token -> !Version.parse(minor)
                                .isNewerThan(Version.parse(cluster.describe().version()))
                        ? Optional.empty()
                        : Optional.of(EksCluster.change(
                                "eks:UpdateClusterVersion",
                                () -> cluster.eks()
                                        .updateClusterVersion(ask -> ask.name(cluster.name())
                                                .version(minor)
                                                .clientRequestToken(token))
                                        .update())));
        return Outcome.DONE;
    }

    private Outcome roll(Action.Call call, TimeLimit limit) throws InterruptedException {
        EksCluster cluster = cluster();
        Updates updates = new Updates(cluster, kubernetes, call.pool(), call.id(), limit);
        updates.run(token -> {
            Nodegroup group = cluster.group(call.pool());
            // After a failure, what EKS says of the group need not hold for its nodes.
            if (!updates.hasFailedBefore() && goals.areMetBy(group, kubernetes.machinesOf(call.pool()))) {
                return Optional.empty();
            }
            Goals.Goal goal = goals.prepare(group, call.id());
            return Optional.of(EksCluster.change(
                    "eks:UpdateNodegroupVersion",
                    () -> cluster.eks()
                            .updateNodegroupVersion(ask -> ask.clusterName(cluster.name())
                                    .nodegroupName(call.pool())
                                    .version(goal.version())
                                    .releaseVersion(goal.release())
                                    .launchTemplate(goal.template())
                                    .clientRequestToken(token))
                            .update()));
        });
        return Outcome.DONE;
    }

    /** The API server shows its new version before EKS's update has ended, so a resumed run may get here early. */
    private void awaitControlPlane(TimeLimit limit) throws InterruptedException {
        Cluster settled = limit.await(
                "EKS to end its update of " + cluster().title(),
                () -> Optional.of(cluster().describe()).filter(cluster -> cluster.status() != ClusterStatus.UPDATING));
        Version to = goals.to();
        if (to != null && to.isNewerThan(Version.parse(settled.version()))) {
            throw CloudError.lasting("EKS says that the control plane runs " + settled.version()
                    + ", so no node may run " + to.majorMinor() + ". See "
                    + cluster().awsCommand("list-updates", "--name", settled.name()));
        }
    }

    private synchronized EksCluster cluster() throws InterruptedException {
        if (located == null) {
            located = locator.find(site.overrides().cluster());
        }
        return located;
    }
}
