package dev.replank.upgrade;

import dev.replank.api.Upgrade;
import dev.replank.api.UpgradeSpec;
import dev.replank.api.UpgradeStatus;
import dev.replank.cluster.Kind;
import dev.replank.cluster.Ref;
import dev.replank.cluster.cache.View;
import dev.replank.kube.Lister;
import dev.replank.kube.client.Connection;
import dev.replank.plan.Harm;
import dev.replank.plan.Plan;
import dev.replank.probe.ProbeUrl;
import dev.replank.rules.Acceptance;
import dev.replank.rules.Finding;
import dev.replank.rules.FindingCode;
import dev.replank.rules.LateRollback;
import dev.replank.rules.disruption.Drainer;
import dev.replank.text.BadInput;
import java.time.Instant;
import java.time.temporal.ChronoUnit;
import java.util.ArrayList;
import java.util.EnumSet;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * What an approved plan binds: the cluster, the request and the harm. A run plans afresh, and may do no harm but this.
 *
 * @param refusals why the plan was not ready, a line each; such a plan never runs
 * @param request it accepts findings by name only, and its probes lack their queries
 * @param drainer null unless it is a plan of {@code follow}
 */
public record SavedPlan(
        Instant madeAt,
        Plan.Verdict verdict,
        List<String> refusals,
        ClusterIdentity cluster,
        UpgradeSpec request,
        @Nullable Drainer drainer,
        boolean upgradesControlPlane,
        List<Harm> harms) {
    private static final String WITHHELD = "?...";

    /** A plan only warns of these, and a run waits and then halts unless they are accepted. */
    private static final Set<FindingCode> BLOCK_IN_THE_RUN = Set.of(FindingCode.RUNNING_JOB, FindingCode.UNHEALTHY);

    /** The failures are the codes of {@code --fail-on} that were found. */
    public static SavedPlan of(
            Plan plan, UpgradeSpec asked, @Nullable Drainer drainer, List<String> failures, Preflight preflight) {
        List<String> refusals = Stream.concat(
                        plan.blockers().stream().map(blocker -> blocker.object() + " (" + blocker.code() + ")"),
                        failures.stream().map(code -> "--fail-on " + code))
                .toList();
        UpgradeSpec.SafetyOptions safety = asked.safety();
        UpgradeSpec request = asked.withAccept(narrowed(asked, plan, preflight.view()))
                .withSafety(safety.probing(
                        safety.probes().stream().map(SavedPlan::withheld).toList(), safety.maxFailed()));
        return new SavedPlan(
                preflight.now().truncatedTo(ChronoUnit.SECONDS),
                refusals.isEmpty() ? plan.verdict() : Plan.Verdict.BLOCKED,
                refusals,
                ClusterIdentity.of(preflight.view()),
                request,
                drainer,
                plan.upgradesControlPlane(),
                Harm.in(plan));
    }

    /**
     * What the request accepts of this plan's findings, each by name. The run stores these, so harm that appears in mid-run
     * halts it.
     */
    private static List<String> narrowed(UpgradeSpec asked, Plan plan, View view) {

        List<Finding> candidates = new ArrayList<>();
        for (Finding finding : plan.findings()) {
            boolean needed =
                    finding.severity() == Finding.Severity.ACCEPTED || BLOCK_IN_THE_RUN.contains(finding.code());
            if (needed && finding.code() != FindingCode.MISSING_PERMISSIONS) {
                Harm.of(finding)
                        .codes()
                        .forEach(code -> candidates.add(Finding.blocker(code, finding.object(), "", "")));
            }
        }
        return asked.accept().stream()
                .flatMap(text -> Acceptance.namedBy(text, view, candidates).stream())
                .map(finding ->
                        Acceptance.tokenFor(finding.code(), Harm.of(finding).object()))
                .distinct()
                .sorted()
                .toList();
    }

    private static String withheld(String url) {
        return url.replaceFirst("(?s)[?#].*", WITHHELD);
    }

    /** The request, with the probes whose queries were withheld taken from those given. Throws {@link BadInput} unless they match. */
    public UpgradeSpec requestWith(List<String> givenProbes) {
        ProbeUrl.parse(givenProbes);
        UpgradeSpec.SafetyOptions safety = request.safety();
        List<String> given = new ArrayList<>(givenProbes.stream().distinct().toList());
        List<String> probes = new ArrayList<>();
        for (String saved : safety.probes()) {
            String url = given.stream()
                    .filter(each -> withheld(each).equals(saved))
                    .findFirst()
                    .orElse(saved);
            if (!given.remove(url) && saved.endsWith(WITHHELD)) {
                throw new BadInput("the plan has the probe " + saved
                        + " without its query, which may be a secret. Give the whole URL again with --probe.");
            }
            probes.add(url);
        }
        if (!given.isEmpty()) {
            throw new BadInput(
                    "--probe " + ProbeUrl.parse(given).get(0)
                            + " is not one of the plan's, and --plan runs exactly the saved request. Leave it out, or plan again.");
        }
        return request.withSafety(safety.probing(probes, safety.maxFailed()));
    }

    /** Reads what {@link #differenceFrom} and {@link #carriedOutIn} go by, before any platform or probe is asked. */
    public View read(Connection connection) {
        Set<Kind> kinds = EnumSet.of(Kind.UPGRADE);
        kinds.addAll(cluster.kinds());
        return new Lister(connection).read(Set.of(), kinds);
    }

    /** Null if the plan was made for this cluster. */
    public @Nullable String differenceFrom(View view) {
        return cluster.differenceFrom(view);
    }

    /** The upgrade that has done a {@code --replace-all} or a patching since the plan was made. To that request, its nodes can look outdated again. */
    public Optional<Upgrade> carriedOutIn(View view) {
        return view.all(Kind.UPGRADE, Upgrade.class).stream()
                .filter(upgrade -> request.target().takesCurrentNodes()
                        && view.unfinishedUpgrade().isEmpty()
                        && upgrade.status().phase() == UpgradeStatus.Phase.COMPLETE
                        && LateRollback.doneFor(view, upgrade.name()).isEmpty()
                        && upgrade.spec().sameJobAs(request)
                        && !upgrade.meta().created().isBefore(madeAt))
                .findFirst();
    }

    /** What a fresh plan of the same request would do that this one does not say, a line each. */
    public List<String> newIn(Plan fresh) {
        List<String> found = new ArrayList<>();
        if (verdict == Plan.Verdict.UP_TO_DATE && fresh.verdict() != Plan.Verdict.UP_TO_DATE) {
            found.add("There is something to upgrade, and the plan had nothing to do.");
        }
        if (fresh.upgradesControlPlane() && !upgradesControlPlane) {
            found.add("The control plane would be upgraded from " + fresh.controlPlane() + ", which cannot be undone.");
        }
        Map<Ref, List<Harm>> approved = harms.stream().collect(Collectors.groupingBy(Harm::object));
        for (Harm harm : Harm.in(fresh)) {
            if (!harm.isCache()
                    && approved.getOrDefault(harm.object(), List.of()).stream().noneMatch(each -> each.covers(harm))) {
                found.add(harm.object() + " (" + harm.code() + "). " + harm.message());
            }
        }
        return found;
    }
}
