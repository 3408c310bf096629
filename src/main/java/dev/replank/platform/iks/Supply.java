package dev.replank.platform.iks;

import dev.replank.model.Node;
import dev.replank.model.Ruling;
import dev.replank.model.Turn;
import dev.replank.model.Upgrade;
import dev.replank.platform.iks.Ledger.Claim;
import dev.replank.platform.iks.Ledger.Origin;
import java.util.Comparator;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.stream.Stream;

/** One VPC pool's supply of new workers and its need of them, zone by zone. A spare is a worker that this upgrade added and no turn has. */
record Supply(Scene scene, WorkerPool pool, Origin origin, Map<String, Claim> claims) {
    /** The pools that the upgrade has touched. */
    static List<Supply> all(Scene scene, Ledger ledger) {
        Map<String, Origin> origins = ledger.origins();
        Map<String, Claim> claims = ledger.claims();
        return scene.pools().stream()
                .filter(pool -> origins.containsKey(pool.id()))
                .map(pool -> new Supply(scene, pool, Objects.requireNonNull(origins.get(pool.id())), claims))
                .toList();
    }

    /** Then its new workers may be someone else's. */
    boolean wasResizedByAnother() {
        return pool.size() < origin.size() || pool.size() > origin.raised();
    }

    List<Worker> staying(String zone) {
        return workers()
                .filter(worker -> worker.zone().equals(zone) && !worker.leaving())
                .toList();
    }

    List<Worker> leaving() {
        return workers().filter(Worker::leaving).toList();
    }

    /** The least size that deletes no worker. */
    int fullestZone() {
        return pool.zones().stream()
                .mapToInt(zone -> staying(zone).size())
                .max()
                .orElse(0);
    }

    Optional<Worker> claimedBy(Turn turn) {
        return workers()
                .filter(worker -> {
                    Claim claim = claims.get(worker.id());
                    return !worker.leaving() && claim != null && claim.isBy(turn);
                })
                .findFirst();
    }

    /** Those that have joined come first, and those that have failed last. */
    List<Worker> spares(String zone) {
        return staying(zone).stream()
                .filter(this::isSpare)
                .sorted(Comparator.comparing((Worker worker) -> !hasJoined(worker))
                        .thenComparing(Worker::hasFailed)
                        .thenComparing(Worker::id))
                .toList();
    }

    /** The spares that no node will need, and that their zone can lose. One within its size stands in for a worker that someone else replaced. */
    List<Worker> unneeded() {
        return pool.zones().stream()
                .flatMap(zone -> {
                    List<Worker> spares = spares(zone);
                    return spares.stream().skip(Math.max(need(zone), spares.size() - excess(zone)));
                })
                .toList();
    }

    /** How many new workers the zone has yet to hand out. A rollback makes them only as its turns ask. */
    long need(String zone) {
        long open = scene.turns().stream()
                .filter(turn -> zone.equals(turn.old().zone())
                        && wantsAWorker(turn)
                        && claimedBy(turn).isEmpty())
                .count();
        return waiting(zone).size() + (isTheTurnsPool() ? open : 0);
    }

    /** A rollback has no use for the successor of a node that is still there. */
    boolean wantsAWorker(Turn turn) {
        boolean undone = scene.rollingBack()
                && !turn.is(Turn.Flag.BACK)
                && turn.route() == Turn.Route.ADD_FIRST
                && scene.workerIdOf(turn.node()).isPresent();
        return turn.route().steps().contains(Turn.Step.ADDING) && !turn.is(Turn.Flag.SKIPPED) && !undone;
    }

    boolean hasJoined(Worker worker) {
        return scene.nodes().containsKey(worker.id());
    }

    /** The zone's outdated workers whose turns have yet to begin. */
    private List<Worker> waiting(String zone) {
        Upgrade upgrade = scene.upgrade();
        if (upgrade == null || scene.rollingBack()) {
            return List.of();
        }
        return scene.outdated(upgrade.request()).stream()
                .filter(worker -> worker.poolId().equals(pool.id())
                        && worker.zone().equals(zone)
                        && origin.workers().contains(worker.id())
                        && !isInATurn(worker))
                .toList();
    }

    /** How far the zone is above its original size, not counting the workers that the upgrade will take away. */
    private long excess(String zone) {
        List<Worker> waiting = waiting(zone);
        long kept = staying(zone).stream()
                .filter(worker -> !waiting.contains(worker) && !isOnItsWayOut(worker))
                .count();
        return kept - origin.size();
    }

    /** Of a node and its successor only one stays, whichever way their turn ends. */
    private boolean isOnItsWayOut(Worker worker) {
        Node node = scene.nodes().get(worker.id());
        return node != null
                && (Ruling.on(node) == Ruling.SURPLUS
                        || scene.turns().stream()
                                .filter(turn -> turn.node().equals(node.name()))
                                .anyMatch(turn -> turn.route() == Turn.Route.WITHDRAW
                                        || wantsAWorker(turn)
                                        || claimedBy(turn)
                                                .filter(next -> !isSpare(next))
                                                .isPresent()));
    }

    /** One pool goes at a time. */
    private boolean isTheTurnsPool() {
        return scene.turns().stream().anyMatch(turn -> turn.old().pool().equals(pool.name()));
    }

    private boolean isSpare(Worker worker) {
        Claim claim = claims.get(worker.id());
        boolean claimed = claim != null
                && (!claim.node().isEmpty()
                        || scene.turns().stream().anyMatch(turn -> claim.isBy(turn) && wantsAWorker(turn)));
        Node node = scene.nodes().get(worker.id());
        boolean ruledOut = node != null && Ruling.on(node) == Ruling.SURPLUS;
        return !origin.workers().contains(worker.id()) && !claimed && !ruledOut && !isInATurn(worker);
    }

    private boolean isInATurn(Worker worker) {
        Node node = scene.nodes().get(worker.id());
        return node != null
                && scene.turns().stream()
                        .anyMatch(turn -> turn.node().equals(node.name())
                                || turn.replacement().equals(node.name()));
    }

    private Stream<Worker> workers() {
        return scene.workers().stream().filter(worker -> worker.poolId().equals(pool.id()));
    }
}
