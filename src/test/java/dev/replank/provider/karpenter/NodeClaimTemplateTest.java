package dev.replank.provider.karpenter;

import static org.assertj.core.api.Assertions.assertThat;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.dataformat.yaml.YAMLMapper;
import dev.replank.cluster.Labels;
import dev.replank.cluster.Resources;
import dev.replank.kube.codec.Json;
import java.io.IOException;
import java.util.List;
import java.util.Map;
import java.util.stream.Collectors;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class NodeClaimTemplateTest {
    private static final String TYPE = "node.kubernetes.io/instance-type";
    private static final String CAPACITY = "karpenter.sh/capacity-type";
    private static final Map<String, String> OLD = Map.of(
            Labels.ZONE,
            "zone-b",
            TYPE,
            "c5.xlarge",
            CAPACITY,
            "spot",
            "karpenter.k8s.aws/instance-category",
            "c",
            "team",
            "web");

    @Test
    void itIsThePoolsPresentTemplateNarrowedToTheOldNode() throws IOException {
        JsonNode claim = write(
                pool("{key: karpenter.k8s.aws/instance-category, operator: In, values: [c, m], minValues: 2}"), OLD);

        assertThat(requirements(claim))
                .containsExactlyInAnyOrder(
                        "karpenter.k8s.aws/instance-category In c,m",
                        TYPE + " In c5.xlarge",
                        CAPACITY + " In spot",
                        Labels.ZONE + " In zone-b",
                        "tier In front",
                        "karpenter.sh/nodepool In apps",
                        "karpenter.k8s.aws/ec2nodeclass In default");
        assertThat(claim.findValues("minValues")).isEmpty();
        assertThat(claim.at("/spec/taints/0/key").asText()).isEqualTo("apps");
        assertThat(claim.at("/metadata/ownerReferences/0/uid").asText()).isEqualTo("u-1");
        assertThat(Json.texts(claim.at("/metadata/annotations")))
                .isEqualTo(Map.of(
                        "karpenter.sh/nodepool-hash",
                        "42",
                        "karpenter.sh/nodepool-hash-version",
                        "v3",
                        "karpenter.sh/do-not-disrupt",
                        "true",
                        "replank.dev/undo",
                        "v1 hold"));
    }

    @Test
    void whatTheTemplateNoLongerAdmitsIsLeftToKarpenterAtTheOldSize() throws IOException {
        JsonNode claim = write(
                pool("{key: karpenter.k8s.aws/instance-category, operator: In, values: [m]}, {key: " + CAPACITY
                        + ", operator: NotIn, values: [spot]}"),
                OLD);

        assertThat(requirements(claim))
                .contains(CAPACITY + " NotIn spot", Labels.ZONE + " In zone-b")
                .noneMatch(each -> each.startsWith(TYPE) || each.equals(CAPACITY + " In spot"));
        assertThat(Json.texts(claim.at("/spec/resources/requests")))
                .isEqualTo(Map.of("cpu", "3900m", "memory", "1024", "nvidia.com/gpu", "1"));
    }

    @Test
    void aRequirementOnALabelOfTheUsersBecomesALabel() throws IOException {
        JsonNode claim = write(
                pool(
                        "{key: team, operator: In, values: [db, web]}, {key: lane, operator: In, values: [slow]}, {key: rank, operator: Gt, values: ['4']}, {key: gone, operator: DoesNotExist}, {key: kubernetes.io/arch, operator: In, values: [arm64, amd64]}"),
                OLD);

        assertThat(Json.texts(claim.at("/metadata/labels")))
                .containsAllEntriesOf(Map.of("team", "web", "lane", "slow", "rank", "5"))
                .doesNotContainKeys("gone", "kubernetes.io/arch");
    }

    @Test
    void aReservedNodeMayBeReplacedOnDemand() throws IOException {
        assertThat(requirements(write(pool(""), Map.of(CAPACITY, "reserved"))))
                .contains(CAPACITY + " In reserved,on-demand");
    }

    @Test
    void aHoldInTheTemplateIsNotReplanksToLift() throws IOException {
        KarpenterPool pool = pool("");
        pool.template().withObject("/metadata/annotations").put("karpenter.sh/do-not-disrupt", "true");

        assertThat(new NodeClaim(write(pool, OLD)).isHeld()).isFalse();
    }

    @Test
    void limitsCountClaimsThatHaveNotLaunchedAndNotThoseThatAreGoing() throws IOException {
        JsonNode size = yaml("{cpu: '4', memory: 16Gi}");
        String meta = "metadata: {labels: {karpenter.sh/nodepool: apps}";
        var claims = List.of(
                new NodeClaim(yaml("{" + meta + "}, status: {capacity: " + size + "}}")),
                new NodeClaim(yaml("{" + meta + "}}")),
                new NodeClaim(yaml("{" + meta + ", deletionTimestamp: now}, status: {capacity: " + size + "}}")));

        assertThat(limited("{cpu: 12, nodes: 3}").limitPassedBy(claims, List.of(size)))
                .isEmpty();
        assertThat(limited("{nodes: 2}").limitPassedBy(claims, List.of(size)))
                .contains("limits.nodes is 2, and it would need 3");
        assertThat(limited("{memory: 40Gi}").limitPassedBy(claims, List.of(size)))
                .contains("limits.memory is 40Gi, and it would need 48Gi");
    }

    @ParameterizedTest
    @CsvSource({
        "amazon-eks-node-al2023-x86_64-standard-1.33-v20250610,1.33",
        "amazon-eks-gpu-node-1.31-v20250101,1.31",
        "bottlerocket-aws-k8s-1.34-x86_64-v1.47.0-6154605b,1.34",
        "Windows_Server-2022-English-Core-EKS_Optimized-1.32-2025.06.13,1.32",
        "golden-1.20,''"
    })
    void anAmisNameTellsItsVersion(String name, String version) throws IOException {
        assertThat(new NodeClass(yaml("{status: {amis: [{name: " + name + "}]}}")).shownVersions())
                .isEqualTo(version);
    }

    private static KarpenterPool limited(String limits) throws IOException {
        return new KarpenterPool(yaml("{metadata: {name: apps}, spec: {limits: " + limits + "}}"));
    }

    private static KarpenterPool pool(String requirements) throws IOException {
        return new KarpenterPool(yaml("""
            metadata:
              name: apps
              uid: u-1
              annotations: {karpenter.sh/nodepool-hash: "42", karpenter.sh/nodepool-hash-version: v3, owner: platform}
            spec:
              template:
                metadata: {labels: {tier: front}}
                spec:
                  nodeClassRef: {group: karpenter.k8s.aws, kind: EC2NodeClass, name: default}
                  taints: [{key: apps, effect: NoSchedule}]
                  requirements: [%s]
            """.formatted(requirements)));
    }

    private static JsonNode write(KarpenterPool pool, Map<String, String> labels) {
        var template = new NodeClaimTemplate(
                pool, labels, new Resources(3900, 1024, 58, Map.of("nvidia.com/gpu", 1L, "ephemeral-storage", 9L)));
        return template.write("apps-x", template.admitsInstanceType());
    }

    private static List<String> requirements(JsonNode claim) {
        return claim.at("/spec/requirements")
                .valueStream()
                .map(each ->
                        each.path("key").asText() + " " + each.path("operator").asText() + " "
                                + each.path("values")
                                        .valueStream()
                                        .map(JsonNode::asText)
                                        .collect(Collectors.joining(",")))
                .toList();
    }

    private static JsonNode yaml(String text) throws IOException {
        return new YAMLMapper().readTree(text);
    }
}
