package dev.replank.upgrade.providers;

import dev.replank.api.Capabilities;
import dev.replank.api.Capability;
import dev.replank.cluster.cache.Store;
import dev.replank.engine.Call;
import dev.replank.engine.Outcome;
import dev.replank.engine.Signal;
import dev.replank.kube.client.ClusterError;
import dev.replank.provider.Dispatcher;
import dev.replank.provider.Gate;
import dev.replank.provider.LiveCluster;
import dev.replank.provider.ProviderError;
import dev.replank.provider.ProviderSession;
import dev.replank.text.Words;
import java.time.Instant;
import java.util.HashMap;
import java.util.Map;
import java.util.Objects;
import java.util.function.Function;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * Sends each call of one run to the gate that answers it, or to the provider of its pool.
 *
 * @param main the session for the control plane, and for each pool that is not in {@code byPool}
 * @param ofLatePool the session for a NodePool that had no node when the run began; null for any other pool
 * @param takeOver stores what drives the upgrade; run it once the upgrade is stored and the Lease is held
 */
public record CallRouter(
        ProviderSession main,
        Map<String, ProviderSession> byPool,
        Function<String, @Nullable ProviderSession> ofLatePool,
        Map<Capability, Gate> gates,
        ProviderReport providerReport,
        LiveCluster cluster,
        Runnable takeOver)
        implements CallHandler {
    public CallRouter with(Gate gate) {
        Map<Capability, Gate> more = new HashMap<>(gates);
        gate.gates().forEach(capability -> more.put(capability, gate));
        return new CallRouter(main, byPool, ofLatePool, more, providerReport, cluster, takeOver);
    }

    public Capabilities capabilities() {
        return providerReport.capabilities().with(gates.keySet());
    }

    @Override
    public Outcome call(Call call) throws InterruptedException {
        try {
            if (call instanceof Call.Gate gate) {
                Objects.requireNonNull(gates.get(call.capability())).pass(gate);
                return Outcome.DONE;
            }
            if (call instanceof Call.Restore restore) {
                return restoreAll(restore);
            }
            String pool = call instanceof Call.OnNode onNode
                    ? onNode.pool()
                    : call instanceof Call.OnPool onPool ? onPool.pool() : "";
            ProviderSession late =
                    call instanceof Call.OnNode && !byPool.containsKey(pool) ? ofLatePool.apply(pool) : null;
            if (late != null) {
                // The engine took the pool to have the main provider's further steps, which a NodePool does without.
                return call instanceof Call.AddNode || call instanceof Call.RemoveNode
                        ? Dispatcher.perform(late, (Call.Operation) call)
                        : Outcome.DONE;
            }
            return capabilities().has(pool, call.capability())
                    ? Dispatcher.perform(byPool.getOrDefault(pool, main), (Call.Operation) call)
                    : new Outcome(Outcome.Result.FAILED, "no platform offers " + Words.of(call.capability()));
        } catch (ProviderError error) {
            return error.outcome();
        } catch (ClusterError away) {
            return new Outcome(Outcome.Result.UNANSWERED, away.reason());
        }
    }

    @Override
    public void follow(Store listed) {
        providerReport.applyTo(listed, Instant.now());
        cluster.follow(listed, providerReport.drift());
    }

    @Override
    public void hear(Signal signal) {
        cluster.hear(signal);
    }

    private Outcome restoreAll(Call.Restore call) throws InterruptedException {
        for (ProviderSession session : Stream.concat(Stream.of(main), byPool.values().stream())
                .distinct()
                .toList()) {
            if (session instanceof ProviderSession.SettingsRestorer) {
                Dispatcher.perform(session, call);
            }
        }
        return Outcome.DONE;
    }
}
