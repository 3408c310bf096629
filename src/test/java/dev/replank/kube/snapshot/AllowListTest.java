package dev.replank.kube.snapshot;

import static org.assertj.core.api.Assertions.assertThat;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.ObjectMapper;
import com.fasterxml.jackson.databind.node.ObjectNode;
import dev.replank.api.ResourceField;
import dev.replank.api.Upgrade;
import dev.replank.cluster.Kind;
import dev.replank.cluster.Version;
import dev.replank.kube.codec.ObjectReader;
import java.io.IOException;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

class AllowListTest {
    @ParameterizedTest
    @ValueSource(strings = {"upgrade-format-1.json", "upgrade-format-1-stages.json"})
    void anUpgradeInASnapshotIsTheSameJobAtTheSameStage(String file) throws IOException {
        JsonNode stored = new ObjectMapper().readTree(ObjectReader.class.getResource(file));
        ((ObjectNode) stored.get("spec"))
                .put("addons", true)
                .putArray("include")
                .add("karpenter");

        Upgrade live = read(stored);
        Upgrade saved = read(Snapshot.item(Kind.UPGRADE, stored));

        assertThat(saved.spec().sameJobAs(live.spec())).isTrue();
        assertThat(saved.spec().controls()).isEqualTo(live.spec().controls());
        assertThat(saved.status())
                .usingRecursiveComparison()
                .ignoringFields("message", "reason")
                .isEqualTo(live.status());
    }

    @Test
    void aNewFieldOfTheSpecMustBeKeptOrNamedHere() {
        ObjectNode stored = new ObjectMapper().createObjectNode();
        ResourceField.SPEC.forEach(field -> stored.withObjectProperty("spec").put(field.name(), "x"));

        JsonNode saved = Snapshot.item(Kind.UPGRADE, stored).path("spec");

        assertThat(ResourceField.SPEC.stream().map(ResourceField::name).filter(name -> !saved.has(name)))
                .containsExactlyInAnyOrder("probe", "maxFailed", "gateQuery", "gateAlerts");
    }

    @Test
    void whatAUserOrAHookWroteIntoAnUpgradeStaysOut() throws IOException {
        JsonNode stored = new ObjectMapper().readTree("""
                {"metadata": {"name": "spring"}, "status": {"message": "hunter2", "unknown": "hunter2"},
                 "spec": {"to": "1.34", "maxFailed": 1, "probe": ["https://shop.example/?key=hunter2"],
                          "gateQuery": ["hunter2"], "gateAlerts": ["a=hunter2"], "unknown": "hunter2"}}
                """);

        JsonNode saved = Snapshot.item(Kind.UPGRADE, stored);

        assertThat(saved.toString()).doesNotContain("hunter2");
        assertThat(read(saved).spec().target().to()).isEqualTo(Version.parse("1.34"));
    }

    private static Upgrade read(JsonNode json) {
        return (Upgrade) new ObjectReader().read(Kind.UPGRADE, json);
    }
}
