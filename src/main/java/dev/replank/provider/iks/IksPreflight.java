package dev.replank.provider.iks;

import dev.replank.api.Strategy;
import dev.replank.api.UpgradeSpec;
import dev.replank.api.UpgradeStatus;
import dev.replank.cluster.Node;
import dev.replank.cluster.NodeMark;
import dev.replank.cluster.Ref;
import dev.replank.cluster.Version;
import dev.replank.provider.UpgradeProgress;
import dev.replank.provider.UpgradeProgress.OpenNode;
import dev.replank.provider.support.PlatformFindings;
import dev.replank.rules.Finding;
import dev.replank.rules.Pools;
import dev.replank.rules.VersionSkew;
import dev.replank.text.BadInput;
import java.util.Collections;
import java.util.HashSet;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import java.util.TreeSet;
import java.util.stream.Collectors;

/** What IBM Cloud would refuse, or do unexpectedly, later in an upgrade. */
record IksPreflight(IksState state, UpgradeSpec spec, PlatformFindings findings) {
    private static final Ref VERSION = new Ref("Platform", "", "versions");

    /** How many minor versions IBM lets workers be behind, which is one fewer than Kubernetes does. */
    static final int MAX_SKEW = 2;

    List<Finding> run(IksApi api) throws InterruptedException {
        checkRollback();
        List<Worker> outdated = state.outdated(spec);
        for (WorkerPool pool : state.pools()) {
            if (spec.rollingUpdate().strategy() == Strategy.SURGE
                    && !pool.among(outdated).isEmpty()) {
                checkPool(pool);
            }
        }
        if (state.upgrade() == null) {
            state.nodes().forEach(this::checkNode);
        }
        Version to = spec.target().to();
        if (to != null && VersionSkew.upgradesControlPlane(spec, state.master().version())) {
            checkMasterUpdate(to, api.versions(), api.addons());
        } else if (to != null && !outdated.isEmpty()) {
            checkWorkerVersion(to);
        }
        return findings.list();
    }

    private void checkMasterUpdate(Version to, List<Version> offered, List<Addon> addons) {
        Optional<Version> next =
                offered.stream().filter(to.withoutSuffix()::isSatisfiedBy).findFirst();
        if (next.isEmpty()) {
            String versions = offered.stream().map(Version::toString).collect(Collectors.joining(", "));
            String message = "IBM Cloud does not offer " + to + ". It has " + versions + ".";
            findings.block(VERSION, message, "Give one of those, without its patch.");
            return;
        }
        if (to.hasPatch() && !state.outdated(spec).isEmpty()) {
            findings.warn(
                    VERSION,
                    "Workers get IBM's latest patch, which may be ahead of the master's. The run would then halt after the master.",
                    "Use --to " + to.majorMinor() + ".");
        }
        // For a longer jump the plan gives the steps, and each is checked in its turn.
        if (VersionSkew.skipsMinor(to, state.master().version())) {
            return;
        }
        checkSkew(to);
        for (Addon addon : addons) {
            if (addon.endsBefore(next.get())) {
                findings.blockAsRisk(
                        new Ref("Addon", "", addon.name()),
                        "Its version " + addon.version() + " supports Kubernetes " + addon.range() + ", not "
                                + next.get() + ".",
                        "Update it first, with ibmcloud ks cluster addon update.");
            }
        }
    }

    private void checkSkew(Version to) {
        String behind = state.workers().stream()
                .filter(worker -> {
                    Version running = Master.versionIn(worker.actual());
                    return !worker.leaving()
                            && running.major() == to.major()
                            && to.minor() - running.minor() > MAX_SKEW;
                })
                .map(Worker::pool)
                .distinct()
                .sorted()
                .collect(Collectors.joining(", "));
        if (!behind.isEmpty()) {
            findings.blockAsRisk(
                    new Ref("Version", "", to.toString()),
                    "IBM Cloud keeps workers within two minor versions of the master, and these pools would be further behind: "
                            + behind + ".",
                    "Upgrade them first, with --to " + state.master().version().majorMinor() + ".");
        }
    }

    private void checkWorkerVersion(Version to) {
        Version master = state.master().version();
        Version given = state.versionForWorkers();
        if (!to.withoutSuffix().isSatisfiedBy(master) || !to.withoutSuffix().isSatisfiedBy(given)) {
            String message = "The master runs " + master + ", so IBM Cloud gives workers " + given
                    + ". It takes no other version, such as " + to + ".";
            findings.block(VERSION, message, "Use --to " + master.majorMinor() + ".");
        }
    }

    private void checkNode(String workerId, Node node) {
        boolean gone = state.worker(workerId).map(Worker::leaving).orElse(true);
        if (gone && Pools.inScope(node, spec.scope()) && spec.scope().only().covers(node)) {
            String message = "Its worker, " + workerId + ", is gone or being deleted.";
            findings.block(node.ref(), message, "Wait for the Node to go, or delete it.");
        }
    }

    private void checkPool(WorkerPool pool) {
        Ref ref = Ref.pool(pool.name());
        List<Worker> workers = pool.among(state.workers());
        Worker stuck = workers.stream().filter(Worker::isStuck).findFirst().orElse(null);
        List<String> staying = workers.stream()
                .filter(worker -> !worker.leaving())
                .map(Worker::zone)
                .toList();
        boolean uneven = pool.zones().stream().anyMatch(zone -> Collections.frequency(staying, zone) != pool.size());
        int surge = spec.rollingUpdate().maxSurge().roundedUp(staying.size());
        int zones = pool.zones().size();
        // The nodes that are upgraded at once may all be in one zone.
        long most = (long) zones * Math.min(surge, pool.size());
        if (pool.autoscaled()) {
            findings.block(
                    ref,
                    "The cluster autoscaler manages it, and IBM Cloud lets nobody else resize or rebalance such a pool.",
                    WorkerPool.howToStopAutoscaling(state.context().invocation()));
        } else if (stuck != null && state.upgrade() == null) {
            String message = "IBM Cloud could not delete its worker " + stuck.id() + " (" + stuck.message() + ").";
            findings.block(ref, message, "Put that right, and remove it with ibmcloud ks worker rm.");
        } else if (uneven && state.upgrade() == null) {
            String message = "Not every zone has the " + pool.size()
                    + " workers that its size says, so a resize would add or delete others than replank means to.";
            findings.block(ref, message, "Even it out first, with ibmcloud ks worker-pool rebalance or resize.");
        } else if (most > surge) {
            findings.warn(
                    ref,
                    "It spans " + zones + " zones, and IBM Cloud adds a worker to each at once: up to " + most
                            + " extra machines, where --max-surge allows " + surge + ".",
                    "See that your quota and subnets have room for them. --max-surge 0 adds none, but drains each node before its replacement exists.");
        }
    }

    /** Throws before the rollback is recorded, since an upgrade that is rolling back cannot go forward again. */
    private void checkRollback() {
        UpgradeProgress upgrade = state.upgrade();
        if (upgrade == null || !upgrade.hasBegun() || !spec.controls().rollback() || upgrade.rollingBack()) {
            return;
        }
        Set<String> pools = new TreeSet<>();
        Set<String> withdrawn = new HashSet<>();
        for (OpenNode open : upgrade.nodes()) {
            if (open.withdraws()) {
                withdrawn.add(open.node());
            } else if (!open.takenDown()) {
                withdrawn.add(open.replacement());
            } else if (spec.target().to() != null || !open.addsFirst()) {
                pools.add(open.pool());
            }
        }
        for (Node node : state.nodes().values()) {
            if (spec.target().to() != null && NodeMark.DONE.holdsFor(node) && !withdrawn.contains(node.name())) {
                pools.add(new Pools(spec.scope().poolLabel()).groupOf(node));
            }
        }
        Version given = state.versionForWorkers();
        for (UpgradeStatus.Pool pool : upgrade.pools()) {
            Version former = pool.version().withoutSuffix();
            if (pools.contains(pool.name()) && !former.isSatisfiedBy(given)) {
                throw new BadInput("pool " + pool.name() + " would need a worker at " + former
                        + " again, and IBM Cloud now gives workers only " + given
                        + ". Nothing was changed. Finish the upgrade with "
                        + state.context().invocation().steer("resume") + ".");
            }
        }
    }
}
