package dev.replank.provider.eks;

import dev.replank.cluster.Ref;
import dev.replank.provider.ProviderError;
import dev.replank.provider.support.AwsSession;
import dev.replank.provider.support.PlatformFindings;
import dev.replank.rules.Finding;
import dev.replank.rules.FindingCode;
import dev.replank.text.Words;
import java.time.temporal.ChronoUnit;
import java.util.List;
import java.util.Locale;
import java.util.Objects;
import java.util.stream.Stream;
import software.amazon.awssdk.services.eks.model.Category;
import software.amazon.awssdk.services.eks.model.Insight;
import software.amazon.awssdk.services.eks.model.InsightStatus;
import software.amazon.awssdk.services.eks.model.InsightStatusValue;
import software.amazon.awssdk.services.eks.model.InsightSummary;

/** EKS's own checks of a cluster's readiness for a version, as EKS last made them. A plan changes nothing, so it starts no refresh. */
record UpgradeInsights(EksApi cluster, PlatformFindings found) {
    private static final int NAMED = 4;

    /** An insight that turns up once the upgrade has begun does not keep it from being resumed. */
    void check(String minor, boolean begun) throws InterruptedException {
        var pages = cluster.eks()
                .listInsightsPaginator(ask -> ask.clusterName(cluster.name())
                        .filter(only ->
                                only.categories(Category.UPGRADE_READINESS).kubernetesVersions(minor)));
        try {
            for (InsightSummary each : AwsSession.all("eks:ListInsights", pages::insights)) {
                InsightStatus status = each.insightStatus();
                if (status != null && status.status() != InsightStatusValue.PASSING) {
                    report(each, begun);
                }
            }
        } catch (ProviderError error) {
            notChecked("EKS's upgrade insights were not read", error);
        }
    }

    private void report(InsightSummary summary, boolean begun) throws InterruptedException {
        Insight insight = detailsOf(summary);
        String name = Objects.requireNonNullElse(summary.name(), summary.id());
        // An insight's id means nothing to a reader, so --accept takes its name, as one word.
        Ref ref = new Ref("Insight", "", name.toLowerCase(Locale.ROOT).replaceAll("[^a-z0-9.]+", "-"));
        InsightStatus status = summary.insightStatus();
        List<String> resources = insight.resources().stream()
                .filter(each ->
                        each.insightStatus() == null || each.insightStatus().status() != InsightStatusValue.PASSING)
                .flatMap(each -> Stream.ofNullable(
                        each.kubernetesResourceUri() != null ? each.kubernetesResourceUri() : each.arn()))
                .toList();
        String message = "EKS rates it " + status.statusAsString()
                + (summary.lastRefreshTime() == null
                        ? ""
                        : ", as of " + summary.lastRefreshTime().truncatedTo(ChronoUnit.SECONDS))
                + "."
                + (status.reason() == null ? "" : " " + status.reason())
                + (resources.isEmpty() ? "" : " It names " + Words.some(resources, NAMED) + ".");
        String fix = (insight.recommendation() == null ? "" : insight.recommendation() + "\n")
                + "Once that is mended, have EKS look again: "
                + cluster.awsCommand("start-insights-refresh", "--cluster-name", cluster.name());
        // AddOnChecks judges the add-ons by their present versions, and knows what --addons will mend.
        boolean ofAddOns = ref.name().contains("add-on-version");
        if (status.status() == InsightStatusValue.ERROR && !begun && !ofAddOns) {
            found.blockAsRisk(ref, message, fix);
        } else {
            found.warnOfRisk(ref, message, fix);
        }
    }

    private Insight detailsOf(InsightSummary summary) throws InterruptedException {
        try {
            return AwsSession.call(
                            "eks:DescribeInsight",
                            () -> cluster.eks()
                                    .describeInsight(ask ->
                                            ask.clusterName(cluster.name()).id(summary.id())))
                    .insight();
        } catch (ProviderError error) {
            notChecked("The details of EKS's upgrade insights were not read", error);
            return Insight.builder().build();
        }
    }

    private void notChecked(String what, ProviderError error) {
        found.add(Finding.warning(
                FindingCode.NOT_CHECKED,
                new Ref("Insights", "", cluster.name()),
                what + ": " + error.reason(),
                "The upgrade can go ahead without them. To see them, allow eks:ListInsights and eks:DescribeInsight."));
    }
}
