package dev.replank.simulation;

import dev.replank.api.BlueGreenSpec;
import dev.replank.api.MetricGates;
import dev.replank.api.Strategy;
import dev.replank.api.StrategyFlags;
import dev.replank.api.UpgradeSpec;
import dev.replank.cluster.IntOrPercent;
import dev.replank.cluster.Selector;
import dev.replank.cluster.Version;
import dev.replank.plan.Models;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.Random;
import java.util.Set;

/** Picks what the user asks of an upgrade. */
final class Specs {
    private static final List<String> ACCEPTED = List.of("single-replica", "downtime");

    private Specs() {}

    static UpgradeSpec pick(Random random) {
        UpgradeSpec.Target target = switch (random.nextInt(5)) {
            case 0 -> new UpgradeSpec.Target(null, Scenario.NEW_IMAGE, false);
            case 1 -> new UpgradeSpec.Target(null, "", true);
            default -> new UpgradeSpec.Target(Version.parse("1.34"), "", false);
        };
        UpgradeSpec spec = switch (random.nextInt(12)) {
            case 0 -> byThePlatform();
            case 1, 2, 3 -> blueGreen(random, target);
            case 4, 5, 6 ->
                rolling(
                        random,
                        target,
                        new UpgradeSpec.RollingUpdate(Strategy.IN_PLACE, null, IntOrPercent.of(1 + random.nextInt(2))));
            default ->
                rolling(
                        random,
                        target,
                        new UpgradeSpec.RollingUpdate(
                                Strategy.SURGE,
                                IntOrPercent.of(random.nextInt(3)),
                                random.nextInt(4) == 0 ? IntOrPercent.of(1) : null));
        };
        List<String> probes = random.nextInt(5) == 0 ? List.of("http://localhost/") : List.of();
        return StrategyFlags.checked(spec.withSafety(spec.safety().probing(probes, null)));
    }

    private static UpgradeSpec rolling(
            Random random, UpgradeSpec.Target target, UpgradeSpec.RollingUpdate rollingUpdate) {
        UpgradeSpec.OnTimeout onTimeout = Scenario.pick(
                random,
                UpgradeSpec.OnTimeout.HALT,
                UpgradeSpec.OnTimeout.HALT,
                UpgradeSpec.OnTimeout.HALT,
                UpgradeSpec.OnTimeout.SKIP,
                UpgradeSpec.OnTimeout.FORCE);
        return Models.specOf(target, UpgradeSpec.Scope.ALL, rollingUpdate, UpgradeSpec.Timeouts.DEFAULT, ACCEPTED)
                .withSafety(safety(random, onTimeout));
    }

    private static UpgradeSpec blueGreen(Random random, UpgradeSpec.Target target) {
        return new UpgradeSpec(
                target,
                new UpgradeSpec.Scope(
                        List.of(Clusters.WORKERS), Selector.EVERYTHING, "", UpgradeSpec.Part.BOTH, Set.of()),
                new UpgradeSpec.RollingUpdate(Strategy.BLUE_GREEN, null, null),
                UpgradeSpec.Timeouts.DEFAULT,
                ACCEPTED,
                safety(random, random.nextInt(5) == 0 ? UpgradeSpec.OnTimeout.FORCE : UpgradeSpec.OnTimeout.HALT),
                new BlueGreenSpec(
                        "",
                        Map.of(),
                        IntOrPercent.of(1 + random.nextInt(3)),
                        random.nextBoolean(),
                        Duration.ofMinutes(random.nextInt(2)),
                        Duration.ofMinutes(5L * random.nextInt(2)),
                        List.of()),
                UpgradeSpec.Controls.NONE);
    }

    /** The strategy only sizes the cluster: the other tool may take a node away before it adds one. */
    static UpgradeSpec toFollow(Random random) {
        UpgradeSpec spec = Models.specOf(
                random.nextBoolean()
                        ? UpgradeSpec.Target.NONE
                        : new UpgradeSpec.Target(Version.parse("1.34"), "", false),
                UpgradeSpec.Scope.ALL,
                new UpgradeSpec.RollingUpdate(Strategy.IN_PLACE, null, IntOrPercent.of(1)),
                UpgradeSpec.Timeouts.DEFAULT,
                random.nextBoolean() ? ACCEPTED : List.of());
        return spec.withSafety(
                spec.safety().probing(random.nextInt(3) == 0 ? List.of("http://localhost/") : List.of(), null));
    }

    private static UpgradeSpec byThePlatform() {
        return Models.specOf(
                new UpgradeSpec.Target(Version.parse("1.34"), "", false),
                UpgradeSpec.Scope.ALL,
                new UpgradeSpec.RollingUpdate(Strategy.PLATFORM, null, null),
                UpgradeSpec.Timeouts.DEFAULT,
                ACCEPTED);
    }

    private static UpgradeSpec.SafetyOptions safety(Random random, UpgradeSpec.OnTimeout onTimeout) {
        UpgradeSpec.SafetyOptions usual = UpgradeSpec.SafetyOptions.DEFAULT;
        Duration canary = Duration.ofMinutes(random.nextInt(5) == 0 ? 3 : 0);
        return new UpgradeSpec.SafetyOptions(
                onTimeout,
                usual.jobWait(),
                usual.lbWait(),
                canary,
                List.of(),
                null,
                null,
                Duration.ZERO,
                MetricGates.NONE);
    }
}
