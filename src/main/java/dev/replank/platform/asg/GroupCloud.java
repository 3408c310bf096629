package dev.replank.platform.asg;

import dev.replank.kube.Machine;
import dev.replank.model.Action;
import dev.replank.model.Finding;
import dev.replank.model.Outcome;
import dev.replank.model.Request;
import dev.replank.model.Ruling;
import dev.replank.model.Words;
import dev.replank.platform.aws.Aws;
import dev.replank.platform.cloud.Cloud;
import dev.replank.platform.cloud.CloudError;
import dev.replank.platform.cloud.Inventory;
import dev.replank.platform.cloud.Offer;
import dev.replank.platform.cloud.Site;
import dev.replank.rules.Pools;
import java.util.List;
import java.util.Map;
import java.util.Set;

/** A cluster whose machines are in Auto Scaling groups. */
final class GroupCloud implements Cloud {
    private final Scaling scaling;
    private final Cluster cluster;
    private final Keeper keeper;
    private final Request request;
    private final List<Machine> machines;
    private final String named;
    private final Pools pools;
    private final Sizes sizes;
    private final Replacements replacements;

    /** The machines are those that the platform recognised, and the name is that of --cluster-name or empty. */
    GroupCloud(Scaling scaling, Cluster cluster, Keeper keeper, Request request, List<Machine> machines, String named) {
        this.scaling = scaling;
        this.cluster = cluster;
        this.keeper = keeper;
        this.request = request;
        this.machines = machines;
        this.named = named;
        this.pools = new Pools(request.scope().poolLabel());
        this.sizes = new Sizes(scaling, cluster);
        this.replacements = new Replacements(scaling, cluster, sizes, keeper, pools, machines);
    }

    static Cloud open(Site site, Keeper keeper) {
        return new GroupCloud(
                AwsScaling.of(new Aws(site)),
                new LiveCluster(site),
                keeper,
                site.request(),
                site.machines(),
                site.overrides().cluster());
    }

    @Override
    public Inventory inventory() throws InterruptedException {
        // Read before the groups, so that no node is newer than they are and seems to be in none.
        List<Machine> all = cluster.machines();
        Fleet fleet = Fleet.find(scaling, keeper, machines, named);
        Map<String, Ruling> rulings = fleet.rulings(all, request.target().to() == null);
        Hazards hazards = new Hazards(scaling, keeper, fleet, request, rulings);
        Cluster.Standing standing = cluster.standing();
        // Once it has begun, nothing may bar the way to its end or back. The calls and the engine check again.
        List<Finding> findings = standing.rollingBack() || request.steering().rollback()
                ? List.of()
                : hazards.findings().stream()
                        .map(finding -> standing.begun() ? finding.asWarning() : finding)
                        .toList();
        String where = keeper == Keeper.KOPS
                ? "cluster " + fleet.cluster()
                : Words.count(fleet.groups().size(), "group");
        return new Inventory(
                where + " in " + scaling.region(),
                rulings,
                fleet.bounds(pools),
                findings,
                hazards.replacesBastions() ? Set.of(Action.Call.Verb.REPLACE_BASTIONS) : Set.of());
    }

    @Override
    public Offer offer() {
        return new Offer(
                List.of(),
                List.of(),
                Map.of(),
                keeper == Keeper.KOPS
                        ? "The versions are those of kops' channel: kops upgrade cluster shows the next."
                        : "An Auto Scaling group launches whatever its template says, so there is no list of versions.");
    }

    @Override
    public Outcome call(Action.Call call) throws InterruptedException {
        switch (call.verb()) {
            case ADD_NODE -> {
                return new Outcome(Outcome.Result.DONE, replacements.add(call));
            }
            case REMOVE_NODE, REPLACE_CONTROL_PLANE_NODE -> replacements.remove(call);
            case REPLACE_BASTIONS ->
                new Bastions(scaling)
                        .replace(Fleet.find(scaling, keeper, machines, named).groups(), call.limit());
            case RESTORE -> sizes.restore();
            default -> throw CloudError.lasting("an Auto Scaling group cannot " + call.describe() + ".");
        }
        return Outcome.DONE;
    }

    @Override
    public void close() {
        scaling.close();
    }
}
