package dev.replank.cli;

import com.fasterxml.jackson.databind.node.ArrayNode;
import com.fasterxml.jackson.databind.node.JsonNodeFactory;
import com.fasterxml.jackson.databind.node.ObjectNode;
import dev.replank.cli.options.FleetOptions;
import dev.replank.cli.options.OutputOptions;
import dev.replank.cli.render.ExitCode;
import dev.replank.cli.render.FleetRow;
import dev.replank.kube.client.Connection;
import dev.replank.rules.Fault;
import dev.replank.text.Words;
import dev.replank.upgrade.HealthCheck;
import java.time.Instant;
import java.util.Objects;
import java.util.TreeMap;
import java.util.stream.Collectors;
import picocli.CommandLine.Command;
import picocli.CommandLine.Mixin;

@Command(
        name = "check",
        description = {
            "Say whether the cluster is healthy, and name each fault.",
            "It looks at the API server, nodes, critical pods, replicas, released pods, version skew and certificates, and writes nothing."
        },
        exitCodeList = {
            "0:No fault was found.",
            "1:There are faults, or the API server cannot be reached.",
            "2:Bad usage or input."
        },
        footer = {"  replank check", "  replank check --context prod -o json", "  replank check --contexts 'prod-*'"})
final class CheckCommand extends ClusterCommand {
    private static final int SHOWN_OF_A_CODE = 10;

    @Mixin
    OutputOptions output = new OutputOptions();

    @Mixin
    FleetOptions fleet = new FleetOptions();

    @Override
    public Integer call() {
        boolean json = output.isJson();
        if (isFleet(fleet)) {
            return new FleetSurvey(members(fleet), out(), err()).run(FleetSurvey.READS_AT_ONCE, json ? "json" : "text");
        }
        try (Connection connection = untried()) {
            HealthCheck health = HealthCheck.of(connection, Instant.now());
            summarize(() -> FleetRow.of(health));
            if (json) {
                OutputOptions.print(out(), json(connection.contextName(), health));
            } else {
                printText(connection.contextName(), health);
            }
            return health.faults.isEmpty() ? ExitCode.DONE : ExitCode.FAILED;
        }
    }

    private void printText(String context, HealthCheck health) {
        String version = health.controlPlane == null ? "" : " (" + health.controlPlane + ")";
        String count = health.faults.isEmpty() ? "no fault found" : Words.count(health.faults.size(), "fault");
        print("Context " + context + version + ": " + count + ".");
        var byCode = health.faults.stream().collect(Collectors.groupingBy(Fault::code));
        new TreeMap<>(byCode).forEach((code, faults) -> {
            String cause = " (" + Words.of(code) + ")";
            faults.stream()
                    .limit(SHOWN_OF_A_CODE)
                    .forEach(fault -> print("  " + fault.object() + cause + ". " + fault.message()));
            if (faults.size() > SHOWN_OF_A_CODE) {
                print("  And " + (faults.size() - SHOWN_OF_A_CODE) + " more" + cause + ", which -o json lists.");
            }
        });
        if (!health.checked.isEmpty()) {
            print("Checked: " + String.join(", ", health.checked) + ".");
        }
        health.notChecked.forEach(subject -> print("Not checked: " + subject + "."));
    }

    private static ObjectNode json(String context, HealthCheck health) {
        ObjectNode json = JsonNodeFactory.instance.objectNode();
        json.put("healthy", health.faults.isEmpty()).put("context", context);
        json.put("controlPlane", Objects.toString(health.controlPlane, null));
        ArrayNode faults = json.putArray("faults");
        health.faults.forEach(fault -> faults.addObject()
                .put("code", Words.of(fault.code()))
                .put("object", fault.object().toString())
                .put("message", fault.message()));
        health.checked.forEach(json.putArray("checked")::add);
        health.notChecked.forEach(json.putArray("notChecked")::add);
        return json;
    }
}
