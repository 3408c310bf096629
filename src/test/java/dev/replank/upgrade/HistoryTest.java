package dev.replank.upgrade;

import static org.assertj.core.api.Assertions.assertThat;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.ObjectMapper;
import dev.replank.api.Upgrade;
import dev.replank.cluster.Kind;
import dev.replank.kube.UpgradeResource;
import dev.replank.kube.codec.ObjectReader;
import java.io.IOException;
import java.util.List;
import org.junit.jupiter.api.Test;

class HistoryTest {
    private static final String GENERATED =
            "{\"manager\": \"%s\", \"operation\": \"Update\", \"fieldsV1\": {\"f:metadata\": {\"f:generateName\": {}}}}";
    private static final String BY_REPLANK = "\"managedFields\": [" + GENERATED.formatted("replank") + "]";
    private static final String BY_KUBECTL = "\"managedFields\": [" + GENERATED.formatted("kubectl-create") + "]";

    @Test
    void prunesTheOldestFinishedAndNeverAnUnfinishedOne() throws IOException {
        var history = new History(List.of(
                upgrade(3, "Complete", BY_REPLANK),
                upgrade(1, "Halted", BY_REPLANK),
                upgrade(2, "RolledBack", BY_REPLANK),
                upgrade(4, "Complete", BY_REPLANK)));

        assertThat(names(history.all())).containsExactly("day-2", "day-3", "day-4", "day-1");
        assertThat(names(history.beyond(1))).containsExactly("day-2", "day-3");
        assertThat(names(history.beyond(0))).containsExactly("day-2", "day-3", "day-4");
        assertThat(history.beyond(9)).isEmpty();
    }

    @Test
    void leavesWhatSomeoneElseMadeOrHasAdopted() throws IOException {
        var history = new History(List.of(
                upgrade(1, "Complete", BY_KUBECTL),
                upgrade(2, "Complete", "\"managedFields\": []"),
                upgrade(
                        3,
                        "Complete",
                        BY_REPLANK.replace("}]", "}, {\"manager\": \"flux\", \"operation\": \"Apply\"}]")),
                upgrade(
                        4,
                        "Complete",
                        BY_REPLANK
                                + ", \"annotations\": {\"kubectl.kubernetes.io/last-applied-configuration\": \"{}\"}"),
                upgrade(
                        5,
                        "Complete",
                        BY_REPLANK
                                + ", \"ownerReferences\": [{\"kind\": \"CronJob\", \"name\": \"monthly\", \"uid\": \"1\"}]"),
                upgrade(6, "Complete", BY_REPLANK),
                upgrade(7, "Complete", BY_KUBECTL)));

        assertThat(names(history.beyond(0))).containsExactly("day-6");
    }

    @Test
    void keepsTheLatestWhileAnOlderOneWouldPassForIt() throws IOException {
        var history = new History(List.of(
                upgrade(1, "Complete", BY_KUBECTL),
                upgrade(2, "Complete", BY_REPLANK),
                upgrade(3, "Complete", BY_REPLANK)));

        assertThat(names(history.beyond(0))).containsExactly("day-2");
    }

    private static UpgradeResource upgrade(int day, String phase, String metadata) throws IOException {
        JsonNode json = new ObjectMapper().readTree("""
                {"metadata": {"name": "day-%1$d", "uid": "%1$d", "creationTimestamp": "2026-01-0%1$dT10:00:00Z", %3$s},
                 "spec": {"to": "1.34"},
                 "status": {"phase": "%2$s", "start": {"horizon": {"newest": "1970-01-01T00:00:00Z"},
                   "pools": [{"name": "workers", "size": 2, "version": "v1.33.4"}]}}}
                """.formatted(day, phase, metadata));
        Upgrade read = (Upgrade) new ObjectReader().read(Kind.UPGRADE, json);
        assertThat(read.hasBegun()).as(read.status().message()).isTrue();
        return new UpgradeResource(json, read, "");
    }

    private static List<String> names(List<UpgradeResource> resources) {
        return resources.stream().map(resource -> resource.ref().name()).toList();
    }
}
