package dev.replank.provider.eks;

import dev.replank.cluster.Invocation;
import dev.replank.cluster.Ref;
import dev.replank.cluster.Version;
import dev.replank.provider.support.AwsSession;
import dev.replank.provider.support.PlatformFindings;
import dev.replank.rules.VersionSkew;
import dev.replank.text.ShellCommand;
import java.util.Collections;
import java.util.List;
import java.util.function.Consumer;
import java.util.function.Function;
import software.amazon.awssdk.services.eks.model.AddonVersionInfo;
import software.amazon.awssdk.services.eks.model.DescribeAddonRequest;
import software.amazon.awssdk.services.eks.model.VersionStatus;

/** What EKS offers the control plane, and what would not follow it there. */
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

    void check(String running, String minor, Invocation invocation, PlatformFindings found)
            throws InterruptedException {
        if (!versionsAfter(running).contains(minor)) {
            String message =
                    "EKS does not offer " + minor + " in " + cluster.clients().region() + ".";
            found.block(Ref.CONTROL_PLANE, message, "See " + invocation.available() + ".");
            return;
        }
        // For a longer jump the plan gives the steps, and each is checked in its turn.
        if (VersionSkew.skipsMinor(Version.parse(minor), Version.parse(running))) {
            return;
        }
        var pages = cluster.eks().listAddonsPaginator(ask -> ask.clusterName(cluster.name()));
        for (String addOn : AwsSession.all("eks:ListAddons", pages::addons)) {
            checkAddOn(addOn, running, minor, found);
        }
    }

    private void checkAddOn(String addOn, String running, String minor, PlatformFindings found)
            throws InterruptedException {
        Consumer<DescribeAddonRequest.Builder> request =
                ask -> ask.clusterName(cluster.name()).addonName(addOn);
        var reply = AwsSession.call("eks:DescribeAddon", () -> cluster.eks().describeAddon(request));
        String installed = reply.addon().addonVersion();
        List<String> supported = versionsOf(addOn, minor);
        if (supported.contains(installed)) {
            return;
        }
        Function<String, ShellCommand> updateTo = version -> cluster.awsCommand(
                "update-addon",
                "--cluster-name",
                cluster.name(),
                "--addon-name",
                addOn,
                "--addon-version",
                version,
                "--resolve-conflicts",
                "PRESERVE");
        String fix = versionsOf(addOn, running).stream()
                .filter(supported::contains)
                .min(AmiReleases.OLDEST_FIRST)
                .map(both -> "Update it first, by one of its minor versions at a time, until you have run: "
                        + updateTo.apply(both))
                .orElse(
                        supported.isEmpty()
                                ? "Wait for a version that supports " + minor + ", or remove it."
                                : "No version supports both. Accept this with --only control-plane, and then update it to "
                                        + Collections.min(supported, AmiReleases.OLDEST_FIRST) + ".");
        found.blockAsRisk(
                new Ref("AddOn", "", addOn),
                "Its version, " + installed + ", does not support " + minor
                        + ", and EKS does not update it with the control plane.",
                fix);
    }

    private List<String> versionsOf(String addOn, String minor) throws InterruptedException {
        var pages = cluster.eks()
                .describeAddonVersionsPaginator(ask -> ask.addonName(addOn).kubernetesVersion(minor));
        return AwsSession.all("eks:DescribeAddonVersions", pages::addons).stream()
                .flatMap(each -> each.addonVersions().stream())
                .map(AddonVersionInfo::addonVersion)
                .toList();
    }
}
