package dev.replank.plan;

import static dev.replank.sandbox.ClusterBuilder.cluster;
import static dev.replank.sandbox.WorkloadBuilder.deployment;
import static org.assertj.core.api.Assertions.assertThat;

import dev.replank.api.Capabilities;
import dev.replank.api.MaintenanceWindow;
import dev.replank.api.UpgradeSpec;
import dev.replank.cluster.cache.Store;
import dev.replank.rules.Finding;
import dev.replank.rules.FindingCode;
import dev.replank.upgrade.Preflight;
import dev.replank.upgrade.providers.ProviderReport;
import java.time.Duration;
import java.util.List;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** What a plan says of flags that ask in vain. */
class RequestChecksTest {
    private final Store view = Models.snapshot(
            cluster().nodes(3).with(deployment("cart").replicas(1).recreate()));

    @Test
    void anAcceptThatMatchesNothingIsAWarningThatNamesWhatWouldMatch() {
        assertThat(findings(Models.surge("single-replica:default/crat"), FindingCode.UNUSED_ACCEPT))
                .singleElement()
                .matches(finding -> !finding.blocks())
                .extracting(Finding::fix)
                .asString()
                .contains("single-replica:default/cart");
        assertThat(findings(Models.surge("single-replica:*/cart", "*", "downgrade"), FindingCode.UNUSED_ACCEPT))
                .extracting(finding -> finding.object().name())
                .containsExactly("downgrade");
    }

    @Test
    void anAcceptOfWhatCannotBeAcceptedSaysSo() {
        UpgradeSpec jump = Models.to("1.36", UpgradeSpec.Part.BOTH, Models.surge("version-skew"));
        assertThat(findings(jump, FindingCode.UNUSED_ACCEPT))
                .singleElement()
                .extracting(Finding::message)
                .asString()
                .contains("version-skew cannot be accepted");
    }

    @ParameterizedTest
    @CsvSource({"Sat 02:00-02:05,1", "23:58-00:03,1", "23:00-01:00,0", "Sat 00:00-24:00,0", "00:00-24:00,0"})
    void aPlanThatOutlastsItsWindowIsAWarning(String window, int warnings) {
        UpgradeSpec spec =
                Models.surge().withSafety(UpgradeSpec.SafetyOptions.DEFAULT.within(MaintenanceWindow.parse(window)));
        assertThat(findings(spec, FindingCode.OUTLASTS_WINDOW))
                .hasSize(warnings)
                .noneMatch(Finding::blocks);
    }

    @Test
    void wholeDaysInARowAreOneWindow() {
        assertThat(MaintenanceWindow.parse("Wed,Sat-Mon 00:00-24:00").longestOpening())
                .contains(Duration.ofDays(3));
    }

    private List<Finding> findings(UpgradeSpec spec, FindingCode code) {
        return new Preflight(view, Models.CONTROL_PLANE, Models.NOW, null)
                .forReview(spec, ProviderReport.of(Capabilities.ASSUMED), SimulationListener.NOBODY).findings().stream()
                        .filter(finding -> finding.code() == code)
                        .toList();
    }
}
