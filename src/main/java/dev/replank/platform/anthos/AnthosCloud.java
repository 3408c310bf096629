package dev.replank.platform.anthos;

import dev.replank.kube.Lister;
import dev.replank.model.Action;
import dev.replank.model.BadInput;
import dev.replank.model.Finding;
import dev.replank.model.Kind;
import dev.replank.model.Outcome;
import dev.replank.model.Progress;
import dev.replank.model.View;
import dev.replank.platform.cloud.Cloud;
import dev.replank.platform.cloud.CloudError;
import dev.replank.platform.cloud.Inventory;
import dev.replank.platform.cloud.Offer;
import dev.replank.platform.cloud.Site;
import dev.replank.rules.Acceptance;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** One bare metal cluster, reached through its admin cluster and the user's bmctl. */
final class AnthosCloud implements Cloud {
    private final Site site;
    private final Workspace workspace;
    private final Path adminKubeconfig;
    private final AdminCluster admin;
    private @Nullable Fleet known;

    AnthosCloud(Site site) {
        Site.Overrides flags = site.overrides();
        if (!flags.region().isEmpty() || !flags.project().isEmpty()) {
            throw new BadInput("Anthos bare metal takes neither --region nor --project. Leave them out.");
        }
        if (!flags.cluster().isEmpty() && !Names.isValid(flags.cluster())) {
            throw new BadInput("--cluster-name must be the name of a Cluster resource, such as user1.");
        }
        this.site = site;
        workspace = Workspace.at(flags.workspace());
        adminKubeconfig = flags.adminKubeconfig().isEmpty()
                ? workspace.adminKubeconfig(guesses(site))
                : Path.of(flags.adminKubeconfig()).toAbsolutePath().normalize();
        if (!Files.isRegularFile(adminKubeconfig)) {
            throw new BadInput("there is no file " + adminKubeconfig + ". Check --admin-kubeconfig.");
        }
        admin = new AdminCluster(adminKubeconfig);
    }

    @Override
    public Inventory inventory() throws InterruptedException {
        Fleet fleet = fleet();
        ClusterResource cluster = fleet.cluster();
        // Under way, what looks amiss is the upgrade's own doing, and each call checks what it needs.
        boolean underWay = start().isPresent();
        List<Finding> findings = underWay
                ? List.of()
                : new Foresight(
                                fleet,
                                bmctl(),
                                site.request(),
                                site.machines(),
                                site.connection().serverVersion(),
                                site.invocation())
                        .findings();
        List<Inventory.Group> groups = fleet.pools().stream()
                .filter(pool -> pool.belongsTo(cluster))
                .map(pool -> new Inventory.Group(
                        pool.name(), pool.addresses().size(), pool.addresses().size()))
                .toList();
        return new Inventory(
                cluster.type() + " cluster " + cluster.name() + " at " + cluster.running(),
                Map.of(),
                groups,
                findings,
                Set.of());
    }

    @Override
    public Offer offer() throws InterruptedException {
        AnthosRelease running = fleet().cluster().running();
        List<String> newer = List.of();
        String remark;
        try {
            AnthosRelease release = bmctl().release();
            newer = running.isOlderThan(release) ? List.of(describe(release)) : List.of();
            remark = "The bmctl on the PATH is " + release + ". Any other release needs its own bmctl.";
        } catch (CloudError error) {
            remark = "Only bmctl says which release is next, and " + error.reason();
        }
        return new Offer(newer, List.of(describe(running)), Map.of(), remark);
    }

    @Override
    public Outcome call(Action.Call call) throws InterruptedException {
        TimeLeft time = TimeLeft.of(call.limit());
        switch (call.verb()) {
            case UPGRADE_CONTROL_PLANE -> upgrades().upgradeControlPlane(call.version(), this::isAccepted, time);
            case ROLL_POOL -> upgrades().roll(call.pool(), time);
            case ADD_POOL -> {
                List<String> blues =
                        start().orElseThrow(() -> CloudError.lasting("the upgrade has been deleted.")).pools().stream()
                                .map(Progress.Pool::name)
                                .toList();
                return pools().add(call, blues, site.request().green());
            }
            case REMOVE_POOL -> {
                return pools().remove(call);
            }
            default -> throw CloudError.lasting("Anthos bare metal cannot " + call.describe() + ".");
        }
        return Outcome.DONE;
    }

    @Override
    public void close() {
        admin.close();
    }

    /** bmctl names a kubeconfig's entry after its cluster, and the namespace {@code cluster-NAME}. */
    private static List<String> guesses(Site site) {
        Stream<String> labelled = site.machines().stream()
                .map(machine -> machine.label(Anthos.NAMESPACE_LABEL).replaceFirst("^cluster-", ""));
        return Stream.concat(
                        Stream.of(
                                site.overrides().cluster(),
                                site.connection().whereabouts().cluster()),
                        labelled)
                .distinct()
                .toList();
    }

    private static String describe(AnthosRelease release) {
        return release.kubernetes()
                .map(version -> version + " (Anthos " + release + ")")
                .orElse("Anthos " + release);
    }

    private Optional<Progress.Start> start() {
        return view().unfinishedUpgrade().map(upgrade -> upgrade.progress().start());
    }

    private boolean isAccepted(Finding finding) {
        return !Acceptance.of(site.request()).apply(view(), finding, null).blocks();
    }

    private View view() {
        return new Lister(site.connection()).read(Set.of(), Set.of(Kind.UPGRADE));
    }

    private synchronized Fleet fleet() throws InterruptedException {
        if (known == null) {
            known = Fleet.find(admin, site.overrides().cluster(), site.machines());
        }
        return known;
    }

    private Bmctl bmctl() throws InterruptedException {
        return new Bmctl(site.environment(), workspace, fleet().cluster().name(), adminKubeconfig);
    }

    private BmctlSteps upgrades() throws InterruptedException {
        return new BmctlSteps(
                admin, fleet(), bmctl(), new BmctlSteps.Memory(site.notes()::get, site.notes()::put), site.tell());
    }

    private PoolSteps pools() throws InterruptedException {
        return new PoolSteps(admin, fleet(), bmctl(), site.tell());
    }
}
