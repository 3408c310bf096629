package dev.replank.kube.json;

import static org.assertj.core.api.Assertions.assertThat;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.ObjectMapper;
import dev.replank.model.Kind;
import dev.replank.model.Upgrade;
import java.io.IOException;
import java.time.Instant;
import org.junit.jupiter.api.Test;

/** What an earlier replank stored must open whole. Never edit these files: add one for each new format. */
class StoredFormatTest {
    @Test
    void anUpgradeOfFormatOneLosesNothing() throws IOException {
        JsonNode stored = new ObjectMapper().readTree(getClass().getResource("upgrade-format-1.json"));

        var upgrade = (Upgrade) new ObjectReader().read(Kind.UPGRADE, stored);

        assertThat(UpgradeJson.spec(upgrade.request())).isEqualTo(stored.get("spec"));
        assertThat(UpgradeJson.status(upgrade, upgrade.progress(), Instant.EPOCH))
                .isEqualTo(stored.get("status"));
    }
}
