package dev.replank.provider.eks;

import dev.replank.provider.support.AwsSession;
import java.util.Comparator;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import org.jspecify.annotations.Nullable;
import software.amazon.awssdk.services.eks.model.AddonVersionInfo;

/**
 * The versions of one add-on that EKS offers for one minor version of Kubernetes, and the way from one to another.
 *
 * @param offered oldest first
 * @param standard the one that EKS would install; null if it marks none
 */
record AddOnVersions(List<String> offered, @Nullable String standard) {
    static final String KUBE_PROXY = "kube-proxy";

    static AddOnVersions of(EksApi cluster, String addOn, String minor) throws InterruptedException {
        var pages = cluster.eks()
                .describeAddonVersionsPaginator(ask -> ask.addonName(addOn).kubernetesVersion(minor));
        List<AddonVersionInfo> all = AwsSession.all("eks:DescribeAddonVersions", pages::addons).stream()
                .flatMap(each -> each.addonVersions().stream())
                // kube-proxy must never be newer than the API server.
                .filter(each -> !addOn.equals(KUBE_PROXY) || !isNewer(lineOf(each.addonVersion()), minor))
                .sorted(Comparator.comparing(AddonVersionInfo::addonVersion, AmiReleases.OLDEST_FIRST))
                .toList();
        String standard = all.stream()
                .filter(each -> each.compatibilities().stream()
                        .anyMatch(with ->
                                minor.equals(with.clusterVersion()) && Boolean.TRUE.equals(with.defaultVersion())))
                .map(AddonVersionInfo::addonVersion)
                .findFirst()
                .orElse(null);
        return new AddOnVersions(
                all.stream().map(AddonVersionInfo::addonVersion).toList(), standard);
    }

    static boolean isNewer(String version, String than) {
        return AmiReleases.OLDEST_FIRST.compare(version, than) > 0;
    }

    boolean has(String version) {
        return offered.contains(version);
    }

    /** The first version, from the installed one on, that both offer. */
    Optional<String> sharedWith(AddOnVersions next, String installed) {
        return offered.stream()
                .filter(each -> next.has(each) && !isNewer(installed, each))
                .findFirst();
    }

    /** The updates that let the add-on run on the next minor version too. None if it does already, or if no version does. */
    List<String> stepsToSupport(AddOnVersions next, String installed) {
        return next.has(installed)
                ? List.of()
                : sharedWith(next, installed)
                        .map(goal -> steps(installed, goal))
                        .orElse(List.of());
    }

    /** The updates to EKS's default, or to the first version on offer if the add-on is past that. It never goes back. */
    List<String> stepsToStandard(String installed) {
        Optional<String> goal =
                standard != null && isNewer(standard, installed) ? Optional.of(standard) : sharedWith(this, installed);
        return goal.map(each -> steps(installed, each)).orElse(List.of());
    }

    /** AWS asks for one minor version of the add-on at a time. Each step takes the newest build of its minor version. */
    private List<String> steps(String installed, String goal) {
        Map<String, String> byLine = new LinkedHashMap<>();
        offered.stream()
                .filter(each -> isNewer(each, installed) && !isNewer(each, goal))
                .filter(each -> each.equals(goal) || !lineOf(each).equals(lineOf(installed)))
                .forEach(each -> byLine.put(lineOf(each), each));
        return List.copyOf(byLine.values());
    }

    /** v1.19 of v1.19.2-eksbuild.1. */
    private static String lineOf(String version) {
        return version.replaceFirst("^(v?\\d+\\.\\d+).*", "$1");
    }
}
