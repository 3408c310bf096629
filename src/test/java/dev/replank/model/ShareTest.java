package dev.replank.model;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import net.jqwik.api.ForAll;
import net.jqwik.api.Property;
import net.jqwik.api.constraints.IntRange;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

class ShareTest {
    @ParameterizedTest
    @CsvSource({"25%, 10, 2, 3", "25%, 8, 2, 2", "1%, 1, 0, 1", "0%, 9, 0, 0", "100%, 7, 7, 7", "3, 1, 3, 3"})
    void onlyAPercentageIsRounded(String text, int total, int down, int up) {
        assertThat(Share.parse(text).roundedDown(total)).isEqualTo(down);
        assertThat(Share.parse(text).roundedUp(total)).isEqualTo(up);
    }

    @Property(tries = 200, seed = "1")
    void readsWhatItPrints(@ForAll @IntRange(max = 999_999_999) int value, @ForAll boolean percent) {
        Share share = new Share(value, percent);

        assertThat(Share.parse(share.toString())).isEqualTo(share);
    }

    @ParameterizedTest
    @ValueSource(strings = {"", "%", "-1", "1.5", "25 %", "99999999999"})
    void badInputIsQuotedBack(String text) {
        assertThatThrownBy(() -> Share.parse(text))
                .isInstanceOf(BadInput.class)
                .hasMessageContaining("\"" + text + "\"");
    }
}
