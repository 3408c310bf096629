package dev.replank.platform.iks;

import dev.replank.model.BadInput;
import dev.replank.model.Code;
import dev.replank.model.Finding;
import dev.replank.model.Mark;
import dev.replank.model.Node;
import dev.replank.model.Progress;
import dev.replank.model.Ref;
import dev.replank.model.Request;
import dev.replank.model.Strategy;
import dev.replank.model.Turn;
import dev.replank.model.Upgrade;
import dev.replank.model.Version;
import dev.replank.rules.Pools;
import java.util.ArrayList;
import java.util.HashSet;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import java.util.TreeSet;
import java.util.stream.Collectors;

/** What IBM Cloud would refuse, or do unexpectedly, later in a request. */
record Foresight(Scene scene, Request request) {
    private static final Ref VERSION = new Ref("Platform", "", "versions");

    /** For a request that lifts the master. */
    List<Finding> ofLift(Version to, List<Version> offered, List<Addon> addons) {
        Version next = offered.stream()
                .filter(to.withoutSuffix()::isSatisfiedBy)
                .findFirst()
                .orElse(null);
        if (next == null) {
            return List.of(Finding.blocker(
                    Code.PLATFORM,
                    VERSION,
                    "IBM Cloud does not offer " + to + ". It has "
                            + offered.stream().map(Version::toString).collect(Collectors.joining(", ")) + ".",
                    "Give one of those, without its patch."));
        }
        List<Finding> findings = new ArrayList<>();
        if (to.hasPatch() && !scene.outdated(request).isEmpty()) {
            findings.add(Finding.warning(
                    Code.PLATFORM,
                    VERSION,
                    "Workers get IBM's latest patch, which may be ahead of the master's. The run would then halt after the master.",
                    leaveOutThePatch(to)));
        }
        addons.stream()
                .filter(addon -> addon.endsBefore(next))
                .forEach(addon -> findings.add(Finding.blocker(
                        Code.PLATFORM_RISK,
                        new Ref("Addon", "", addon.name()),
                        "Its version " + addon.version() + " supports Kubernetes " + addon.range() + ", not " + next
                                + ".",
                        "Update it first, with ibmcloud ks cluster addon update.")));
        return findings;
    }

    /** For one that does not. */
    List<Finding> ofWorkersAlone(Version to) {
        Version master = scene.master().version();
        Version given = scene.versionForWorkers();
        if (scene.outdated(request).isEmpty()
                || (to.withoutSuffix().isSatisfiedBy(master)
                        && to.withoutSuffix().isSatisfiedBy(given))) {
            return List.of();
        }
        return List.of(Finding.blocker(
                Code.PLATFORM,
                VERSION,
                "The master runs " + master + ", so IBM Cloud gives workers " + given
                        + ". It takes no other version, such as " + to + ".",
                leaveOutThePatch(master)));
    }

    List<Finding> ofPools() {
        List<Worker> outdated = scene.outdated(request);
        List<Finding> findings = new ArrayList<>();
        for (WorkerPool pool : scene.pools()) {
            if (request.pace().strategy() == Strategy.SURGE
                    && outdated.stream().anyMatch(worker -> worker.poolId().equals(pool.id()))) {
                of(pool).ifPresent(findings::add);
            }
        }
        if (scene.upgrade() == null) {
            scene.nodes().forEach((id, node) -> {
                if (scene.worker(id).filter(worker -> !worker.leaving()).isEmpty()
                        && Pools.inScope(node, request.scope())
                        && request.scope().only().covers(node)) {
                    findings.add(Finding.blocker(
                            Code.PLATFORM,
                            node.ref(),
                            "Its worker, " + id + ", is gone or being deleted.",
                            "Wait for the Node to go, or delete it."));
                }
            });
        }
        return findings;
    }

    /** Throws before the rollback is recorded, since an upgrade that has turned back cannot go forward again. */
    void checkRollback() {
        Upgrade upgrade = scene.upgrade();
        Progress.Start start = upgrade == null ? null : upgrade.progress().start();
        if (upgrade == null
                || start == null
                || !request.steering().rollback()
                || upgrade.progress().rollingBack()) {
            return;
        }
        Set<String> pools = new TreeSet<>();
        Set<String> withdrawn = new HashSet<>();
        for (Turn turn : scene.turns()) {
            boolean down = turn.reached(Turn.Step.REMOVING) || turn.reached(Turn.Step.UPGRADING);
            if (turn.route() == Turn.Route.WITHDRAW) {
                withdrawn.add(turn.node());
            } else if (!down) {
                withdrawn.add(turn.replacement());
            } else if (request.target().to() != null || turn.route() != Turn.Route.ADD_FIRST) {
                pools.add(turn.old().pool());
            }
        }
        for (Node node : scene.nodes().values()) {
            if (request.target().to() != null && Mark.DONE.holdsFor(node) && !withdrawn.contains(node.name())) {
                pools.add(new Pools(request.scope().poolLabel()).groupOf(node));
            }
        }
        for (Progress.Pool pool : start.pools()) {
            if (pools.contains(pool.name())
                    && !pool.version().withoutSuffix().isSatisfiedBy(scene.versionForWorkers())) {
                throw new BadInput("pool " + pool.name() + " would need a worker at "
                        + pool.version().withoutSuffix() + " again, and IBM Cloud now gives workers only "
                        + scene.versionForWorkers() + ". Nothing was changed. Finish the upgrade with "
                        + scene.invocation().steer("resume") + ".");
            }
        }
    }

    private Optional<Finding> of(WorkerPool pool) {
        Ref ref = Ref.pool(pool.name());
        if (pool.autoscaled()) {
            return Optional.of(Finding.blocker(
                    Code.PLATFORM,
                    ref,
                    "The cluster autoscaler manages it, and IBM Cloud lets nobody else resize or rebalance such a pool.",
                    WorkerPool.howToStopAutoscaling(scene.invocation())));
        }
        Optional<Worker> stuck = scene.workers().stream()
                .filter(worker -> worker.poolId().equals(pool.id()) && worker.isStuck())
                .findFirst();
        if (stuck.isPresent() && scene.upgrade() == null) {
            return stuck.map(worker -> Finding.blocker(
                    Code.PLATFORM,
                    ref,
                    "IBM Cloud could not delete its worker " + worker.id() + " (" + worker.message() + ").",
                    "Put that right, and remove it with ibmcloud ks worker rm."));
        }
        List<Worker> workers = scene.workers().stream()
                .filter(worker -> worker.poolId().equals(pool.id()) && !worker.leaving())
                .toList();
        boolean uneven = pool.zones().stream()
                .anyMatch(zone -> workers.stream()
                                .filter(worker -> worker.zone().equals(zone))
                                .count()
                        != pool.size());
        if (uneven && scene.upgrade() == null) {
            return Optional.of(Finding.blocker(
                    Code.PLATFORM,
                    ref,
                    "Not every zone has the " + pool.size()
                            + " workers that its size says, so a resize would add or delete others than replank means to.",
                    "Even it out first, with ibmcloud ks worker-pool rebalance or resize."));
        }
        int surge = request.pace().maxSurge().roundedUp(workers.size());
        int zones = pool.zones().size();
        if (surge == 0 || zones == 1) {
            return Optional.empty();
        }
        // Turns that run at once may all be in one zone.
        long most = (long) zones * Math.min(surge, pool.size());
        return most <= surge
                ? Optional.empty()
                : Optional.of(
                        Finding.warning(
                                Code.PLATFORM,
                                ref,
                                "It spans " + zones + " zones, and IBM Cloud adds a worker to each at once: up to "
                                        + most + " extra machines, where --max-surge allows " + surge + ".",
                                "See that your quota and subnets have room for them. --max-surge 0 adds none, but drains each node before its replacement exists."));
    }

    private static String leaveOutThePatch(Version version) {
        return "Use --to " + version.majorMinor() + ".";
    }
}
