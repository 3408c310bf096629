package dev.replank.plan;

import dev.replank.api.Upgrade;
import dev.replank.api.UpgradeSpec;
import dev.replank.cluster.Ref;
import dev.replank.cluster.Version;
import dev.replank.cluster.cache.View;
import dev.replank.plan.checks.RequestChecks;
import dev.replank.rules.Finding;
import dev.replank.rules.FindingCode;
import dev.replank.rules.PoolState;
import dev.replank.rules.VersionSkew;
import java.util.Comparator;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * What an upgrade would do.
 *
 * @param controlPlane null if it is not known
 * @param resumes the unfinished upgrade that it carries on, or null
 * @param findings of the simulation and the checks, one for each code and object: blockers first, then by code
 * @param forecast empty if there is nothing to do; of the workers alone if the control plane is in the way
 * @param assumptions what the forecast's times rest on, as a sentence's clauses
 * @param speedUp null if it is blocked, or more nodes at a time would not help
 * @param drainer null unless another tool would drain some of the nodes
 */
public record Plan(
        Verdict verdict,
        UpgradeSpec spec,
        @Nullable Version controlPlane,
        @Nullable Upgrade resumes,
        List<PoolState> pools,
        List<Finding> findings,
        Forecast forecast,
        String assumptions,
        @Nullable SpeedUp speedUp,
        @Nullable DrainerForecast drainer) {
    private static final Comparator<Finding> ORDER =
            Comparator.comparing(Finding::severity).thenComparing(Finding::code).thenComparing(Finding::object);

    public enum Verdict {
        READY,
        BLOCKED,
        UP_TO_DATE
    }

    /** Whether it takes the control plane to a newer version, which cannot be undone. */
    public boolean upgradesControlPlane() {
        return controlPlane != null && VersionSkew.upgradesControlPlane(spec, controlPlane);
    }

    public Plan withPools(List<PoolState> changed) {
        return new Plan(
                verdict, spec, controlPlane, resumes, changed, findings, forecast, assumptions, speedUp, drainer);
    }

    /** With warnings of what the request asks in vain. Only a plan that has all its other findings can tell. */
    public Plan withRequestChecked(View view) {
        return verdict == Verdict.UP_TO_DATE || resumes != null
                ? this
                : adding(RequestChecks.findings(view, spec, findings, forecast.time()));
    }

    /** Of several findings with one key, the gravest is kept. */
    Plan adding(List<Finding> more) {
        Map<List<Object>, Finding> gravest = new LinkedHashMap<>();
        Stream.concat(findings.stream(), more.stream())
                .sorted(ORDER)
                .forEach(finding -> gravest.putIfAbsent(finding.key(), finding));
        List<Finding> all = List.copyOf(gravest.values());
        Verdict now = all.stream().anyMatch(Finding::blocks) ? Verdict.BLOCKED : verdict;
        return new Plan(now, spec, controlPlane, resumes, pools, all, forecast, assumptions, speedUp, drainer);
    }

    public List<Finding> blockers() {
        return findings.stream().filter(Finding::blocks).toList();
    }

    /**
     * The blockers that keep a run from starting. Only a run can settle what an unfinished upgrade has left, so when
     * one is resumed, a blocker that cannot be accepted does not count. Version skew always does.
     */
    public List<Finding> refusals() {
        return blockers().stream()
                .filter(blocker ->
                        resumes == null || blocker.code().acceptable() || blocker.code() == FindingCode.VERSION_SKEW)
                .toList();
    }

    public List<FindingGroup> findingGroups() {
        return FindingGroup.on(findings);
    }

    /** The warning that the verdict and the downtime rest on something that could not be read. */
    public Optional<Finding> doubt() {
        return findings.stream()
                .filter(finding -> finding.object().equals(Ref.VERDICT))
                .findFirst();
    }

    public Plan without(FindingCode code) {
        List<Finding> rest =
                findings.stream().filter(finding -> finding.code() != code).toList();
        return new Plan(verdict, spec, controlPlane, resumes, pools, rest, forecast, assumptions, speedUp, drainer);
    }
}
