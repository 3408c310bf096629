package dev.replank.operator;

import static org.assertj.core.api.Assertions.assertThat;

import com.fasterxml.jackson.dataformat.yaml.YAMLMapper;
import dev.replank.api.Upgrade;
import dev.replank.cluster.Kind;
import dev.replank.kube.codec.ObjectReader;
import dev.replank.upgrade.Transitions;
import java.io.IOException;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class UpgradeQueueTest {
    @ParameterizedTest
    @CsvSource(delimiter = '|', textBlock = """
            Pending | ''                   | ''             | false | true
            Pending | ''                   | paused: true   | true  | false
            Running | ''                   | paused: true   | false | true
            Halted  | interrupted          | ''             | false | false
            Halted  | interrupted          | ''             | true  | true
            Halted  | interrupted          | paused: true   | true  | false
            Halted  | interrupted          | rollback: true | false | true
            Paused  | paused               | paused: true   | true  | false
            Paused  | paused               | ''             | false | true
            Paused  | paused before node-1 | ''             | false | false
            Waiting | waiting for complete | ''             | false | false
            Waiting | waiting for complete | complete: true | false | true
            Waiting | waiting for complete | rollback: true | false | true
            Waiting | pods remain on blue  | complete: true | false | false
            """)
    void aStoppedRunIsTakenUpOnlyForANewReason(
            String phase, String message, String spec, boolean changed, boolean wanted) throws IOException {
        String yaml =
                "{metadata: {name: u}, spec: {%s}, status: {phase: %s, message: '%s'}}".formatted(spec, phase, message);
        Upgrade upgrade = (Upgrade) new ObjectReader().read(Kind.UPGRADE, new YAMLMapper().readTree(yaml));
        assertThat(Transitions.wantsDriver(upgrade, changed)).isEqualTo(wanted);
    }
}
