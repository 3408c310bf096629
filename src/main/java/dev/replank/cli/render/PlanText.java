package dev.replank.cli.render;

import dev.replank.api.MaintenanceWindow;
import dev.replank.api.Upgrade;
import dev.replank.cluster.Ref;
import dev.replank.plan.DrainerForecast;
import dev.replank.plan.FindingGroup;
import dev.replank.plan.Forecast;
import dev.replank.plan.Plan;
import dev.replank.plan.SpeedUp;
import dev.replank.rules.Acceptance;
import dev.replank.rules.Finding;
import dev.replank.rules.FindingCode;
import dev.replank.rules.PoolState;
import dev.replank.rules.pools.BlueGreenPools;
import dev.replank.text.Durations;
import dev.replank.text.PlainText;
import dev.replank.text.ShellCommand;
import dev.replank.text.Words;
import java.io.PrintWriter;
import java.time.Duration;
import java.util.Comparator;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;
import java.util.function.Predicate;
import java.util.stream.Collectors;
import java.util.stream.Stream;

/** A plan for people. It shows every blocker, accepted or not, and shortens the other lists. */
public record PlanText(PrintWriter out, Predicate<FindingCode> acceptable) {
    private static final int POOLS_SHOWN = 6;
    private static final int ORDERS_SHOWN = 2;
    private static final int NAMED = 4;

    public static PlanText forReading(PrintWriter out) {
        return new PlanText(out, code -> true);
    }

    /** Offers no {@code --accept} for missing permissions, as this user is about to run the upgrade. */
    public static PlanText beforeRun(PrintWriter out) {
        return new PlanText(out, code -> code != FindingCode.MISSING_PERMISSIONS);
    }

    public void print(Plan plan) {
        printPools(plan.pools());
        out.println();
        printFindings(plan);
        printCourse(plan);
        line(verdict(plan));
    }

    /** For a plan that has been narrowed to the namespace. */
    public void printFor(String namespace, Plan plan) {
        printFindings(plan);
        printDowntime(plan);
        line(verdictFor(namespace, plan));
    }

    private void printFindings(Plan plan) {
        if (!plan.findings().isEmpty()) {
            printBlockers(plan);
            plan.findingGroups().stream().map(FindingGroup::summary).forEach(this::printUnlessBlocker);
            out.println();
        }
    }

    void printCourse(Plan plan) {
        boolean simulated = isSimulated(plan);
        if (plan.upgradesControlPlane() && (simulated || plan.verdict() == Plan.Verdict.READY)) {
            line("First the control plane, from " + plan.controlPlane() + " to "
                    + plan.spec().target().to() + ". That cannot be undone.");
        }
        if (simulated) {
            printForecast(plan);
        }
    }

    void printDowntime(Plan plan) {
        if (isSimulated(plan)) {
            line(downLine(plan));
            DrainerForecast drainer = plan.drainer();
            if (drainer != null) {
                line("Down if " + drainer.title() + " drains without replank: " + down(drainer.without()) + ".");
            }
        }
    }

    private static boolean isSimulated(Plan plan) {
        return !plan.forecast().order().isEmpty() || !plan.forecast().time().isZero();
    }

    private static String downLine(Plan plan) {
        return (plan.verdict() == Plan.Verdict.BLOCKED ? "Down, once unblocked: " : "Down: ")
                + down(plan.forecast())
                + (plan.doubt().isPresent() ? ", as far as was checked." : ".");
    }

    static String verdictFor(String namespace, Plan plan) {
        return switch (plan.verdict()) {
            case UP_TO_DATE -> verdict(plan);
            case BLOCKED ->
                "Not ready: " + Words.count(plan.blockers().size(), "blocker") + " for namespace " + namespace + ".";
            case READY -> "Ready: nothing in namespace " + namespace + " blocks the upgrade." + doubt(plan);
        };
    }

    public void printBlockers(Plan plan) {
        Map<FindingCode, List<Finding>> byCause = plan.blockers().stream()
                .collect(Collectors.groupingBy(Finding::code, TreeMap::new, Collectors.toList()));
        byCause.forEach((code, blockers) -> {
            boolean mayAccept =
                    acceptable.test(code) && Acceptance.of(plan.spec()).canAccept(code);
            for (Finding blocker : blockers) {
                HaltReport.lines(blocker).forEach(out::println);
                if (mayAccept) {
                    line("  To go ahead anyway: --accept " + ShellCommand.quote(Acceptance.tokenFor(blocker)));
                }
            }
            if (mayAccept && blockers.size() > 1) {
                line("  To go ahead with all " + blockers.size() + " of these: --accept " + code);
            }
        });
    }

    private void printUnlessBlocker(Finding finding) {
        if (finding.severity() == Finding.Severity.ACCEPTED) {
            line("Accepted: " + finding.object() + " (" + finding.code() + "). " + finding.message());
        } else if (!finding.blocks()) {
            HaltReport.lines(finding).forEach(out::println);
        }
    }

    private void printPools(List<PoolState> pools) {
        if (pools.size() <= POOLS_SHOWN + 1) {
            PoolTable.print(out, pools);
            return;
        }
        List<PoolState> ranked = pools.stream()
                .sorted(Comparator.comparingInt(PoolState::outdated).reversed())
                .toList();
        PoolTable.print(out, ranked.subList(0, POOLS_SHOWN));
        List<PoolState> rest = ranked.subList(POOLS_SHOWN, ranked.size());
        line("And " + rest.size() + " more pools, with "
                + Words.count(rest.stream().mapToInt(PoolState::outdated).sum(), "outdated node") + ". See -o json.");
    }

    private void printForecast(Plan plan) {
        Forecast forecast = plan.forecast();

        Stream<PoolState> outdated =
                plan.pools().stream().filter(pool -> pool.outdated() > 0 && pool.manager() == null && !pool.included());
        List<String> blues = plan.resumes() != null
                ? BlueGreenPools.of(plan.resumes()).blues()
                : outdated.map(PoolState::name).toList();
        if (plan.spec().isBlueGreen() && !blues.isEmpty()) {
            BlueGreenPools pools = BlueGreenPools.of(plan.spec(), blues);
            line("The pods go from pool " + pools.title(BlueGreenPools.Side.BLUE) + " to "
                    + pools.title(BlueGreenPools.Side.GREEN)
                    + ". What names the pool, such as dashboards and selectors, must follow.");
        }
        forecast.order().entrySet().stream()
                .limit(ORDERS_SHOWN)
                .forEach(pool -> line("Order in " + pool.getKey() + ": " + firstFew(pool.getValue())));
        List<String> later =
                forecast.order().keySet().stream().skip(ORDERS_SHOWN).toList();
        if (!later.isEmpty()) {
            line("Then: " + firstFew(later));
        }
        String again = " (" + forecast.repeatMoves() + " of a pod that has moved before)";
        line("Pod moves: " + forecast.moves() + (forecast.repeatMoves() == 0 ? "" : again)
                + ". Extra nodes at the peak: " + forecast.peakExtraNodes() + ". " + simulation(forecast));

        boolean blocked = plan.verdict() == Plan.Verdict.BLOCKED;
        line(downLine(plan));
        line((blocked ? "Time, once unblocked: about " : "Time: about ") + roughly(forecast.time()) + ", if "
                + plan.assumptions() + ".");

        DrainerForecast drainer = plan.drainer();
        if (drainer != null) {
            line(drainer.title() + " would drain " + Words.count(drainer.nodes(), "node") + ":");
            line("  with replank: " + summary(drainer.with()));
            line("  without it:   " + summary(drainer.without()));
        }
        MaintenanceWindow window = plan.spec().safety().window();
        if (window != null) {
            line("Node upgrades start only in the window " + window + ". The time leaves out the waits for it.");
        }
        SpeedUp speedUp = plan.speedUp();
        if (speedUp != null) {
            line("With " + speedUp.flag() + " " + speedUp.value() + ": about " + roughly(speedUp.time())
                    + (speedUp.simulated() ? "." : ", by arithmetic alone. Plan with that flag to simulate it."));
        }
    }

    private static String simulation(Forecast forecast) {
        int nodes = forecast.order().values().stream().mapToInt(List::size).sum();
        return forecast.skippedNodes() == 0
                ? "Simulated: every event."
                : "Simulated: every event of " + Words.count(nodes - forecast.skippedNodes(), "node")
                        + ", and the rules and room for the pods of the other " + forecast.skippedNodes()
                        + ". --exhaustive plays them all.";
    }

    private static String summary(Forecast forecast) {
        List<String> stalls = forecast.stalls().stream().map(Ref::toString).toList();
        String course = stalls.isEmpty()
                ? Words.count(forecast.moves(), "pod move") + " in about " + roughly(forecast.time())
                : "it stalls on " + firstFew(stalls);
        return course + ". Down: " + down(forecast) + ".";
    }

    private static String down(Forecast forecast) {
        List<String> down = forecast.downtime().entrySet().stream()
                .sorted(Map.Entry.<Ref, Duration>comparingByValue().reversed())
                .map(each -> each.getKey() + " for " + roughly(each.getValue()))
                .toList();
        return down.isEmpty() ? "nothing" : firstFew(down);
    }

    static String verdict(Plan plan) {
        Upgrade resumes = plan.resumes();
        int outdated = plan.pools().stream().mapToInt(PoolState::outdated).sum();
        return switch (plan.verdict()) {
            case UP_TO_DATE ->
                plan.findings().stream().anyMatch(finding -> finding.code() == FindingCode.LEFT_ALONE)
                        ? "Every node that replank can drive is up to date: nothing to do."
                        : "Every node is up to date: nothing to do.";
            case BLOCKED -> "Not ready: " + Words.count(plan.blockers().size(), "blocker") + ".";
            case READY ->
                (resumes == null ? "Ready" : "Ready to resume " + resumes.ref()) + ": "
                        + besideNodes(plan) + Words.count(outdated, "node")
                        + (plan.spec().target().isLateRollback() ? " to take back (" : " to upgrade (")
                        + (plan.drainer() != null && plan.drainer().nodes() == outdated
                                ? "by " + plan.drainer().title()
                                : plan.spec().rollingUpdate().strategy())
                        + ")."
                        + (plan.findings().stream().anyMatch(finding -> finding.code() == FindingCode.MANAGED_ELSEWHERE)
                                ? " Another tool makes the machines: see managed-elsewhere."
                                : "")
                        + doubt(plan);
        };
    }

    private static String besideNodes(Plan plan) {
        boolean addOns = plan.findings().stream().anyMatch(finding -> finding.code() == FindingCode.ADD_ON_UPDATES);
        if (plan.upgradesControlPlane()) {
            return addOns ? "the control plane, its add-ons and " : "the control plane and ";
        }
        return addOns ? "the add-ons and " : "";
    }

    private static String doubt(Plan plan) {
        return plan.doubt().map(finding -> " " + finding.message()).orElse("");
    }

    private static String firstFew(List<String> names) {
        return names.size() <= NAMED + 1 ? String.join(", ", names) : Words.some(names, NAMED);
    }

    /** To the second below ten minutes, and else to the minute. */
    public static String roughly(Duration time) {
        Duration unit = time.toMinutes() < 10 ? Duration.ofSeconds(1) : Duration.ofMinutes(1);
        return Durations.format(
                unit.multipliedBy(Math.max(1, time.plus(unit.dividedBy(2)).dividedBy(unit))));
    }

    private void line(String text) {
        out.println(PlainText.line(text));
    }

    /** Names the platform and the cluster on it, if there is one. */
    public static void printPlatform(PrintWriter out, String where) {
        if (!where.isEmpty()) {
            out.println(PlainText.line("Platform: " + where));
        }
    }
}
