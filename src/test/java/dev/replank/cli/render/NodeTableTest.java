package dev.replank.cli.render;

import static org.assertj.core.api.Assertions.assertThat;

import com.fasterxml.jackson.databind.ObjectMapper;
import dev.replank.api.UpgradeSpec;
import dev.replank.cluster.Kind;
import dev.replank.cluster.cache.Store;
import dev.replank.kube.codec.ObjectReader;
import java.io.IOException;
import java.time.Instant;
import org.junit.jupiter.api.Test;

class NodeTableTest {
    @Test
    void aNodeIsInThePoolThatTheTableOfPoolsShows() throws IOException {
        var json = new ObjectMapper();
        var view = new Store();
        view.put(new ObjectReader().read(Kind.NODE, json.readTree("""
                {"metadata": {"name": "a", "uid": "a", "annotations": {"cluster.x-k8s.io/owner-kind": "MachineSet",
                  "cluster.x-k8s.io/owner-name": "web-x7k2p", "cluster.x-k8s.io/cluster-namespace": "fleet"}}}
                """)));

        var status = new NodeTable(view, UpgradeSpec.Scope.ALL, Instant.now()).addTo(json.createObjectNode());

        assertThat(status.findValuesAsText("pool")).containsExactly("web");
    }
}
