package dev.replank.simulation;

import dev.replank.model.Green;
import dev.replank.model.Request;
import dev.replank.model.Selector;
import dev.replank.model.Share;
import dev.replank.model.Strategy;
import dev.replank.model.Version;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.Random;

/** Picks what the user asks of an upgrade. */
final class Requests {
    private static final List<String> ACCEPTED = List.of("single-replica", "downtime");

    private Requests() {}

    static Request pick(Random random) {
        Request.Target target = switch (random.nextInt(5)) {
            case 0 -> new Request.Target(null, Scenario.NEW_IMAGE, false);
            case 1 -> new Request.Target(null, "", true);
            default -> new Request.Target(Version.parse("1.34"), "", false);
        };
        Request request = switch (random.nextInt(12)) {
            case 0 -> byThePlatform();
            case 1, 2, 3 -> blueGreen(random, target);
            case 4, 5, 6 ->
                byTurns(random, target, Request.Pace.of(Strategy.IN_PLACE, null, Share.of(1 + random.nextInt(2))));
            default ->
                byTurns(
                        random,
                        target,
                        Request.Pace.of(
                                Strategy.SURGE,
                                Share.of(random.nextInt(3)),
                                random.nextInt(4) == 0 ? Share.of(1) : null));
        };
        List<String> probes = random.nextInt(5) == 0 ? List.of("http://localhost/") : List.of();
        return request.withCaution(request.caution().probing(probes, null)).checked();
    }

    private static Request byTurns(Random random, Request.Target target, Request.Pace pace) {
        Request.OnTimeout onTimeout = Scenario.pick(
                random,
                Request.OnTimeout.HALT,
                Request.OnTimeout.HALT,
                Request.OnTimeout.HALT,
                Request.OnTimeout.SKIP,
                Request.OnTimeout.FORCE);
        return new Request(target, Request.Scope.ALL, pace, Request.Timeouts.DEFAULT, ACCEPTED)
                .withCaution(caution(random, onTimeout));
    }

    private static Request blueGreen(Random random, Request.Target target) {
        return new Request(
                target,
                new Request.Scope(List.of(Clusters.WORKERS), Selector.EVERYTHING, ""),
                Request.Pace.of(Strategy.BLUE_GREEN, null, null),
                Request.Timeouts.DEFAULT,
                ACCEPTED,
                caution(random, random.nextInt(5) == 0 ? Request.OnTimeout.FORCE : Request.OnTimeout.HALT),
                new Green(
                        "",
                        Map.of(),
                        Share.of(1 + random.nextInt(3)),
                        random.nextBoolean(),
                        Duration.ofMinutes(random.nextInt(2)),
                        Duration.ofMinutes(5L * random.nextInt(2))),
                Request.Steering.NONE);
    }

    private static Request byThePlatform() {
        return new Request(
                new Request.Target(Version.parse("1.34"), "", false),
                Request.Scope.ALL,
                Request.Pace.of(Strategy.PLATFORM, null, null),
                Request.Timeouts.DEFAULT,
                ACCEPTED);
    }

    private static Request.Caution caution(Random random, Request.OnTimeout onTimeout) {
        Request.Caution usual = Request.Caution.DEFAULT;
        Duration canary = Duration.ofMinutes(random.nextInt(5) == 0 ? 3 : 0);
        return new Request.Caution(onTimeout, usual.jobWait(), usual.lbWait(), canary);
    }
}
