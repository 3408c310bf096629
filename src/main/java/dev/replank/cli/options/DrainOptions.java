package dev.replank.cli.options;

import dev.replank.cluster.Selector;
import dev.replank.engine.Wait;
import dev.replank.engine.drain.DrainRequest;
import dev.replank.rules.disruption.Balancers;
import dev.replank.rules.disruption.DrainVerdicts;
import dev.replank.text.BadInput;
import dev.replank.upgrade.NodeDrainer;
import dev.replank.upgrade.NodeSelection;
import java.time.Duration;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Option;

/** The flags of {@code drain}, with kubectl's zeroes and negative numbers turned into what they mean. */
public final class DrainOptions {
    private static final Duration USUAL_DRAIN_TIMEOUT = Duration.ofMinutes(15);

    @Option(
            names = "--ignore-daemonsets",
            description = "Go ahead although the node has DaemonSet pods, and leave them where they are.")
    boolean ignoreDaemonSets;

    @Option(names = "--delete-emptydir-data", description = "Also move pods with an emptyDir, whose data is lost.")
    boolean deleteEmptyDirData;

    @Option(names = "--force", description = "Also evict pods that have no controller. Nothing replaces them.")
    boolean force;

    @Option(names = "--pod-selector", paramLabel = "SELECTOR", description = "Move only the pods with these labels.")
    Selector pods = Selector.EVERYTHING;

    @Option(names = "--evict-first", description = "Evict without starting replacements first, as kubectl does.")
    public boolean evictFirst;

    @Option(
            names = "--disable-eviction",
            description = "Delete pods instead of evicting them, past any PodDisruptionBudget.")
    public boolean disableEviction;

    @Option(
            names = "--grace-period",
            paramLabel = "SECONDS",
            description = "How long each pod gets to stop. Default: -1, the pod's own grace period.")
    int gracePeriod = -1;

    @Option(
            names = "--timeout",
            paramLabel = "DURATION",
            description = "How long each node's whole drain may take. Default: 0, no limit.")
    @Nullable
    Duration timeout;

    @Option(
            names = "--ready-timeout",
            paramLabel = "DURATION",
            description = "How long a replacement pod may take to be ready. Default: 10m.")
    Duration readyTimeout = Duration.ofMinutes(10);

    @Option(
            names = "--drain-timeout",
            paramLabel = "DURATION",
            description = "How long a drain may make no progress. Default: 15m; no limit with --evict-first or "
                    + "--timeout.")
    @Nullable
    Duration drainTimeout;

    @Option(
            names = "--lb-wait",
            paramLabel = "DURATION",
            description = "How long a load balancer that reaches pods through their nodes gets to find a replacement. "
                    + "Default: 30s.")
    Duration lbWait = Balancers.USUAL_WAIT;

    @Option(
            names = "--withdraw",
            paramLabel = "DURATION",
            description = "Take a replaced pod that has no preStop hook out of its Services this long before evicting "
                    + "it. Needs patch on pods/status. Default: 0, off.")
    Duration withdraw = Duration.ZERO;

    @Option(
            names = "--skip-wait-for-delete-timeout",
            paramLabel = "SECONDS",
            description = "Stop waiting for a pod that is this far past its deletion time. Default: 0, always wait.")
    int skipWaitAfter;

    @Option(
            names = "--chunk-size",
            paramLabel = "N",
            description = "How many objects to list in each page; 0 for no paging. Default: 500.")
    public int chunkSize = NodeSelection.DEFAULT_CHUNK_SIZE;

    public void check() {
        if (evictFirst && !withdraw.isZero()) {
            throw new BadInput(
                    "--withdraw is for a pod whose replacement is ready, and --evict-first starts none. Leave one of them out.");
        }
        if (chunkSize < 0) {
            throw new BadInput("--chunk-size is " + chunkSize + ". Use a positive number, or 0 for no paging.");
        }
    }

    public NodeDrainer.Settings settings() {
        var verdicts = new DrainVerdicts(ignoreDaemonSets, deleteEmptyDirData, force, skipWaitAfter());
        return new NodeDrainer.Settings(this::request, verdicts, chunkSize);
    }

    DrainRequest request(String node) {
        Duration defaultTimeout = evictFirst || timeout != null ? Wait.UNLIMITED : USUAL_DRAIN_TIMEOUT;
        Duration grace = gracePeriod < 0 ? null : Duration.ofSeconds(gracePeriod);
        Duration whole = timeout == null ? Wait.UNLIMITED : limit(timeout);
        Duration stalled = drainTimeout == null ? defaultTimeout : limit(drainTimeout);
        return new DrainRequest(
                node,
                pods,
                evictFirst,
                disableEviction,
                grace,
                skipWaitAfter(),
                whole,
                limit(readyTimeout),
                stalled,
                lbWait,
                withdraw);
    }

    private @Nullable Duration skipWaitAfter() {
        return skipWaitAfter > 0 ? Duration.ofSeconds(skipWaitAfter) : null;
    }

    private static Duration limit(Duration given) {
        return given.isZero() ? Wait.UNLIMITED : given;
    }
}
