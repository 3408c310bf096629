package dev.replank.cli.render;

import com.fasterxml.jackson.databind.node.ArrayNode;
import com.fasterxml.jackson.databind.node.JsonNodeFactory;
import com.fasterxml.jackson.databind.node.ObjectNode;
import dev.replank.cluster.Ref;
import dev.replank.plan.DrainerForecast;
import dev.replank.plan.FindingGroup;
import dev.replank.plan.Forecast;
import dev.replank.plan.Plan;
import dev.replank.plan.SpeedUp;
import dev.replank.rules.Acceptance;
import dev.replank.rules.Finding;
import dev.replank.rules.disruption.Drainer;
import dev.replank.text.Words;
import java.time.Duration;
import java.util.Objects;
import java.util.stream.Stream;

/** A plan for programs. */
public final class PlanJson {
    private PlanJson() {}

    public static ObjectNode of(Plan plan) {
        Forecast forecast = plan.forecast();
        ObjectNode json = JsonNodeFactory.instance
                .objectNode()
                .put("verdict", Words.of(plan.verdict()))
                .put("moves", forecast.moves())
                .put("repeatMoves", forecast.repeatMoves())
                .put("peakExtraNodes", forecast.peakExtraNodes())
                .put("estimatedSeconds", seconds(forecast.time()))
                .put("assumptions", plan.assumptions())
                .put("simulation", forecast.skippedNodes() == 0 ? "exhaustive" : "fast")
                .put("skippedNodes", forecast.skippedNodes())
                .put("strategy", plan.spec().rollingUpdate().strategy().toString())
                .put("controlPlane", Objects.toString(plan.controlPlane(), null))
                .put("upgradesControlPlane", plan.upgradesControlPlane())
                .put("resumes", plan.resumes() == null ? null : plan.resumes().name());
        PoolTable.fill(json.putArray("pools"), plan.pools());
        ArrayNode findings = json.putArray("findings");
        plan.findingGroups().forEach(group -> fill(findings.addObject(), group, Acceptance.of(plan.spec())));
        fillDown(json, forecast);
        DrainerForecast drainer = plan.drainer();
        if (drainer != null) {
            ObjectNode entry = json.putObject("drainer").put("nodes", drainer.nodes());
            drainer.drainers().stream().map(Drainer::name).distinct().forEach(entry.putArray("names")::add);
            fill(entry.putObject("with"), drainer.with());
            fill(entry.putObject("without"), drainer.without());
        }
        ArrayNode order = json.putArray("order");
        forecast.order()
                .forEach((pool, nodes) ->
                        nodes.forEach(order.addObject().put("pool", pool).putArray("nodes")::add));
        SpeedUp speedUp = plan.speedUp();
        if (speedUp == null) {
            json.putNull("faster");
        } else {
            json.putObject("faster")
                    .put("flag", speedUp.flag())
                    .put("value", speedUp.value())
                    .put("estimatedSeconds", seconds(speedUp.time()))
                    .put("rehearsed", speedUp.simulated());
        }
        return json;
    }

    /** For a plan that has been narrowed to the namespace. It leaves out the figures of the whole cluster. */
    public static ObjectNode of(String namespace, Plan plan) {
        ObjectNode json = of(plan).retain("verdict", "strategy", "simulation", "findings", "down", "drainer")
                .put("namespace", namespace);
        if (json.get("drainer") instanceof ObjectNode drainer) {
            drainer.remove("nodes");
            Stream.of("with", "without")
                    .forEach(side -> drainer.withObjectProperty(side).retain("down", "stalls"));
        }
        return json;
    }

    private static void fill(ObjectNode json, FindingGroup group, Acceptance acceptance) {
        Finding summary = group.summary();
        json.put("severity", summary.blocks() ? "blocker" : "warning")
                .put("code", summary.code().toString())
                .put("object", summary.object().toString())
                .put("message", summary.message())
                .put("fix", summary.fix())
                .put("accepted", summary.severity() == Finding.Severity.ACCEPTED);
        if (summary.blocks() && acceptance.canAccept(summary.code())) {
            json.put("accept", Acceptance.tokenFor(summary));
        }
        ArrayNode objects = json.putArray("objects");
        group.findings().forEach(finding -> objects.add(finding.object().toString()));
        if (group.findings().stream().map(Finding::message).distinct().count() > 1) {
            ArrayNode messages = json.putArray("messages");
            group.findings().forEach(finding -> messages.add(finding.message()));
        }
    }

    private static void fill(ObjectNode json, Forecast forecast) {
        json.put("moves", forecast.moves()).put("estimatedSeconds", seconds(forecast.time()));
        fillDown(json, forecast);
        forecast.stalls().stream().map(Ref::toString).forEach(json.putArray("stalls")::add);
    }

    private static void fillDown(ObjectNode json, Forecast forecast) {
        ArrayNode down = json.putArray("down");
        forecast.downtime()
                .forEach((workload, time) ->
                        down.addObject().put("object", workload.toString()).put("seconds", seconds(time)));
    }

    /** Rounded up, so that a moment of downtime does not read as none. */
    private static long seconds(Duration time) {
        return time.plusNanos(999_999_999).toSeconds();
    }
}
