package dev.replank.plan;

import dev.replank.model.Code;
import dev.replank.model.Finding;
import dev.replank.model.Request;
import dev.replank.model.Upgrade;
import dev.replank.model.Version;
import dev.replank.rules.PoolState;
import dev.replank.rules.Skew;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * What an upgrade would do.
 *
 * @param controlPlane null if it is not known
 * @param resumes the unfinished upgrade that it carries on, or null
 * @param findings of the rehearsal and the checks, one for each code and object: blockers first, then by code
 * @param forecast empty if there is nothing to do, or the versions forbid it
 * @param assumptions what the forecast's times rest on, as a sentence's clauses
 * @param faster null if it is blocked, or more nodes at a time would not help
 */
public record Plan(
        Verdict verdict,
        Request request,
        @Nullable Version controlPlane,
        @Nullable Upgrade resumes,
        List<PoolState> pools,
        List<Finding> findings,
        Forecast forecast,
        String assumptions,
        @Nullable Faster faster) {

    /** Whether to go ahead. */
    public enum Verdict {
        READY,
        BLOCKED,
        UP_TO_DATE
    }

    /** Whether it takes the control plane to a newer version, which cannot be undone. */
    public boolean liftsControlPlane() {
        return controlPlane != null && Skew.lifts(request, controlPlane);
    }

    public Plan withPools(List<PoolState> changed) {
        return new Plan(verdict, request, controlPlane, resumes, changed, findings, forecast, assumptions, faster);
    }

    public List<Finding> blockers() {
        return findings.stream().filter(Finding::blocks).toList();
    }

    /**
     * The blockers that keep a run from starting. Only a run can settle what an unfinished one has left, so nothing
     * that the user cannot lift stands in the way of that, but for versions that no node may have.
     */
    public List<Finding> refusals() {
        return blockers().stream()
                .filter(blocker ->
                        resumes == null || blocker.code().acceptable() || blocker.code() == Code.VERSION_SKEW)
                .toList();
    }

    public List<Remark> remarks() {
        return Remark.on(findings);
    }
}
