package dev.replank.platform.eks;

import dev.replank.kube.Machine;
import dev.replank.kube.Whereabouts;
import dev.replank.model.Invocation;
import dev.replank.model.Meta;
import dev.replank.model.Node;
import dev.replank.model.Request;
import dev.replank.model.Resources;
import dev.replank.model.Selector;
import dev.replank.model.Strategy;
import dev.replank.model.Version;
import dev.replank.platform.aws.Moto;
import dev.replank.platform.cloud.Cloud;
import dev.replank.platform.cloud.Site;
import dev.replank.platform.contract.Mishaps;
import dev.replank.platform.contract.Rig;
import dev.replank.sandbox.MachineSpec;
import java.io.IOException;
import java.net.URI;
import java.time.Instant;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.stream.Collectors;
import software.amazon.awssdk.auth.credentials.AwsBasicCredentials;
import software.amazon.awssdk.auth.credentials.StaticCredentialsProvider;
import software.amazon.awssdk.awscore.client.builder.AwsClientBuilder;
import software.amazon.awssdk.awscore.client.builder.AwsSyncClientBuilder;
import software.amazon.awssdk.http.urlconnection.UrlConnectionHttpClient;
import software.amazon.awssdk.regions.Region;
import software.amazon.awssdk.services.autoscaling.AutoScalingClient;
import software.amazon.awssdk.services.ec2.Ec2Client;
import software.amazon.awssdk.services.eks.EksClient;
import software.amazon.awssdk.services.ssm.SsmClient;

/** The fake EKS with no Kubernetes behind it: notes are a map, and what EKS does later it does at once, unless it is stalled. */
final class PaperCluster implements Fleet, Kubernetes, AutoCloseable {
    /** Only ever compared, never called. */
    static final String ENDPOINT = "https://ABC123.eks.invalid";

    final Mishaps mishaps = new Mishaps();
    final FakeEks eks = new FakeEks(mishaps, this, ENDPOINT);
    final Map<String, String> notes = new ConcurrentHashMap<>();
    final List<String> told = new ArrayList<>();
    final Clients clients;
    volatile boolean drains = true;

    private final List<Runnable> putOff = new CopyOnWriteArrayList<>();
    private volatile boolean stalled;

    PaperCluster() throws IOException, InterruptedException {
        AutoScalingClient autoScaling = client(AutoScalingClient.builder());
        Ec2Client ec2 = client(Ec2Client.builder());
        SsmClient ssm = client(SsmClient.builder());
        clients = new Clients(Moto.REGION, client(EksClient.builder()), () -> autoScaling, () -> ec2, () -> ssm);
    }

    /** The version may be empty. */
    static Request request(Strategy strategy, String to, String image, String... pools) {
        return new Request(
                new Request.Target(Version.read(to).orElse(null), image, false),
                new Request.Scope(List.of(pools), Selector.EVERYTHING, ""),
                Request.Pace.of(strategy, null, null),
                Request.Timeouts.DEFAULT,
                List.of());
    }

    static Whereabouts kubeconfig(String entry, String server, String... arguments) {
        return new Whereabouts("mine", entry, URI.create(server), List.of(arguments), Map.of());
    }

    /** As a new process would. */
    Cloud open(Request request) {
        var site = new Site(
                null,
                new Invocation(List.of("--context", "my prod"), List.of(), List.of()),
                request,
                machines(),
                new Site.Overrides("prod", "", "", "", ""),
                Map.of(),
                null,
                told::add);
        return new EksCloud(site, this, new Locator(clients, kubeconfig("", ENDPOINT), machines()), () -> {});
    }

    EksCluster prod() {
        return new EksCluster(clients, "prod");
    }

    /** A group whose launch template names an AMI at 1.33.4. Gives the template's id. */
    String givenCustom(String name, String userData) {
        String template = eks.template(name, eks.ami(name + "-1.33.4", "x86_64"), userData);
        eks.given(name, group -> group.launchTemplate(spec -> spec.id(template).version("1")));
        return template;
    }

    long count(String operation) {
        return mishaps.calls().stream().filter(operation::equals).count();
    }

    void stall() {
        stalled = true;
    }

    void goOn() {
        stalled = false;
        putOff.forEach(Runnable::run);
        putOff.clear();
    }

    @Override
    public void later(Runnable work) {
        if (stalled) {
            putOff.add(work);
        } else {
            work.run();
        }
    }

    @Override
    public void upgradeControlPlane() {}

    @Override
    public void add(MachineSpec machine) {}

    @Override
    public boolean drain(String machine) {
        return drains;
    }

    @Override
    public void remove(String machine) {}

    @Override
    public Optional<String> note(String key) {
        return Optional.ofNullable(notes.get(key));
    }

    @Override
    public Map<String, String> notesUnder(String prefix) {
        return notes.keySet().stream()
                .filter(key -> key.startsWith(prefix))
                .collect(Collectors.toMap(key -> key.substring(prefix.length()), notes::get));
    }

    @Override
    public void keep(String key, String value) {
        notes.put(key, value);
    }

    /** A node's UID is its name. */
    @Override
    public List<Machine> machines() {
        return eks.groups.machines().stream()
                .map(spec -> new Machine(
                        new Node(
                                Meta.of("", spec.name(), spec.name(), Instant.EPOCH)
                                        .withLabels(spec.labels()),
                                false,
                                List.of(),
                                Resources.NONE,
                                Version.parse(spec.version()),
                                "",
                                Node.Readiness.READY,
                                List.of()),
                        spec.identity().providerId(),
                        "",
                        Map.of()))
                .toList();
    }

    @Override
    public void close() {
        List.of(
                        clients.eks(),
                        clients.autoScaling().get(),
                        clients.ec2().get(),
                        clients.ssm().get())
                .forEach(client -> client.close());
        eks.close();
    }

    private <B extends AwsClientBuilder<B, C> & AwsSyncClientBuilder<B, C>, C> C client(B builder) {
        return builder.endpointOverride(URI.create(eks.url()))
                .region(Region.of(Moto.REGION))
                .credentialsProvider(StaticCredentialsProvider.create(AwsBasicCredentials.create("dummy", Rig.SECRET)))
                .httpClientBuilder(UrlConnectionHttpClient.builder())
                .build();
    }
}
