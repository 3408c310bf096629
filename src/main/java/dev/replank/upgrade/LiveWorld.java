package dev.replank.upgrade;

import dev.replank.cluster.ClusterObject;
import dev.replank.cluster.Kind;
import dev.replank.cluster.cache.Store;
import dev.replank.engine.Action;
import dev.replank.engine.Call;
import dev.replank.engine.Outcome;
import dev.replank.engine.Outcome.Result;
import dev.replank.engine.Signal;
import dev.replank.engine.loop.World;
import dev.replank.kube.DeletionWaiter;
import dev.replank.kube.DriverLease;
import dev.replank.kube.Lister;
import dev.replank.kube.NodeEmptyCheck;
import dev.replank.kube.Readyz;
import dev.replank.kube.WatchedPods;
import dev.replank.kube.Watches;
import dev.replank.kube.Writer;
import dev.replank.kube.client.Connection;
import dev.replank.kube.client.DaemonThreads;
import dev.replank.kube.client.Moment;
import dev.replank.rules.Pools;
import dev.replank.text.BadInput;
import dev.replank.text.Words;
import dev.replank.upgrade.providers.CallHandler;
import java.time.Duration;
import java.time.Instant;
import java.util.ArrayList;
import java.util.List;
import java.util.Set;
import java.util.concurrent.BlockingQueue;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.concurrent.LinkedBlockingQueue;
import java.util.concurrent.RejectedExecutionException;
import java.util.concurrent.TimeUnit;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** A real cluster and its providers. Watches, replies and the Lease all feed one queue, which the loop drains. */
public final class LiveWorld implements World, AutoCloseable {
    private static final Logger LOG = LoggerFactory.getLogger(LiveWorld.class);
    private static final int REQUESTS_AT_ONCE = 16;
    private static final Duration CALLS_END_WITHIN = Duration.ofSeconds(5);
    private static final Duration LONGEST_WAIT = Duration.ofDays(365);
    private static final Outcome LEASE_IN_DOUBT = new Outcome(Result.STALE, "the Lease is not certainly held");

    private final BlockingQueue<Signal> signals = new LinkedBlockingQueue<>();
    private final ExecutorService requests =
            Executors.newFixedThreadPool(REQUESTS_AT_ONCE, new DaemonThreads("request"));
    private final ExecutorService calls = Executors.newCachedThreadPool(new DaemonThreads("platform"));
    private final FencedCalls fenced = new FencedCalls(this::mayAct);
    private final DeletionWaiter deletions = new DeletionWaiter();
    private final Writer writer;
    private final NodeEmptyCheck nodeEmptyCheck;
    private final Readyz readyz;
    private final Watches watches;
    private final @Nullable CallHandler handler;
    private final @Nullable DriverLease lease;
    private volatile boolean closed;

    /** Lists now, and watches from there. The connection and the Lease stay the caller's to close. */
    public LiveWorld(
            Connection connection,
            Set<Kind> required,
            Set<Kind> optional,
            int chunkSize,
            @Nullable CallHandler handler,
            @Nullable DriverLease lease) {
        this.handler = handler;
        this.lease = lease;

        WatchedPods pods = new WatchedPods();
        writer = new Writer(connection, deletions, pods);
        nodeEmptyCheck = new NodeEmptyCheck(connection);
        readyz = new Readyz(connection);
        watches = pods.follow(() -> Watches.open(connection, required, optional, chunkSize, signal -> {
            signals.add(signal);
            pods.accept(signal);
            deletions.accept(signal);
        }));
        if (handler != null) {
            handler.follow(watches.store());
        }
        if (lease != null) {
            lease.reportTo(signal -> {
                signals.add(signal);
                fenced.hear(signal);
            });
        }
    }

    /** What was listed, for the loop to own and keep up to date. */
    public Store store() {
        return watches.store();
    }

    /** Brings one kind up to date with the caller's own writes. Call it before the loop begins. */
    void listAgain(Lister lister, Kind kind) {
        for (ClusterObject object : lister.read(Set.of(kind), Set.of()).all(kind, ClusterObject.class)) {
            store().put(object);
            if (handler != null) {
                handler.hear(new Signal.Changed(object));
            }
        }
    }

    /** Passes on what the probes find. Any thread may call it. */
    public void tell(Signal signal) {
        signals.add(signal);
    }

    /** Asks the run to end. Any thread may call it. */
    public void interrupt() {
        signals.add(new Signal.Interrupted());
    }

    @Override
    public Instant now() {
        return Instant.now();
    }

    @Override
    public Duration heartbeat() {
        return Duration.ofSeconds(1);
    }

    @Override
    public void start(Action action) {
        // Only the loop's thread may read the store.
        boolean outlastsDoubt = action instanceof Call call && FencedCalls.outlastsDoubt(call, store());
        try {
            (action instanceof Call ? calls : requests).execute(() -> finish(action, outlastsDoubt));
        } catch (RejectedExecutionException e) {
            signals.add(new Signal.Finished(action, new Outcome(Result.STALE, "the run has ended")));
        }
    }

    @Override
    public List<Signal> await(Instant deadline) {
        Instant now = now();
        Duration left = deadline.isAfter(now.plus(LONGEST_WAIT))
                ? LONGEST_WAIT
                : Duration.between(now, deadline.isAfter(now) ? deadline : now);
        List<Signal> arrived = new ArrayList<>();
        try {
            Signal first = signals.poll(left.toNanos(), TimeUnit.NANOSECONDS);
            if (first != null) {
                arrived.add(first);
            }
        } catch (InterruptedException e) {
            // The signal takes the flag's place, as the loop must still wait while it hands pods back.
            interrupt();
        }
        signals.drainTo(arrived);
        if (handler != null) {
            arrived.forEach(handler::hear);
        }
        return arrived;
    }

    /** Stops watching, interrupts what is under way, and gives providers' calls a moment to end. */
    @Override
    public void close() {
        closed = true;
        watches.close();
        requests.shutdownNow().forEach(Runnable::run);
        calls.shutdownNow();
        try {
            calls.awaitTermination(CALLS_END_WITHIN.toMillis(), TimeUnit.MILLISECONDS);
        } catch (InterruptedException e) {
            Thread.currentThread().interrupt();
        }
    }

    private void finish(Action action, boolean outlastsDoubt) {
        List<Signal> result;
        try {
            result = perform(action, outlastsDoubt);
        } catch (InterruptedException e) {
            result = ending(action, new Outcome(Result.UNANSWERED, "it was interrupted"));
        } catch (RuntimeException | Error e) {
            if (!(e instanceof BadInput)) {
                signals.add(new Signal.Defect(e));
            }
            result = ending(
                    action,
                    new Outcome(Result.FAILED, e instanceof BadInput ? String.valueOf(e.getMessage()) : e.toString()));
        }
        signals.addAll(result);
    }

    private List<Signal> perform(Action action, boolean outlastsDoubt) throws InterruptedException {
        if (closed) {
            return ending(action, new Outcome(Result.STALE, "the run has ended"));
        }
        if (action instanceof Action.Examine examine) {
            return ending(action, readyz.examine(examine));
        }
        if (!(action instanceof Action.Reread) && !mayAct()) {
            return ending(action, LEASE_IN_DOUBT);
        }
        return action instanceof Call call ? ending(action, call(call, outlastsDoubt)) : writer.perform(action);
    }

    private Outcome call(Call call, boolean outlastsDoubt) throws InterruptedException {
        if (handler == null) {
            return new Outcome(Result.FAILED, "no platform offers " + Words.of(call.capability()));
        }
        Outcome empty = Outcome.DONE;
        if (call instanceof Call.RemovePool removal) {
            empty = nodeEmptyCheck.checkAll(node -> new Pools("").groupOf(node).equals(removal.pool()), signals::add);
        } else if (call instanceof Call.TakesNodeDown takeDown) {
            empty = nodeEmptyCheck.check(takeDown.node(), signals::add);
        }
        if (!empty.is(Result.DONE)) {
            return empty;
        }
        Moment began = Moment.now();
        String name = call.getClass().getSimpleName() + " " + call.id();
        String result = "ended by an exception";
        LOG.debug("call {}: {}", name, call.describe());
        try {
            // Asked again, since reading the node took time.
            Outcome outcome = fenced.make(() -> mayAct() ? handler.call(call) : LEASE_IN_DOUBT, outlastsDoubt);
            // The outcome's detail may quote a reply or a program.
            result = Words.of(outcome.result());
            return outcome;
        } finally {
            LOG.debug("call {}: {} in {}ms", name, result, began.ageMillis());
        }
    }

    private boolean mayAct() {
        return lease == null || lease.held();
    }

    private static List<Signal> ending(Action action, Outcome outcome) {
        return List.of(new Signal.Finished(action, outcome));
    }
}
