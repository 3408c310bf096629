package dev.replank.cli.render;

import static org.assertj.core.api.Assertions.assertThat;

import dev.replank.api.CreationWatermark;
import dev.replank.api.Upgrade;
import dev.replank.api.UpgradeSpec;
import dev.replank.api.UpgradeStatus;
import dev.replank.api.UpgradeStatus.Phase;
import dev.replank.cluster.Invocation;
import dev.replank.cluster.ObjectMeta;
import dev.replank.kube.Driver;
import dev.replank.upgrade.Handover;
import dev.replank.upgrade.Refused;
import java.io.PrintWriter;
import java.io.Writer;
import java.time.Instant;
import java.util.List;
import java.util.Map;
import org.junit.jupiter.api.Test;

class HandoverTextTest {
    private static final String PATCH = "kubectl patch upgrade u --type merge -p ";

    @Test
    void aHaltOfTheOperatorIsCarriedOnThroughTheSpec() {
        assertThat(text(Phase.HALTED, Driver.State.NONE, true, false).advice())
                .containsExactly(
                        "To carry on: " + PATCH + "'{\"spec\":{\"paused\":true}}' && " + PATCH
                                + "'{\"spec\":{\"paused\":false}}'",
                        "To go back:  " + PATCH + "'{\"spec\":{\"rollback\":true}}'");
    }

    @Test
    void aDeadOperatorsRunWaitsForTheNextReplicaOrTheCommandLine() {
        HandoverText text = text(Phase.RUNNING, Driver.State.SILENT, true, true);

        assertThat(text.handover().needsPerson(text.upgrade())).isFalse();
        assertThat(String.join("\n", text.advice()))
                .contains("takes it up by itself", "Without the operator:\nTo carry on: replank resume --hooks DIR");
    }

    @Test
    void anUnreadableLeaseIsNotTakenForADeadDriver() {
        HandoverText text = text(Phase.RUNNING, Driver.State.UNKNOWN, false, false);

        assertThat(text.driver()).singleElement().asString().contains("is not known");
        assertThat(text.handover().needsPerson(text.upgrade())).isFalse();
    }

    @Test
    void noRollbackIsOfferedOnceEveryNodeIsDone() {
        assertThat(text(Phase.FINISHING, Driver.State.SILENT, false, false).next())
                .isEqualTo(new NextSteps("replank resume --hooks DIR", null, false, false));
    }

    private static HandoverText text(Phase phase, Driver.State state, boolean operated, boolean awaitsOperator) {
        var start = new UpgradeStatus.Start(null, CreationWatermark.NONE, List.of(), Map.of(), Map.of(), List.of());
        var upgrade = new Upgrade(
                ObjectMeta.of("", "u", "u1", Instant.EPOCH),
                UpgradeSpec.DEFAULT,
                UpgradeStatus.NONE.withStart(start).withPhase(phase));
        return new HandoverText(
                upgrade,
                new Handover(Driver.of(state, "a@b"), operated, awaitsOperator, "", "", List.of("--hooks", "DIR")),
                Invocation.NONE);
    }

    @Test
    void aHaltNeedsAPersonEvenIfTheLeaseCannotBeRead() {
        HandoverText text = text(Phase.HALTED, Driver.State.UNKNOWN, false, false);

        assertThat(text.handover().needsPerson(text.upgrade())).isTrue();
    }

    @Test
    void aRollbackByNameIsNotCalledByTheFlagsThatWentForward() {
        UpgradeSpec forward = UpgradeSpec.DEFAULT.withNodes(
                new UpgradeSpec.Target(null, "image-2", false), UpgradeSpec.DEFAULT.scope());
        var upgrade = new Upgrade(
                ObjectMeta.of("", "u", "u1", Instant.EPOCH), forward.withRollbackOf("january"), UpgradeStatus.NONE);

        String cause = new RunPrinter(
                        new PrintWriter(Writer.nullWriter()), new PrintWriter(Writer.nullWriter()), Invocation.NONE)
                .cause(new Refused(Refused.Reason.OTHER_UPGRADE, upgrade, List.of(), ""));

        assertThat(cause).contains("(rollback january)").doesNotContain("image-2");
    }
}
