package dev.replank.provider.eks;

import static dev.replank.provider.contract.FakeServer.JSON;
import static org.assertj.core.api.Assertions.assertThat;

import com.fasterxml.jackson.databind.node.ObjectNode;
import dev.replank.provider.contract.FakeServer;
import dev.replank.provider.contract.FakeServer.Answered;
import dev.replank.provider.contract.FakeServer.Asked;
import dev.replank.provider.contract.Mishaps;
import dev.replank.provider.support.AwsModel;
import dev.replank.provider.support.Moto;
import dev.replank.sandbox.MachineSpec;
import java.io.IOException;
import java.net.URI;
import java.nio.charset.StandardCharsets;
import java.util.Base64;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.function.Consumer;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import software.amazon.awssdk.services.ec2.Ec2Client;
import software.amazon.awssdk.services.eks.EksClient;
import software.amazon.awssdk.services.eks.model.CreateNodegroupRequest;
import software.amazon.awssdk.services.eks.model.Nodegroup;

/**
 * EKS and its neighbours, with the clusters {@code other} and {@code prod}. moto keeps clusters, node groups, AMIs and launch
 * templates. This front adds what moto lacks, and gives every list one item a page.
 */
final class FakeEks implements AutoCloseable {
    static final String ROLE = "arn:aws:iam::123456789012:role/nodes";
    static final String OLD_RELEASE = "1.33.4-20250920";

    private static final Map<String, String> OPERATIONS = Map.ofEntries(
            Map.entry("GET /clusters", "ListClusters"),
            Map.entry("GET /cluster-versions", "DescribeClusterVersions"),
            Map.entry("GET /addons/supported-versions", "DescribeAddonVersions"),
            Map.entry("GET /clusters/[^/]+", "DescribeCluster"),
            Map.entry("GET /clusters/prod/addons", "ListAddons"),
            Map.entry("GET /clusters/prod/addons/[^/]+", "DescribeAddon"),
            Map.entry("POST /clusters/prod/addons/[^/]+/update", "UpdateAddon"),
            Map.entry("POST /clusters/prod/insights", "ListInsights"),
            Map.entry("GET /clusters/prod/insights/[^/]+", "DescribeInsight"),
            Map.entry("GET /clusters/prod/updates", "ListUpdates"),
            Map.entry("POST /clusters/prod/updates", "UpdateClusterVersion"),
            Map.entry("GET /clusters/prod/updates/[^/]+", "DescribeUpdate"),
            Map.entry("GET /clusters/[^/]+/node-groups", "ListNodegroups"),
            Map.entry("POST /clusters/prod/node-groups", "CreateNodegroup"),
            Map.entry("GET /clusters/prod/node-groups/[^/]+", "DescribeNodegroup"),
            Map.entry("DELETE /clusters/prod/node-groups/[^/]+", "DeleteNodegroup"),
            Map.entry("POST /clusters/prod/node-groups/[^/]+/update-version", "UpdateNodegroupVersion"),
            Map.entry("POST /clusters/prod/node-groups/[^/]+/update-config", "UpdateNodegroupConfig"));

    /** By Kubernetes' version, for AL2023_x86_64_STANDARD. */
    final Map<String, String> recommended =
            new ConcurrentHashMap<>(Map.of("1.33", "1.33.5-20251209", "1.34", "1.34.3-20251209"));

    final FakeAddOns addOns;
    final FakeInsights insights = new FakeInsights();

    final Set<String> behindLoadBalancers = ConcurrentHashMap.newKeySet();
    final FakeUpdates updates;
    final FakeGroups groups;
    final Ec2Client ec2;

    private final Moto moto = Moto.fresh();
    private final EksClient eks = moto.client(EksClient.builder());
    private final Map<String, String> architectures = new ConcurrentHashMap<>();
    private final Mishaps mishaps;
    private final FakeInstances fleet;
    private final String endpoint;
    private final FakeServer server;
    private volatile String version = "1.33";

    FakeEks(Mishaps mishaps, FakeInstances fleet, String endpoint) throws IOException, InterruptedException {
        this.mishaps = mishaps;
        this.fleet = fleet;
        this.endpoint = endpoint;
        ec2 = moto.client(Ec2Client.builder());
        updates = new FakeUpdates(fleet);
        addOns = new FakeAddOns(updates);
        groups = new FakeGroups(moto, eks, ec2, fleet, updates, recommended);
        for (String name : List.of("other", "prod")) {
            eks.createCluster(ask -> ask.name(name).roleArn(ROLE).resourcesVpcConfig(vpc -> vpc.subnetIds("subnet-1")));
        }
        server = new FakeServer(this::answer);
    }

    String url() {
        return server.url();
    }

    /** A group that was there before the test, with one machine at 1.33.4 unless the shape says otherwise. */
    List<MachineSpec> given(String name, Consumer<CreateNodegroupRequest.Builder> shape) {
        var request = CreateNodegroupRequest.builder()
                .clusterName("prod")
                .nodegroupName(name)
                .nodeRole(ROLE)
                .subnets("subnet-1", "subnet-2")
                .amiType("AL2023_x86_64_STANDARD")
                .version("1.33")
                .releaseVersion(OLD_RELEASE)
                .scalingConfig(sizes -> sizes.minSize(0).desiredSize(1).maxSize(3));
        shape.accept(request);
        return groups.seed(request.build());
    }

    /** The fake reads Kubernetes' version from the end of the name. */
    String ami(String name, String architecture) {
        String id = ec2.registerImage(ask -> ask.name(name)).imageId();
        architectures.put(id, architecture);
        return id;
    }

    /** Its id. The AMI may be null. */
    String template(String name, String ami, String userData) {
        String encoded = Base64.getEncoder().encodeToString(userData.getBytes(StandardCharsets.UTF_8));
        return ec2.createLaunchTemplate(ask -> ask.launchTemplateName(name)
                        .launchTemplateData(data -> data.imageId(ami).userData(encoded)))
                .launchTemplate()
                .launchTemplateId();
    }

    /** The groups as moto has them. */
    List<Nodegroup> stored() {
        return eks.listNodegroups(ask -> ask.clusterName("prod")).nodegroups().stream()
                .map(name -> eks.describeNodegroup(
                                ask -> ask.clusterName("prod").nodegroupName(name))
                        .nodegroup())
                .toList();
    }

    void runs(String minor) {
        version = minor;
    }

    static Answered error(int code, String type, String message) {
        return new Answered(
                code,
                Map.of("Content-Type", "application/json", "X-Amzn-ErrorType", type),
                JSON.createObjectNode().put("message", message).toString());
    }

    static Answered ok(String field, Object value) {
        return Answered.json(200, JSON.valueToTree(Map.of(field, value)));
    }

    @Override
    public void close() {
        eks.close();
        ec2.close();
        server.close();
    }

    private Answered answer(Asked asked) throws Exception {
        String operation = operationOf(asked);
        AwsModel.check(operation, asked);
        Mishaps.Fate fate = mishaps.before(operation);
        if (fate != Mishaps.Fate.PASS) {
            return Moto.refusal(asked, fate);
        }
        Answered answer = act(operation, asked);
        mishaps.after(operation);
        return answer;
    }

    private static String operationOf(Asked asked) {
        return switch (Moto.serviceOf(asked)) {
            case "eks" ->
                OPERATIONS.entrySet().stream()
                        .filter(each -> (asked.method() + " " + asked.path()).matches(each.getKey()))
                        .findFirst()
                        .orElseThrow()
                        .getValue();
            case "ssm" -> asked.headers().getFirst("X-Amz-Target").replace("AmazonSSM.", "");
            default -> asked.form().get("Action");
        };
    }

    private Answered act(String operation, Asked asked) throws Exception {
        String[] path = asked.path().split("/", -1);
        return switch (operation) {
            case "ListClusters", "ListNodegroups" ->
                moto.forward(new Asked(
                        "GET",
                        URI.create(asked.uri() + (asked.query().isEmpty() ? "?" : "&") + "maxResults=1"),
                        asked.headers(),
                        ""));
            case "DescribeCluster" -> cluster(path[2], moto.forward(asked));
            case "DescribeClusterVersions" ->
                page(
                        asked,
                        "clusterVersions",
                        Stream.of("1.33", "1.35", "1.34")
                                .map(minor -> Map.of("clusterVersion", minor, "versionStatus", "STANDARD_SUPPORT"))
                                .toList());
            case "ListAddons" -> page(asked, "addons", addOns.names());
            case "DescribeAddon" -> addOns.describe(path[4]);
            case "DescribeAddonVersions" ->
                page(
                        asked,
                        "addons",
                        FakeAddOns.offered(
                                asked.query().get("addonName"), asked.query().get("kubernetesVersion")));
            case "UpdateAddon" -> addOns.update(path[4], asked, version);
            case "ListInsights" ->
                page(
                        asked.json().path("nextToken").asInt(),
                        "insights",
                        insights.matching(asked.json().path("filter")));
            case "DescribeInsight" -> insights.describe(path[4]);
            case "ListUpdates" -> page(asked, "updateIds", updates.of(FakeUpdates.subjectOf(asked)));
            case "DescribeUpdate" -> updates.describe(FakeUpdates.subjectOf(asked), path[4]);
            case "UpdateClusterVersion" ->
                updates.start(
                        "",
                        "VersionUpdate",
                        asked,
                        () -> upgrade(asked.json().path("version").asText()));
            case "CreateNodegroup" -> groups.create(asked, version);
            case "DescribeNodegroup" -> groups.describe(path[4], asked);
            case "DeleteNodegroup" -> groups.delete(path[4]);
            case "UpdateNodegroupVersion" -> groups.updateVersion(path[4], asked, version);
            case "UpdateNodegroupConfig" -> groups.updateConfig(path[4], asked);
            case "GetParameter" -> parameter(asked.json().path("Name").asText());
            case "DescribeAutoScalingGroups" -> scalingGroup(asked.form().get("AutoScalingGroupNames.member.1"));
            case "DescribeImages" -> withArchitecture(asked.form().get("ImageId.1"), moto.forward(asked));
            case "CreateLaunchTemplateVersion" -> {
                // moto ignores the source, without which EC2 would make a version that has nothing but the AMI.
                assertThat(asked.form()).containsKeys("SourceVersion", "ClientToken");
                yield moto.forward(asked);
            }
            default -> moto.forward(asked);
        };
    }

    private Answered cluster(String name, Answered answer) throws IOException {
        if (answer.code() != 200 || !name.equals("prod")) {
            return answer;
        }
        var cluster = (ObjectNode) JSON.readTree(answer.body()).get("cluster");
        return ok(
                "cluster",
                cluster.put("status", updates.isBusy("") ? "UPDATING" : "ACTIVE")
                        .put("version", version)
                        .put("endpoint", endpoint));
    }

    private List<Map<String, Object>> upgrade(String minor) {
        assertThat(version + " to " + minor).isEqualTo("1.33 to 1.34");
        fleet.upgradeControlPlane();
        version = minor;
        return List.of();
    }

    private Answered parameter(String name) {
        if (name.endsWith("/Windows_Server-2022-English-Core-EKS_Optimized-1.33")) {
            return ok(
                    "Parameter", Map.of("Value", "{\"image_id\":\"ami-0a\",\"release_version\":\"1.33-2025.11.11\"}"));
        }
        return recommended.entrySet().stream()
                .filter(each -> name.equals("/aws/service/eks/optimized-ami/" + each.getKey()
                        + "/amazon-linux-2023/x86_64/standard/recommended/release_version"))
                .map(each -> ok("Parameter", Map.of("Value", each.getValue())))
                .findFirst()
                .orElse(Answered.json(400, "{\"__type\": \"ParameterNotFound\"}"));
    }

    /** moto forgets that of an AMI that was registered. */
    private Answered withArchitecture(String ami, Answered answer) {
        return new Answered(
                answer.code(),
                answer.headers(),
                answer.body()
                        .replace("<imageId>", "<architecture>" + architectures.get(ami) + "</architecture><imageId>"));
    }

    private Answered scalingGroup(String name) {
        String group = name.substring("eks-".length());
        String instances = groups.machinesOf(group).stream()
                .map(machine -> "<member><InstanceId>"
                        + machine.identity().providerId().replaceFirst(".*/", "") + "</InstanceId></member>")
                .collect(Collectors.joining());
        return new Answered(200, Map.of("Content-Type", "text/xml"), """
                <DescribeAutoScalingGroupsResponse><DescribeAutoScalingGroupsResult><AutoScalingGroups><member>
                <AutoScalingGroupName>%s</AutoScalingGroupName><Instances>%s</Instances><TargetGroupARNs>%s</TargetGroupARNs>
                </member></AutoScalingGroups></DescribeAutoScalingGroupsResult></DescribeAutoScalingGroupsResponse>
                """.formatted(
                name, instances, behindLoadBalancers.contains(group) ? "<member>targetgroup/shop</member>" : ""));
    }

    private static Answered page(Asked asked, String field, List<?> all) {
        return page(Integer.parseInt(asked.query().getOrDefault("nextToken", "0")), field, all);
    }

    private static Answered page(int at, String field, List<?> all) {
        ObjectNode page = JSON.valueToTree(Map.of(field, all.subList(at, Math.min(at + 1, all.size()))));
        return Answered.json(200, at + 1 < all.size() ? page.put("nextToken", Integer.toString(at + 1)) : page);
    }
}
