package dev.replank.upgrade.fleet;

import static org.assertj.core.api.Assertions.assertThat;

import dev.replank.api.Upgrade;
import dev.replank.api.UpgradeSpec;
import dev.replank.api.UpgradeStatus;
import dev.replank.api.UpgradeStatus.Phase;
import dev.replank.cluster.ObjectMeta;
import dev.replank.upgrade.ClusterIdentity;
import java.time.Duration;
import java.time.Instant;
import java.util.List;
import java.util.TreeMap;
import org.junit.jupiter.api.Test;

class FleetRecordTest {
    static final Instant NOW = Instant.parse("2026-03-31T00:00:00Z");

    @Test
    void aRunIsCarriedOnForDaysAndForgottenWithinAWeek() {
        FleetRecord yesterday = marked(Phase.COMPLETE, 1, 1);
        assertThat(FleetRecord.takenByRunUnderWay(List.of(yesterday), NOW)).containsExactly(yesterday);
        assertThat(FleetRecord.takenByRunUnderWay(List.of(marked(Phase.COMPLETE, 7, 7)), NOW))
                .isEmpty();
    }

    @Test
    void aSlowRunReachesBackToItsFirstCluster() {
        var fleet =
                List.of(marked(Phase.COMPLETE, 28, 24), marked(Phase.COMPLETE, 23, 20), marked(Phase.HALTED, 19, 19));
        assertThat(FleetRecord.takenByRunUnderWay(fleet, NOW)).containsExactlyInAnyOrderElementsOf(fleet);
    }

    @Test
    void lastMonthsMarkDoesNotCountForThisMonthsRun() {
        FleetRecord halted = marked(Phase.HALTED, 0, 0);
        assertThat(FleetRecord.takenByRunUnderWay(List.of(halted, marked(Phase.COMPLETE, 30, 30)), NOW))
                .containsExactly(halted);
    }

    private static FleetRecord marked(Phase phase, int beganDaysAgo, int endedDaysAgo) {
        ObjectMeta meta = ObjectMeta.of("", "upgrade", "uid", NOW.minus(Duration.ofDays(beganDaysAgo)))
                .withAnnotation("replank.dev/fleet", "v1");
        return new FleetRecord(
                new ClusterIdentity(new TreeMap<>()),
                new Upgrade(
                        meta,
                        UpgradeSpec.DEFAULT,
                        UpgradeStatus.NONE.withPhase(phase),
                        1,
                        NOW.minus(Duration.ofDays(endedDaysAgo))));
    }
}
