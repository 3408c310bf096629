package dev.replank.text;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import java.time.Duration;
import net.jqwik.api.ForAll;
import net.jqwik.api.Property;
import net.jqwik.api.constraints.LongRange;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

class DurationsTest {
    @ParameterizedTest
    @CsvSource({
        "0, PT0S, 0s",
        "50ms, PT0.05S, 50ms",
        "90s, PT90S, 1m30s",
        "1.5h, PT90M, 1h30m",
        "48h2000us, PT48H0.002S, 48h2ms"
    })
    void readsAndPrintsAsKubectlSpells(String text, Duration duration, String printed) {
        assertThat(Durations.parse(text)).isEqualTo(duration);
        assertThat(Durations.format(duration)).isEqualTo(printed);
    }

    @Property(tries = 200, seed = "1")
    void readsWhatItPrints(@ForAll @LongRange(max = Long.MAX_VALUE / 1_000_000) long millis) {
        Duration duration = Duration.ofMillis(millis);

        assertThat(Durations.parse(Durations.format(duration))).isEqualTo(duration);
    }

    @ParameterizedTest
    @ValueSource(strings = {"", "5", "-1s", "1w", "1h 30m", "s", "9999999999h"})
    void badInputIsQuotedBack(String text) {
        assertThatThrownBy(() -> Durations.parse(text))
                .isInstanceOf(BadInput.class)
                .hasMessageContaining("\"" + text + "\"");
    }

    @ParameterizedTest
    @CsvSource({"30d, PT720H, 30d", "1.5d, PT36H, 1d12h", "1d30m, PT24H30M, 1d30m", "90s, PT90S, 1m30s", "0, PT0S, 0s"})
    void aDayIs24Hours(String text, Duration duration, String printed) {
        assertThat(Durations.parse(text)).isEqualTo(duration);
        assertThat(Durations.formatWithDays(duration)).isEqualTo(printed);
    }
}
