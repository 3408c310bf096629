package dev.replank.bench;

import static org.assertj.core.api.Assertions.assertThat;

import java.util.List;
import java.util.stream.DoubleStream;
import org.junit.jupiter.api.Test;

class TableTest {
    private final Table<Double> table = new Table<>(List.of(List.of(30.0, 90.0, 40.0), List.of(10.0, 45.0, 40.0)));

    @Test
    void aFigureIsTheMedianOfItsRuns() {
        assertThat(table.median(0, seconds -> seconds)).isEqualTo(40);
        assertThat(Table.median(DoubleStream.of(4, 1))).isEqualTo(2.5);
    }

    @Test
    void aRatioIsTakenWithinEachRun() {
        assertThat(table.ratio(0, 1, seconds -> seconds)).isEqualTo(2);
    }

    @Test
    void oneBadRunIsTheWorst() {
        assertThat(table.worst(0, seconds -> seconds)).isEqualTo(90);
    }
}
