package dev.replank.plan;

import dev.replank.model.Finding;
import dev.replank.model.Kind;
import dev.replank.model.Pod;
import dev.replank.model.Request;
import dev.replank.model.Share;
import dev.replank.model.Strategy;
import dev.replank.model.View;
import dev.replank.rules.PoolState;
import java.time.Duration;
import java.util.Collections;
import java.util.Comparator;
import java.util.List;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;

/**
 * What more nodes at a time would come to.
 *
 * @param flag {@code --max-surge}, or in place {@code --max-unavailable}
 * @param rehearsed false if the time is mere arithmetic, which has not looked for room or at budgets
 */
public record Faster(String flag, int value, Duration time, boolean rehearsed) {
    /** Beyond this many pods, a second rehearsal would be a wait that the user notices. */
    private static final int MOST_PODS = 2_000;

    /** Tries twice the pace, or a tenth of the largest pool if that is more. Null unless it is quicker and as safe. */
    static @Nullable Faster than(
            Forecast forecast,
            View view,
            Request request,
            List<PoolState> pools,
            Function<Request, Forecast> rehearse) {
        Request.Pace pace = request.pace();
        boolean inPlace = pace.strategy() == Strategy.IN_PLACE;
        PoolState largest = Collections.max(pools, Comparator.comparingInt(PoolState::outdated));
        long present = inPlace ? atOnce(pace, largest) : pace.maxSurge().roundedUp(largest.nodes());
        int value = (int) Math.min(largest.outdated(), Math.max(Math.max(2, 2 * present), largest.nodes() / 10));
        if (value <= present) {
            return null;
        }
        Request.Pace quicker = inPlace
                ? Request.Pace.of(pace.strategy(), pace.maxSurge(), Share.of(value))
                : Request.Pace.of(pace.strategy(), Share.of(value), pace.maxUnavailable());
        boolean rehearsed = view.all(Kind.POD, Pod.class).size() <= MOST_PODS;
        Duration time;
        if (rehearsed) {
            Forecast other = rehearse.apply(request.at(quicker));
            if (other.findings().stream().anyMatch(Finding::blocks)
                    || !forecast.dark().keySet().containsAll(other.dark().keySet())) {
                return null;
            }
            time = other.time();
        } else {
            time = forecast.time().multipliedBy(rounds(quicker, pools)).dividedBy(rounds(pace, pools));
        }
        return time.compareTo(forecast.time()) < 0
                ? new Faster(inPlace ? "--max-unavailable" : "--max-surge", value, time, rehearsed)
                : null;
    }

    private static long rounds(Request.Pace pace, List<PoolState> pools) {
        return pools.stream()
                .mapToLong(pool -> (pool.outdated() + atOnce(pace, pool) - 1) / atOnce(pace, pool))
                .sum();
    }

    private static long atOnce(Request.Pace pace, PoolState pool) {
        return Math.max(
                1,
                (long) pace.maxSurge().roundedUp(pool.nodes())
                        + pace.maxUnavailable().roundedDown(pool.nodes()));
    }
}
