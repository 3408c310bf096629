package dev.replank.accuracy;

import dev.replank.plan.Plan;
import dev.replank.rules.Finding;
import dev.replank.rules.FindingCode;
import java.util.EnumSet;
import java.util.List;
import java.util.Locale;
import java.util.Set;
import java.util.stream.Collectors;

/** One seed's plan beside its real run, in which every blocker that can be accepted was. */
record AccuracyTrial(long seed, Plan plan, RealRun.Result run) {
    /** What the run showed of a blocker. */
    enum Verdict {
        TRUE,
        FALSE,
        /** The run halted on something else first. */
        UNREACHED,
        /** It asks for an owner's consent, and foretells no harm. */
        CONSENT
    }

    private static final Set<FindingCode> OF_CONSENT = EnumSet.of(FindingCode.BUDGET_VETO, FindingCode.DO_NOT_DISRUPT);
    private static final Set<FindingCode> OF_DOWNTIME = EnumSet.of(FindingCode.SINGLE_REPLICA, FindingCode.DOWNTIME);

    List<Finding> blockers() {
        return plan.blockers();
    }

    /** A plan whose blockers were all accepted says ready too, and is held to that. */
    boolean promisedToComplete() {
        return blockers().stream().allMatch(blocker -> blocker.code().acceptable());
    }

    boolean isMiss() {
        return promisedToComplete() && !(run.completed() && run.dark().stream().allMatch(this::namesAsGoingDown));
    }

    Verdict verdictOn(Finding blocker) {
        if (OF_CONSENT.contains(blocker.code())) {
            return Verdict.CONSENT;
        }
        Set<String> harmed = OF_DOWNTIME.contains(blocker.code()) ? run.dark() : run.stuck();
        if (harmed.contains(blocker.object().name())) {
            return Verdict.TRUE;
        }
        return run.completed() ? Verdict.FALSE : Verdict.UNREACHED;
    }

    long count(Verdict verdict) {
        return blockers().stream().filter(each -> verdictOn(each) == verdict).count();
    }

    /** Whether the run bore the plan out in every respect that it could. */
    boolean agrees() {
        return !isMiss() && count(Verdict.FALSE) == 0 && (run.completed() || count(Verdict.TRUE) > 0);
    }

    private boolean namesAsGoingDown(String workload) {
        return plan.forecast().downtime().keySet().stream()
                        .anyMatch(ref -> ref.name().equals(workload))
                || plan.findings().stream()
                        .anyMatch(finding -> OF_DOWNTIME.contains(finding.code())
                                && finding.object().name().equals(workload));
    }

    @Override
    public String toString() {
        String blockers = blockers().stream()
                .map(each -> each.code() + ":" + each.object().name() + "="
                        + verdictOn(each).name().toLowerCase(Locale.ROOT))
                .collect(Collectors.joining(" "));
        return "seed " + seed + ": " + (isMiss() ? "MISS" : agrees() ? "agrees" : "DIFFERS")
                + "; plan " + (blockers.isEmpty() ? "ready" : "blocked " + blockers)
                + "; run " + (run.completed() ? "completed" : run.halt() + " on " + run.stuck())
                + (run.dark().isEmpty() ? "" : "; dark " + run.dark());
    }
}
