package dev.replank.cli;

import dev.replank.cli.notice.NoticeSender;
import dev.replank.cli.notice.OperatorNotices;
import dev.replank.cli.options.LayoutOptions;
import dev.replank.cli.options.NotifyOptions;
import dev.replank.cli.options.PlatformOptions;
import dev.replank.cli.options.PrometheusOptions;
import dev.replank.cli.render.ExitCode;
import dev.replank.cli.render.OperatorLog;
import dev.replank.cli.render.ProgressPrinter;
import dev.replank.cluster.Ref;
import dev.replank.guard.Guard;
import dev.replank.guard.webhook.WebhookEndpoint;
import dev.replank.kube.client.ClusterError;
import dev.replank.kube.client.Connection;
import dev.replank.operator.Component;
import dev.replank.operator.Endpoints;
import dev.replank.operator.Metric;
import dev.replank.operator.Operator;
import dev.replank.provider.hooks.Hooks;
import dev.replank.provider.hooks.HooksProvider;
import dev.replank.provider.kubeadm.KubeadmProvider;
import dev.replank.text.BadInput;
import dev.replank.upgrade.BackupPolicy;
import dev.replank.upgrade.OwnPod;
import java.io.PrintWriter;
import java.net.InetSocketAddress;
import java.net.URI;
import java.nio.file.Path;
import java.time.Duration;
import java.time.Instant;
import java.util.ArrayList;
import java.util.List;
import java.util.Set;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.concurrent.CountDownLatch;
import java.util.concurrent.TimeUnit;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Command;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Option;

@Command(
        name = "operator",
        description = {
            "Carry out the cluster's Upgrade resources, until it is stopped.",
            "Of several replicas one drives at a time, and it or the command line can finish what the other began."
        },
        footer = {
            "  replank operator --hooks ./hooks",
            "  replank operator --guard",
            "  replank operator --platform kubeadm --backup-dir /backups"
        })
final class OperatorCommand extends ClusterCommand {
    /** The chart's startup probe passes meanwhile, and the pod is not ready. */
    private static final Duration API_SERVER_WAIT = Duration.ofMinutes(5);

    private static final int RETRY_SECONDS = 3;

    @Option(
            names = "--port",
            paramLabel = "PORT",
            description = "The port of /healthz, /readyz and /metrics; 0 for any free one. Default: 8080.")
    int port = 8080;

    @Option(
            names = "--bind",
            paramLabel = "ADDRESS",
            description = "The address to listen on. Default: every interface in a pod, else 127.0.0.1.")
    @Nullable
    String bind;

    @Option(
            names = "--replan-every",
            paramLabel = "DURATION",
            description = "How often to plan a blocked Upgrade again, and to look for released pods that are overdue. "
                    + "Default: 5m.")
    Duration replan = Duration.ofMinutes(5);

    @Mixin
    PlatformOptions platforms = new PlatformOptions();

    @Option(
            names = "--backup-dir",
            paramLabel = "DIR",
            description = "With --platform kubeadm: back the control plane up into this folder before upgrading it. "
                    + "Default: no backup.")
    @Nullable
    Path backupFolder;

    @Mixin
    PrometheusOptions prometheus = new PrometheusOptions();

    @Mixin
    LayoutOptions layouts = new LayoutOptions();

    @Mixin
    NotifyOptions notify = new NotifyOptions();

    @Option(
            names = "--guard",
            description = "Run the guard, an admission webhook that holds any tool's eviction until the pod's "
                    + "replacement is ready. It can run without --hooks or --platform.")
    boolean guard;

    @Option(
            names = "--guard-url",
            paramLabel = "URL",
            description = "For a guard outside the cluster: https://HOST:PORT, where the API server reaches it.")
    @Nullable
    URI guardUrl;

    @Option(
            names = "--guard-service",
            paramLabel = "NAME",
            description = "For a guard inside the cluster: the Service in its namespace that leads to it on port 443. "
                    + "Default: replank-guard.")
    String guardService = "replank-guard";

    @Option(
            names = "--guard-port",
            paramLabel = "PORT",
            description = "The port that the guard listens on. Default: that of --guard-url, else 8443.")
    @Nullable
    Integer guardPort;

    @Option(
            names = "--withdraw",
            paramLabel = "DURATION",
            description = "Have the guard take a replaced pod that has no preStop hook out of its Services this long "
                    + "before its eviction. Default: 0, off.")
    Duration withdraw = Duration.ZERO;

    @Option(
            names = "--hold-timeout",
            paramLabel = "DURATION",
            description = "How long the guard may hold an eviction before it hands the pod back and lets the eviction "
                    + "pass. Keep it below the draining tool's limit (15m on EKS). Default: 10m.")
    Duration hold = Duration.ofMinutes(10);

    @Override
    @SuppressWarnings("try") // The signal handlers stay installed while their resource is open.
    public Integer call() {
        check();
        OperatorLog log = new OperatorLog(err());
        InetSocketAddress address = new InetSocketAddress(host(null), port);
        CountDownLatch stop = new CountDownLatch(1);
        List<Component> started = new ArrayList<>();
        List<Component> served = new CopyOnWriteArrayList<>();
        try (NoticeSender webhook = notify.open(log::println);
                Interrupts interrupts = new Interrupts(stop::countDown);
                Endpoints endpoints = new Endpoints(address, served);
                Connection connection = awaitConnection(log, stop)) {
            log.println("Serving /healthz, /readyz and /metrics on " + address.getHostString() + ":" + endpoints.port()
                    + ".");
            try {
                start(started, connection, log, webhook);
                // All at once, or the pod would be ready with only its guard.
                served.addAll(started);
                stop.await();
            } catch (InterruptedException e) {
                // An interrupt stops the operator as a signal does. Restoring the flag would cut the hand-back short.
            } finally {
                started.forEach(Component::close);
            }
        }
        log.println("Stopped.");
        return ExitCode.DONE;
    }

    /**
     * In a pod, waits for an API server that does not answer. To exit would cost a growing backoff, and a JVM on a busy
     * node can need longer for its first TLS handshake than a connection may take, at every start.
     */
    private Connection awaitConnection(OperatorLog log, CountDownLatch stop) {
        Instant deadline = Instant.now().plus(OwnPod.of(System.getenv()) == null ? Duration.ZERO : API_SERVER_WAIT);
        while (true) {
            try {
                return connect();
            } catch (ClusterError e) {
                if (e.code() != 0 || !Instant.now().isBefore(deadline)) {
                    throw e;
                }
                log.println("Trying again: " + e.reason());
                if (isStoppedBeforeRetry(stop)) {
                    throw e;
                }
            }
        }
    }

    private static boolean isStoppedBeforeRetry(CountDownLatch stop) {
        try {
            return stop.await(RETRY_SECONDS, TimeUnit.SECONDS);
        } catch (InterruptedException e) {
            throw ClusterError.interrupted();
        }
    }

    private void check() {
        if (guardEndpoint() == null && !hasPlatform()) {
            throw new BadInput(
                    "the operator does not know how to make this cluster's machines. Give --hooks DIR, --platform NAME or only --guard.");
        }
        if (port < 0 || port > 65535) {
            throw new BadInput("--port " + port + " is no port. Give 0 to 65535.");
        }
        if (replan.toSeconds() < 1 || replan.toDays() > 365) {
            throw new BadInput("--replan-every must be between a second and a year.");
        }
        if (!(platforms.named() instanceof KubeadmProvider) && backupFolder != null) {
            throw new BadInput(
                    "only --platform kubeadm can take a backup. Leave out --backup-dir, and see that you have your own.");
        }
        if (platforms.hooks != null) {
            new Hooks(platforms.hooks).require(Set.of());
        }
    }

    /** Adds each component as soon as it runs, so that it is closed even if the next cannot start. */
    private void start(
            List<Component> components, Connection connection, OperatorLog log, @Nullable NoticeSender webhook) {
        WebhookEndpoint endpoint = guardEndpoint();
        if (endpoint != null) {
            ProgressPrinter printer = new ProgressPrinter(log);
            components.add(
                    new RunningGuard(new Guard(connection, endpoint, hold, withdraw, printer, log::println), printer));
            log.println("The guard is registered.");
        }
        if (hasPlatform()) {
            Operator.Config config = new Operator.Config(platforms.config(), backup(log), prometheus.server(), replan);
            Operator.Listener listener = log.listener(connection);
            components.add(Operator.start(
                    connection,
                    config,
                    webhook == null
                            ? listener
                            : new OperatorNotices(
                                    listener, webhook, connection.contextName(), connection.invocation())));
        }
    }

    private boolean hasPlatform() {
        return platforms.hooks != null || (platforms.named() != null && !(platforms.named() instanceof HooksProvider));
    }

    private BackupPolicy backup(PrintWriter log) {
        if (backupFolder == null) {
            log.println(
                    "No backup of the control plane will be taken, as that needs --platform kubeadm and --backup-dir.");
            return BackupPolicy.Skip.UNSUPPORTED;
        }
        return new BackupPolicy.Take(platforms.ssh.ssh(), layouts.layout(), backupFolder);
    }

    /** Null without {@code --guard}. */
    private @Nullable WebhookEndpoint guardEndpoint() {
        if (!guard) {
            if (guardUrl != null || guardPort != null || !withdraw.isZero()) {
                throw new BadInput(
                        "--guard-url, --guard-port and --withdraw are for the guard. Add --guard; an Upgrade has spec.withdraw.");
            }
            return null;
        }
        int chosen = guardPort != null
                ? guardPort
                : guardUrl == null ? 8443 : guardUrl.getPort() < 0 ? 443 : guardUrl.getPort();
        if (chosen < 1 || chosen > 65535 || hold.toSeconds() < 1) {
            throw new BadInput("the guard needs a port from 1 to 65535, and a --hold-timeout of a second or more.");
        }
        Ref self = OwnPod.of(System.getenv());
        var address = new InetSocketAddress(host(guardUrl == null ? null : guardUrl.getHost()), chosen);
        return new WebhookEndpoint(guardUrl, self == null ? "" : self.namespace(), guardService, address);
    }

    /** Where to listen. Outside a pod, the guard prefers its URL's host to loopback. */
    private String host(@Nullable String preferred) {
        boolean inPod = OwnPod.of(System.getenv()) != null;
        return bind != null ? bind : inPod ? "0.0.0.0" : preferred != null ? preferred : "127.0.0.1";
    }

    private record RunningGuard(Guard guard, ProgressPrinter printer) implements Component {
        @Override
        public boolean alive() {
            return guard.isAlive();
        }

        @Override
        public boolean ready() {
            return guard.isReady();
        }

        @Override
        public List<Metric> metrics() {
            var held = Metric.of("replank_guard_held_total", "Eviction requests that the guard refused.", guard.held());
            var passed = Metric.of(
                    "replank_guard_passed_total", "Eviction requests that the guard let pass.", guard.passed());
            return List.of(held, passed);
        }

        @Override
        public void close() {
            guard.close();
            printer.close();
        }
    }
}
