package dev.replank.operator;

import java.util.Map;
import java.util.TreeMap;

/**
 * A metric in Prometheus' text format. A name that ends in {@code _total} is a counter, and any other a gauge.
 *
 * @param values by their labels, as written between the braces; the empty key stands for none
 */
public record Metric(String name, String help, Map<String, Long> values) {
    public static Metric of(String name, String help, long value) {
        return new Metric(name, help, Map.of("", value));
    }

    String text() {
        StringBuilder text = new StringBuilder("# HELP " + name + " " + help + "\n# TYPE " + name
                + (name.endsWith("_total") ? " counter\n" : " gauge\n"));
        new TreeMap<>(values)
                .forEach((labels, value) ->
                        text.append(name + (labels.isEmpty() ? "" : "{" + labels + "}") + " " + value + "\n"));
        return text.toString();
    }
}
