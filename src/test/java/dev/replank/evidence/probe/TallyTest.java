package dev.replank.evidence.probe;

import static org.assertj.core.api.Assertions.assertThat;

import dev.replank.model.Sample;
import java.time.Duration;
import java.time.Instant;
import org.junit.jupiter.api.Test;

class TallyTest {
    private final Tally tally = new Tally();

    private void add(long sent, long took, String failure) {
        tally.add(new Sample("u", Instant.ofEpochMilli(sent), Duration.ofMillis(took), failure, "pod-" + sent));
    }

    @Test
    void aRequestThatHungAndThenSucceededDoesNotSplitOrShortenTheOutage() {
        add(0, 0, "");
        add(100, 1000, "timeout");
        add(1200, 900, "");
        add(1300, 1000, "timeout");
        add(2050, 900, "");
        add(2100, 0, "");
        assertThat(tally.outages())
                .containsExactly(new Outage(Instant.ofEpochMilli(100), Duration.ofSeconds(2), 2, "timeout", false));
    }

    @Test
    void aSlowServersUsualLatencyIsNoPartOfAnOutage() {
        add(0, 500, "");
        add(1000, 1, "refused");
        add(3000, 500, "");
        assertThat(tally.downtime().toMillis()).isBetween(1995L, 2005L);
    }

    @Test
    void aDayOfFlappingKeepsTheCountsAndTheLongestOutage() {
        int requests = 24 * 3600 * 20;
        for (int i = 0; i < requests; i++) {
            add(i * 50L, 1, i % 2 == 1 || i == 10 ? "refused" : "");
        }
        assertThat(tally.outageCount()).isEqualTo(requests / 2 - 1);
        assertThat(tally.outages()).hasSize(Tally.MOST_OUTAGES).anyMatch(outage -> outage.failed() == 3);
        assertThat(tally.answeredBy())
                .hasSize(Tally.MOST_IDENTITIES + 1)
                .containsEntry(Tally.OTHERS, (long) requests - Tally.MOST_IDENTITIES);
    }
}
