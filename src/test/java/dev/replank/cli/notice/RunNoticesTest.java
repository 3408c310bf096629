package dev.replank.cli.notice;

import static org.assertj.core.api.Assertions.assertThat;

import dev.replank.api.HaltReason;
import dev.replank.api.Upgrade;
import dev.replank.api.UpgradeSpec;
import dev.replank.api.UpgradeStatus;
import dev.replank.cli.render.NextSteps;
import dev.replank.cluster.Invocation;
import dev.replank.cluster.ObjectMeta;
import dev.replank.cluster.Ref;
import dev.replank.engine.Halt;
import dev.replank.engine.RunEvent;
import dev.replank.rules.Finding;
import dev.replank.rules.FindingCode;
import java.time.Instant;
import java.util.ArrayList;
import java.util.List;
import org.junit.jupiter.api.Test;

class RunNoticesTest {
    private static final RunEvent CANNOT_HALT = new RunEvent.Warned(
            Finding.warning(FindingCode.CANNOT_HALT, Ref.PLATFORM, "replank cannot stop EKS.", "Use its own tool."));

    @Test
    void aHaltThatCannotStopAnotherToolIsToldBeforeThatToolEnds() {
        assertThat(noticesOf(Halt.failure("the gate errors returns 1 series")))
                .singleElement()
                .satisfies(notice -> {
                    assertThat(notice.event()).isEqualTo(Notice.Event.HALT);
                    assertThat(notice.text()).contains("halting", "the gate errors", "cannot stop EKS", "its own tool");
                });
    }

    @Test
    void aPauseIsNoSuchHalt() {
        assertThat(noticesOf(new Halt(HaltReason.PAUSE_REQUESTED, "paused"))).isEmpty();
    }

    private static List<Notice> noticesOf(Halt halt) {
        var upgrade = new Upgrade(ObjectMeta.of("", "u", "u1", Instant.EPOCH), UpgradeSpec.DEFAULT, UpgradeStatus.NONE);
        List<Notice> told = new ArrayList<>();
        List.of(new RunEvent.Stopping(halt), CANNOT_HALT)
                .forEach(new RunNotices("prod", Invocation.NONE, NextSteps::of).inMidRun(upgrade, told::add));
        return told;
    }
}
