package dev.replank.kube.json;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.node.ObjectNode;
import dev.replank.model.BadInput;
import dev.replank.model.Kind;
import dev.replank.model.Progress;
import dev.replank.model.Request;
import dev.replank.model.Share;
import dev.replank.model.Strategy;
import dev.replank.model.Upgrade;
import java.time.Instant;
import java.util.ArrayList;
import java.util.List;
import java.util.Locale;
import net.jqwik.api.Arbitrary;
import net.jqwik.api.ForAll;
import net.jqwik.api.Property;
import net.jqwik.api.Provide;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class UpgradeJsonTest {
    private static final JsonNode SCHEMA = UpgradeJson.definition().at("/spec/versions/0/schema/openAPIV3Schema");
    private static final Upgrade FRESH = Yaml.read(Kind.UPGRADE, "spec: {to: '1.34'}");

    @Provide
    Arbitrary<Request> requests() {
        return AnyRecord.of(Request.class);
    }

    @Provide
    Arbitrary<Progress> progresses() {
        return AnyRecord.of(Progress.class);
    }

    @Property(tries = 300, seed = "1")
    void roundTripsAndFitsTheDefinition(@ForAll("requests") Request request, @ForAll("progresses") Progress progress) {
        ObjectNode object = UpgradeJson.manifest("u", request);
        object.set("status", UpgradeJson.status(FRESH, progress, Instant.EPOCH));
        Upgrade read = (Upgrade) new ObjectReader().read(Kind.UPGRADE, object);
        assertThat(read.request()).isEqualTo(request);
        assertThat(read.progress()).isEqualTo(progress);
        assertThat(misfits("", object.without("metadata"), SCHEMA)).isEmpty();
    }

    @Test
    void theCheckAgainstTheDefinitionFindsWhatWouldBePrunedOrRefused() {
        assertThat(misfits("", Yaml.json("{spec: {strategy: x, to: 1}, status: {turns: [{extra: 1}]}}"), SCHEMA))
                .containsExactly("/spec/strategy", "/spec/to", "/status/turns/extra");
    }

    @Test
    void aPlatformsNoteMayComeBeforeAnyProgress() {
        JsonNode noted = Yaml.json("{metadata: {name: u, uid: a}, spec: {}, status: {notes: {platform: eks}}}");

        assertThat(((Upgrade) new ObjectReader().read(Kind.UPGRADE, noted)).progress())
                .isEqualTo(Progress.NONE);
    }

    @Test
    void absentFieldsTakeTheFlagsDefaults() {
        assertThat(FRESH.progress()).isEqualTo(Progress.NONE);
        assertThat(FRESH.request().scope()).isEqualTo(Request.Scope.ALL);
        assertThat(FRESH.request().pace()).isEqualTo(new Request.Pace(Strategy.SURGE, Share.of(1), Share.of(0)));
        assertThat(FRESH.request().timeouts()).isEqualTo(Request.Timeouts.DEFAULT);
        Request patient = UpgradeJson.request(Yaml.json("{strategy: in-place, readyTimeout: 1h, pool: workers}"));
        assertThat(patient.pace()).isEqualTo(new Request.Pace(Strategy.IN_PLACE, Share.of(0), Share.of(1)));
        assertThat(patient.timeouts().drain()).hasHours(1);
        assertThat(patient.scope().pools()).containsExactly("workers");
    }

    @ParameterizedTest
    @CsvSource(delimiter = '|', textBlock = """
            spec: {to: 1.30} | Put the version in quotes
            spec: {pools: [a]} | spec.pools is not a field
            spec: {nodeTimeout: soon} | spec.nodeTimeout
            spec: {maxSurge: 0, maxUnavailable: 0} | both 0
            status: {phase: Dancing} | status.phase
            {spec: {window: x}, status: {formatVersion: 2, phase: Paused}} | written by a newer replank
            """)
    void anUnfinishedUpgradeThatCannotBeReadIsAnError(String yaml, String cause) {
        assertThatThrownBy(() -> Yaml.read(Kind.UPGRADE, yaml))
                .isInstanceOf(BadInput.class)
                .hasMessageStartingWith("Upgrade cart: ")
                .hasMessageContaining(cause);
    }

    @Test
    void aFinishedUpgradeThatCannotBeReadIsStillFinished() {
        Upgrade old = Yaml.read(Kind.UPGRADE, "{spec: {to: soon}, status: {phase: Complete}}");
        assertThat(old.finished()).isTrue();
        assertThat(old.progress().message()).contains("spec.to");
    }

    @Test
    void theConditionKeepsItsTimeUntilItChanges() {
        Upgrade upgrade = FRESH;
        List<String> seen = new ArrayList<>();
        for (Progress.Phase phase : List.of(
                Progress.Phase.RUNNING, Progress.Phase.FINISHING, Progress.Phase.COMPLETE, Progress.Phase.COMPLETE)) {
            ObjectNode object = UpgradeJson.manifest("u", upgrade.request());
            object.set(
                    "status",
                    UpgradeJson.status(upgrade, Progress.NONE.in(phase, ""), Instant.ofEpochSecond(seen.size() + 1)));
            JsonNode condition = object.at("/status/conditions/0");
            seen.add(condition.get("status").asText() + " "
                    + Instant.parse(condition.get("lastTransitionTime").asText())
                            .getEpochSecond());
            upgrade = (Upgrade) new ObjectReader().read(Kind.UPGRADE, object);
        }
        assertThat(seen).containsExactly("False 1", "False 1", "True 3", "True 3");
    }

    /** The paths that the schema lacks, or whose values break its types, enums or patterns. */
    private static List<String> misfits(String path, JsonNode value, JsonNode schema) {
        String type = value.isInt() ? "integer" : value.getNodeType().name().toLowerCase(Locale.ROOT);
        boolean fits = schema.has("x-kubernetes-int-or-string")
                ? value.isInt() || value.isTextual()
                : schema.path("type").asText().equals(type);
        fits &= !schema.has("enum") || schema.get("enum").valueStream().anyMatch(value::equals);
        fits &= !schema.has("pattern")
                || value.asText().matches(schema.get("pattern").asText());
        if (!fits) {
            return List.of(path);
        }
        List<String> found = new ArrayList<>();
        value.properties()
                .forEach(field -> found.addAll(misfits(
                        path + "/" + field.getKey(),
                        field.getValue(),
                        schema.path("properties").path(field.getKey()))));
        if (value.isArray()) {
            value.forEach(item -> found.addAll(misfits(path, item, schema.path("items"))));
        }
        return found;
    }
}
