package dev.replank.provider.eks;

import dev.replank.cluster.Invocation;
import dev.replank.cluster.Ref;
import dev.replank.cluster.Version;
import dev.replank.provider.support.AwsSession;
import dev.replank.provider.support.PlatformFindings;
import dev.replank.rules.VersionSkew;
import java.util.List;
import software.amazon.awssdk.services.eks.model.VersionStatus;

/** What EKS offers the control plane. */
record ControlPlaneChecks(EksApi cluster) {
    /** Newest first. */
    List<String> versionsAfter(String running) throws InterruptedException {
        var pages = cluster.eks().describeClusterVersionsPaginator(ask -> {});
        return AwsSession.all("eks:DescribeClusterVersions", pages::clusterVersions).stream()
                .filter(each -> each.versionStatus() != VersionStatus.UNSUPPORTED)
                .flatMap(each -> Version.read(each.clusterVersion()).stream())
                .filter(version -> version.isNewerThan(Version.parse(running)))
                .sorted(Version.OLDEST_FIRST.reversed())
                .map(Version::majorMinor)
                .distinct()
                .toList();
    }

    /** Whether one run can take the control plane there. For a longer jump the plan gives the steps, and each is checked in its turn. */
    boolean checkStep(String running, String minor, Invocation invocation, PlatformFindings found)
            throws InterruptedException {
        if (!versionsAfter(running).contains(minor)) {
            String message =
                    "EKS does not offer " + minor + " in " + cluster.clients().region() + ".";
            found.block(Ref.CONTROL_PLANE, message, "See " + invocation.available() + ".");
            return false;
        }
        return !VersionSkew.skipsMinor(Version.parse(minor), Version.parse(running));
    }
}
