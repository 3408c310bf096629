package dev.replank.cli;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.node.ArrayNode;
import com.fasterxml.jackson.databind.node.JsonNodeFactory;
import com.fasterxml.jackson.databind.node.ObjectNode;
import dev.replank.evidence.probe.Outage;
import dev.replank.evidence.probe.Tally;
import dev.replank.model.Sample;
import java.io.PrintWriter;
import java.time.Duration;
import java.time.ZoneOffset;
import java.time.format.DateTimeFormatter;
import java.util.List;
import java.util.Locale;
import java.util.Map;

/** What {@code replank probe} prints. */
final class ProbeSummary {
    private static final DateTimeFormatter TIME = DateTimeFormatter.ofPattern("uuuu-MM-dd'T'HH:mm:ss.SSSX", Locale.ROOT)
            .withZone(ZoneOffset.UTC);

    private ProbeSummary() {}

    static String line(Sample sample) {
        return Terminal.plain(String.format(
                Locale.ROOT,
                "%s  %-6s %7.1f ms  %s%s%s",
                TIME.format(sample.sent()),
                sample.failed() ? "FAILED" : "ok",
                sample.took().toNanos() / 1e6,
                sample.url(),
                sample.failed() ? "  " + sample.failure() : "",
                sample.answeredBy().isEmpty() ? "" : "  from " + sample.answeredBy()));
    }

    static void print(PrintWriter out, String url, Tally tally) {
        out.println(url + ": " + tally.sent() + " sent, " + tally.failed() + " failed");
        if (tally.sent() > tally.failed()) {
            out.printf(
                    Locale.ROOT,
                    "  latency: p50 %.1f ms, p90 %.1f ms, p99 %.1f ms, max %.1f ms%n",
                    tally.percentileMillis(50),
                    tally.percentileMillis(90),
                    tally.percentileMillis(99),
                    tally.percentileMillis(100));
        }
        List<Outage> outages = tally.outages();
        for (Outage outage : outages) {
            out.println(Terminal.plain(String.format(
                    Locale.ROOT,
                    "  outage: %s for %.2f s%s, %d failed (%s)",
                    TIME.format(outage.start()),
                    seconds(outage.length()),
                    outage.ongoing() ? " and not over" : "",
                    outage.failed(),
                    outage.cause())));
        }
        if (tally.outageCount() > outages.size()) {
            out.printf(
                    Locale.ROOT,
                    "  and %d shorter outages; %.2f s in all%n",
                    tally.outageCount() - outages.size(),
                    seconds(tally.downtime()));
        }
        tally.answeredBy().forEach((who, count) -> out.println("  answered by " + Terminal.plain(who) + ": " + count));
    }

    static JsonNode json(Map<String, Tally> tallies) {
        ObjectNode root = JsonNodeFactory.instance.objectNode();
        ArrayNode probes = root.putArray("probes");
        tallies.forEach((url, tally) -> {
            ObjectNode probe = probes.addObject()
                    .put("url", url)
                    .put("sent", tally.sent())
                    .put("failed", tally.failed())
                    .put("p50Millis", tally.percentileMillis(50))
                    .put("p90Millis", tally.percentileMillis(90))
                    .put("p99Millis", tally.percentileMillis(99))
                    .put("maxMillis", tally.percentileMillis(100))
                    .put("outageCount", tally.outageCount())
                    .put("outageSeconds", seconds(tally.downtime()));
            ArrayNode outages = probe.putArray("outages");
            tally.outages()
                    .forEach(outage -> outages.addObject()
                            .put("start", TIME.format(outage.start()))
                            .put("seconds", seconds(outage.length()))
                            .put("failed", outage.failed())
                            .put("cause", outage.cause())
                            .put("ongoing", outage.ongoing()));
            ObjectNode answeredBy = probe.putObject("answeredBy");
            tally.answeredBy().forEach(answeredBy::put);
        });
        return root;
    }

    private static double seconds(Duration duration) {
        return duration.toMillis() / 1000.0;
    }
}
