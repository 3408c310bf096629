package dev.replank.cli.notice;

import static org.assertj.core.api.Assertions.assertThat;

import com.fasterxml.jackson.databind.JsonNode;
import dev.replank.cli.render.ExitCode;
import dev.replank.cluster.Invocation;
import java.util.ArrayList;
import java.util.List;
import org.junit.jupiter.api.Test;

class AnnouncerTest {
    @Test
    void aFleetThatStopsBeforeAClustersRunSaysSoOnce() {
        List<JsonNode> lines = new ArrayList<>();
        var announcer = new Announcer(null, lines::add);
        announcer.aimAt("prod", Invocation.NONE);
        announcer.notRun("blocked", "", "Deployment shop/db has one replica.");

        announcer.stopsFleet();
        announcer.stopsFleet();
        announcer.finish(ExitCode.BLOCKED);

        assertThat(lines).extracting(line -> line.path("event").asText()).containsExactly("halt", "result");
        assertThat(lines.get(0).path("text").asText())
                .startsWith("replank: blocked. Upgrade in context `prod`.")
                .contains("shop/db", "No later context");
    }
}
