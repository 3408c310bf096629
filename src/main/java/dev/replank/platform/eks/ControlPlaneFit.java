package dev.replank.platform.eks;

import dev.replank.model.Code;
import dev.replank.model.Finding;
import dev.replank.model.Invocation;
import dev.replank.model.Ref;
import dev.replank.model.Version;
import dev.replank.platform.aws.Aws;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import software.amazon.awssdk.services.eks.model.AddonVersionInfo;
import software.amazon.awssdk.services.eks.model.ClusterVersionInformation;
import software.amazon.awssdk.services.eks.model.VersionStatus;

/** What EKS offers the control plane, and what would not follow it there. */
record ControlPlaneFit(EksCluster cluster) {
    /** Newest first. */
    List<String> versionsAfter(String running) throws InterruptedException {
        return Aws.call(
                "eks:DescribeClusterVersions",
                () -> cluster.eks().describeClusterVersionsPaginator(ask -> {}).clusterVersions().stream()
                        .filter(each -> each.versionStatus() != VersionStatus.UNSUPPORTED)
                        .map(ClusterVersionInformation::clusterVersion)
                        .flatMap(text -> Version.read(text).stream())
                        .filter(version -> version.isNewerThan(Version.parse(running)))
                        .sorted(Version.OLDEST_FIRST.reversed())
                        .map(Version::majorMinor)
                        .distinct()
                        .toList());
    }

    List<Finding> ofMoving(String running, String minor, Invocation invocation) throws InterruptedException {
        if (!versionsAfter(running).contains(minor)) {
            return List.of(Finding.blocker(
                    Code.PLATFORM,
                    Ref.CONTROL_PLANE,
                    "EKS does not offer " + minor + " in " + cluster.clients().region() + ".",
                    "See " + invocation.available() + "."));
        }
        List<Finding> found = new ArrayList<>();
        for (String addOn : Aws.call(
                "eks:ListAddons",
                () -> cluster.eks().listAddonsPaginator(ask -> ask.clusterName(cluster.name())).addons().stream()
                        .toList())) {
            ofAddOn(addOn, running, minor).ifPresent(found::add);
        }
        return found;
    }

    private Optional<Finding> ofAddOn(String addOn, String running, String minor) throws InterruptedException {
        String installed = Aws.call(
                "eks:DescribeAddon",
                () -> cluster.eks()
                        .describeAddon(ask -> ask.clusterName(cluster.name()).addonName(addOn))
                        .addon()
                        .addonVersion());
        List<String> supported = versionsOf(addOn, minor);
        if (supported.contains(installed)) {
            return Optional.empty();
        }
        String fix = versionsOf(addOn, running).stream()
                .filter(supported::contains)
                .findFirst()
                .map(both -> "Update it first: "
                        + cluster.awsCommand(
                                "update-addon",
                                "--cluster-name",
                                cluster.name(),
                                "--addon-name",
                                addOn,
                                "--addon-version",
                                both))
                .orElse(
                        supported.isEmpty()
                                ? "Wait for a version that supports " + minor + ", or remove it."
                                : "No version supports both. Accept this with --only control-plane, and then update it to "
                                        + supported.get(0) + ".");
        return Optional.of(Finding.blocker(
                Code.PLATFORM_RISK,
                new Ref("AddOn", "", addOn),
                "Its version, " + installed + ", does not support " + minor
                        + ", and EKS does not update it with the control plane.",
                fix));
    }

    private List<String> versionsOf(String addOn, String minor) throws InterruptedException {
        return Aws.call(
                "eks:DescribeAddonVersions",
                () -> cluster
                        .eks()
                        .describeAddonVersionsPaginator(
                                ask -> ask.addonName(addOn).kubernetesVersion(minor))
                        .addons()
                        .stream()
                        .flatMap(each -> each.addonVersions().stream())
                        .map(AddonVersionInfo::addonVersion)
                        .toList());
    }
}
