package dev.replank.accuracy;

import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import dev.replank.accuracy.AccuracyTrial.Verdict;
import dev.replank.api.Capabilities;
import dev.replank.api.UpgradeSpec;
import dev.replank.cluster.Kind;
import dev.replank.cluster.cache.View;
import dev.replank.kube.Lister;
import dev.replank.kube.Upgrades;
import dev.replank.kube.client.Connection;
import dev.replank.plan.Models;
import dev.replank.plan.Plan;
import dev.replank.plan.Planner;
import dev.replank.plan.SimulationListener;
import dev.replank.rules.Acceptance;
import dev.replank.sandbox.Seeds;
import dev.replank.sandbox.TestSandbox;
import dev.replank.sandbox.Timings;
import io.fabric8.kubernetes.api.model.ResourceQuota;
import java.io.IOException;
import java.time.Duration;
import java.time.Instant;
import java.util.ArrayList;
import java.util.EnumSet;
import java.util.List;
import java.util.Set;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;

/** Plans random clusters and then really upgrades them. {@code -Dseeds=1-100,205} picks the seeds. */
class RandomClustersIT {
    private static final Duration BRIEF = Duration.ofMillis(100);

    @RegisterExtension
    final TestSandbox sandbox = new TestSandbox();

    @Test
    void thePlanForetellsTheRun() throws IOException {
        List<AccuracyTrial> trials = new ArrayList<>();
        try (var connection = Connection.open(sandbox.kubeconfig(), null)) {
            new Upgrades(connection).install();
            for (long seed : Seeds.chosen("2-4")) {
                trials.add(trial(seed, connection));
            }
        }
        System.out.println(totals(trials));

        assertThat(trials).filteredOn(AccuracyTrial::isMiss).as("misses").isEmpty();
        long wrong = count(trials, Verdict.FALSE);
        assertThat(wrong)
                .as(
                        "false blockers, in %s",
                        trials.stream().filter(each -> !each.agrees()).toList())
                .isLessThanOrEqualTo((wrong + count(trials, Verdict.TRUE)) / 50);
    }

    private AccuracyTrial trial(long seed, Connection connection) throws IOException {
        var random = new RandomCluster(seed);
        Instant began = Instant.now();
        try {
            build(random);
            View view = new Lister(connection, 500).read(EnumSet.allOf(Kind.class), Set.of());
            // The wait for a load balancer is shortened, as are boots and starts, so that it is not taken for a stall.
            UpgradeSpec asked = random.spec()
                    .withSafety(UpgradeSpec.SafetyOptions.DEFAULT.forTraffic(Duration.ofSeconds(1), Duration.ZERO));
            Plan plan = Planner.plan(
                    view,
                    asked,
                    connection.serverVersion(),
                    Capabilities.ASSUMED,
                    Instant.now(),
                    List.of(),
                    SimulationListener.NOBODY);
            var run = RealRun.of(sandbox, connection, accepting(plan, asked));
            var trial = new AccuracyTrial(seed, plan, run);
            System.out.println(
                    trial + "; " + Duration.between(began, Instant.now()).toSeconds() + " s");
            if (!trial.agrees()) {
                System.out.print(random.toString().indent(4));
                plan.blockers().forEach(finding -> System.out.println("    " + finding));
                System.out.print(String.join("\n", trial.run().log()).indent(8));
            }
            return trial;
        } catch (RuntimeException e) {
            throw new AssertionError("seed " + seed + ":\n" + random, e);
        }
    }

    private void build(RandomCluster random) throws IOException {
        sandbox.reset();
        sandbox.setTimings(new Timings(BRIEF, BRIEF, BRIEF, BRIEF));
        sandbox.given(random.cluster());
        random.sharedBudgets().forEach(sandbox::apply);
        random.quota().ifPresent(this::enforce);
        sandbox.awaitReady();
    }

    private void enforce(ResourceQuota quota) {
        sandbox.apply(quota);
        await().atMost(Duration.ofMinutes(1)).until(() -> {
            var status = sandbox.client().resource(quota).get().getStatus();
            return status != null && !status.getUsed().isEmpty();
        });
    }

    private static UpgradeSpec accepting(Plan plan, UpgradeSpec asked) {
        List<String> accept = plan.blockers().stream()
                .filter(finding -> finding.code().acceptable())
                .map(Acceptance::tokenFor)
                .toList();
        return Models.specOf(asked.target(), asked.scope(), asked.rollingUpdate(), asked.timeouts(), accept)
                .withSafety(asked.safety());
    }

    private static String totals(List<AccuracyTrial> trials) {
        return "%d seeds: %d ready, %d more once accepted, %d misses. Blockers: %d true, %d false, %d unreached, %d of consent."
                .formatted(
                        trials.size(),
                        trials.stream()
                                .filter(each -> each.blockers().isEmpty())
                                .count(),
                        trials.stream()
                                .filter(each -> !each.blockers().isEmpty() && each.promisedToComplete())
                                .count(),
                        trials.stream().filter(AccuracyTrial::isMiss).count(),
                        count(trials, Verdict.TRUE),
                        count(trials, Verdict.FALSE),
                        count(trials, Verdict.UNREACHED),
                        count(trials, Verdict.CONSENT));
    }

    private static long count(List<AccuracyTrial> trials, Verdict verdict) {
        return trials.stream().mapToLong(trial -> trial.count(verdict)).sum();
    }
}
