package dev.replank.bench;

import java.util.ArrayList;
import java.util.List;
import java.util.Locale;
import java.util.concurrent.Callable;
import java.util.function.ToDoubleFunction;
import java.util.stream.Collectors;
import java.util.stream.DoubleStream;
import java.util.stream.IntStream;
import java.util.stream.Stream;

/** A table whose columns are contestants or sizes, each measured once in each run. A cell is the median of its runs. */
record Table<T>(List<List<T>> columns) {

    /** Takes each column's measure in turn, and then again, so that a slow spell of the machine falls on all of them. */
    static <T> Table<T> of(int runs, List<Callable<T>> measures) throws Exception {
        List<List<T>> columns =
                measures.stream().<List<T>>map(unused -> new ArrayList<>()).toList();
        for (int run = 0; run < runs; run++) {
            for (int column = 0; column < measures.size(); column++) {
                columns.get(column).add(measures.get(column).call());
            }
        }
        return new Table<>(columns);
    }

    static double median(DoubleStream values) {
        double[] sorted = values.sorted().toArray();
        return (sorted[(sorted.length - 1) / 2] + sorted[sorted.length / 2]) / 2;
    }

    double median(int column, ToDoubleFunction<T> figure) {
        return median(columns.get(column).stream().mapToDouble(figure));
    }

    /** The median of the ratios within each run. */
    double ratio(int column, int to, ToDoubleFunction<T> figure) {
        return median(IntStream.range(0, columns.get(column).size())
                .mapToDouble(run -> figure.applyAsDouble(columns.get(column).get(run))
                        / figure.applyAsDouble(columns.get(to).get(run))));
    }

    /** For what must hold in every run, which a median would hide. */
    double worst(int column, ToDoubleFunction<T> figure) {
        return columns.get(column).stream().mapToDouble(figure).max().orElseThrow();
    }

    void heading(String title, String... names) {
        System.out.println();
        print(title, Stream.of(names));
    }

    void row(String title, ToDoubleFunction<T> figure) {
        print(title, IntStream.range(0, columns.size()).mapToObj(column -> format(median(column, figure))));
    }

    static String format(double value) {
        return String.format(Locale.ROOT, value == Math.rint(value) ? "%.0f" : "%.2f", value);
    }

    private static void print(String title, Stream<String> cells) {
        System.out.printf("%-36s%s%n", title, cells.map("%15s"::formatted).collect(Collectors.joining()));
    }
}
