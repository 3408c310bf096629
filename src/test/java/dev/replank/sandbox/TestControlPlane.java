package dev.replank.sandbox;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.StandardOpenOption;
import java.util.ArrayList;
import java.util.List;
import java.util.UUID;

/** The sandbox's control plane, with a restricted and audited user, seeded data, and recovery from a test's faults. */
public final class TestControlPlane extends ControlPlane {
    public static final String RESTRICTED_USER = "restricted";

    private final EtcdSeed seed;
    private final Path auditPolicy;
    private final String restrictedToken = UUID.randomUUID().toString();
    private volatile boolean controllersSawOutage;
    private volatile String extraAdmission = "";

    TestControlPlane(Programs programs, Path folder, EtcdSeed seed) throws IOException {
        super(programs, folder);
        this.seed = seed;
        Files.writeString(tokens, restrictedToken + "," + RESTRICTED_USER + ",2\n", StandardOpenOption.APPEND);
        auditPolicy = Files.writeString(folder.resolve("audit.yaml"), """
    apiVersion: audit.k8s.io/v1
    kind: Policy
    omitStages: [RequestReceived]
    rules: [{level: Metadata, users: [%s]}]
    """.formatted(RESTRICTED_USER));
    }

    @Override
    void start() throws IOException {
        seed.fill(folder.resolve("etcd"), "default", peerUrl);
        super.start();
        writeKubeconfig(restrictedKubeconfig(), restrictedToken);
    }

    /** Plain HTTP. */
    public String etcdUrl() {
        return etcdUrl;
    }

    Path restrictedKubeconfig() {
        return folder.resolve("restricted.kubeconfig");
    }

    /** Every request of the restricted user, one JSON object a line. */
    public Path auditLog() {
        return folder.resolve("audit.log");
    }

    /** Restarts everything but etcd with one more admission plugin, until the next {@link #recover}. */
    public void enableAdmission(String plugin) {
        extraAdmission = plugin;
        switchTo(programs());
    }

    /** Ends any outage. Controllers that saw one start afresh, or their caches could lag for half a minute. */
    void recover() {
        if (!extraAdmission.isEmpty()) {
            enableAdmission("");
        }
        startApiServer();
        if (controllersSawOutage) {
            List.of("kube-scheduler", "kube-controller-manager").forEach(this::kill);
            launchControllers();
        }
    }

    @Override
    public void killApiServer() {
        controllersSawOutage = true;
        super.killApiServer();
    }

    @Override
    void launchControllers() {
        controllersSawOutage = false;
        super.launchControllers();
    }

    @Override
    List<String> apiServerFlags() {
        var flags = new ArrayList<>(super.apiServerFlags());
        flags.add("--audit-policy-file=" + auditPolicy);
        flags.add("--audit-log-path=" + auditLog());
        flags.add("--enable-admission-plugins=" + extraAdmission);
        return flags;
    }
}
