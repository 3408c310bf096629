package dev.replank.cli.options;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import com.fasterxml.jackson.dataformat.yaml.YAMLMapper;
import dev.replank.api.ResourceField;
import dev.replank.api.Strategy;
import dev.replank.api.UpgradeSpec;
import dev.replank.cluster.IntOrPercent;
import dev.replank.kube.codec.SpecJson;
import dev.replank.text.Durations;
import dev.replank.upgrade.SpecValidator;
import dev.replank.upgrade.providers.Providers;
import java.io.IOException;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import picocli.CommandLine;
import picocli.CommandLine.Command;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Model.OptionSpec;

class SpecOptionsTest {
    @Command
    static class Flags {
        @Mixin
        SpecOptions options;
    }

    private final Flags flags = new Flags();
    private final CommandLine line = new CommandLine(flags)
            .registerConverter(Duration.class, Durations::parse)
            .registerConverter(IntOrPercent.class, IntOrPercent::parse)
            .registerConverter(Strategy.class, Strategy::parse);

    @Test
    void everyFieldHasAFlagOfItsNameAndEveryFlagAField() {
        List<String> flagged = new ArrayList<>();
        for (OptionSpec option : line.getCommandSpec().options()) {
            flagged.add(Stream.of(option.names())
                    .flatMap(name -> ResourceField.setBy(name).stream())
                    .findFirst()
                    .orElse(option.longestName()));
        }
        ResourceField.of(UpgradeSpec.Controls.class).forEach(setByCommand -> flagged.add(setByCommand.name()));
        // rollback NAME sets it.
        flagged.add("rollbackOf");

        assertThat(flagged)
                .containsExactlyInAnyOrderElementsOf(Stream.concat(
                                ResourceField.SPEC.stream().map(ResourceField::name),
                                Stream.of("--no-probes", "--no-gates", "--filename"))
                        .toList());
    }

    @ParameterizedTest
    @CsvSource(delimiter = '|', textBlock = """
            {jobWait: 2h, lbWait: 1s}            | --lb-wait=30s        | {jobWait: 2h}
            {maxSurge: 2}                        | --max-surge=0        | {maxSurge: 0, maxUnavailable: 1}
            {maxSurge: 2, maxUnavailable: 3}     | --max-surge=0        | {maxSurge: 0, maxUnavailable: 3}
            {}                                   | --ready-timeout=1h   | {readyTimeout: 1h, drainTimeout: 1h}
            {readyTimeout: 1h}                   | --ready-timeout=1m   | {readyTimeout: 1m, drainTimeout: 1h}
            {accept: [empty-dir]}                | --accept=no-pre-stop | {accept: [empty-dir, no-pre-stop]}
            {probe: ['http://a/'], maxFailed: 1} | --probe=http://b/    | {probe: ['http://b/'], maxFailed: 1}
            {probe: ['http://a/'], maxFailed: 1} | --no-probes          | {}
            {window: '02:00-06:00'}              | --window=            | {}
            {strategy: blue-green, byZone: true} | --by-zone=false      | {strategy: blue-green}
            """)
    void aFlagPatchesTheStoredSpec(String stored, String flag, String expected) throws IOException {
        line.parseArgs(flag);

        assertThat(flags.options.amending(spec(stored))).isEqualTo(spec(expected));
    }

    @ParameterizedTest
    @CsvSource(delimiter = '|', textBlock = """
            --max-failed=-1 | --max-failed is -1
            --max-failed=1  | --max-failed counts the failed requests of probes
            --window=never  | "never" is not a window
            --green-label=a | "a" is not a label
            --max-surge=0 --max-unavailable=0 | --max-surge and --max-unavailable are both 0
            """)
    void aBadFlagIsRefusedWithNoWordOfTheSpec(String arguments, String message) {
        line.parseArgs(arguments.split(" "));

        assertThatThrownBy(() -> flags.options.amending(UpgradeSpec.DEFAULT)).hasMessageStartingWith(message);
    }

    @Test
    void aResourceIsRefusedByItsFields() {
        assertThatThrownBy(() -> SpecValidator.checkResource(spec("nodeTimeout: '0'")))
                .hasMessageStartingWith("spec.nodeTimeout must be more than 0");
        assertThatThrownBy(() -> SpecValidator.checkResource(spec("{strategy: platform, selector: a=b}")))
                .hasMessageContainingAll("spec.strategy", "spec.pool", "spec.selector");
    }

    @Test
    void aPlatformsLimitsGiveWayToAFlag() {
        var slow = new UpgradeSpec.Timeouts(Duration.ofHours(2), Duration.ofMinutes(10), null, Duration.ofHours(3));
        line.parseArgs("--node-timeout=15m", "--replace-all");

        assertThat(flags.options
                        .spec(new Providers.Defaults(Strategy.SURGE, true, slow, null))
                        .timeouts())
                .extracting(UpgradeSpec.Timeouts::node, UpgradeSpec.Timeouts::controlPlane)
                .containsExactly(Duration.ofMinutes(15), Duration.ofHours(3));
    }

    private static UpgradeSpec spec(String yaml) throws IOException {
        return SpecJson.read(new YAMLMapper().readTree(yaml));
    }

    @ParameterizedTest
    @CsvSource(delimiter = '|', textBlock = """
        --job-wait=1h               | {gateQuery: [old], gateAlerts: [a=b]}
        --gate-query=new            | {gateQuery: [new], gateAlerts: [a=b]}
        --no-gates                  | {}
        --no-gates --gate-query=new | {gateQuery: [new]}
        """)
    void recordedGatesGoOnlyOnPurpose(String arguments, String expected) throws IOException {
        UpgradeSpec recorded = spec("{gateQuery: [old], gateAlerts: [a=b]}");
        line.parseArgs(arguments.split(" "));
        UpgradeSpec askedAgain = flags.options.spec(new Providers.Defaults(Strategy.SURGE, false));
        assertThat(flags.options.amending(recorded)).isEqualTo(spec(expected));
        assertThat(flags.options.keepingGates(askedAgain, recorded)).isEqualTo(spec(expected));
    }
}
