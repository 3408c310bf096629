package dev.replank.cli.options;

import dev.replank.provider.ProviderConfig;
import picocli.CommandLine.Option;

/** The flags that overrule what is detected of where a cluster is. */
public final class CloudOptions {

    @Option(
            names = "--cluster-name",
            paramLabel = "NAME",
            description = "The cluster's name or id on its platform. Default: detected.")
    String cluster = "";

    @Option(
            names = "--region",
            paramLabel = "NAME",
            description = "The cluster's region, or a zonal GKE cluster's zone. Default: detected.")
    String region = "";

    @Option(names = "--project", paramLabel = "ID", description = "GKE: the cluster's project. Default: detected.")
    String project = "";

    @Option(
            names = "--admin-kubeconfig",
            paramLabel = "FILE",
            description = "Anthos: the admin cluster's kubeconfig. Default: from the workspace.")
    String adminKubeconfig = "";

    @Option(
            names = "--workspace",
            paramLabel = "DIR",
            description = "Anthos: bmctl's workspace. Default: ./bmctl-workspace.")
    String workspace = "";

    public ProviderConfig.Cloud config() {
        return new ProviderConfig.Cloud(cluster, region, project, adminKubeconfig, workspace);
    }
}
