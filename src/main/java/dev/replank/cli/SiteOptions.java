package dev.replank.cli;

import dev.replank.platform.cloud.Site;
import java.util.ArrayList;
import java.util.List;
import picocli.CommandLine.Option;

/** The flags that overrule what is detected of where a cluster is. */
final class SiteOptions {

    @Option(
            names = "--cluster-name",
            paramLabel = "NAME",
            description = "The cluster's name or id on its platform. Default: detected.")
    String cluster = "";

    @Option(
            names = "--region",
            paramLabel = "NAME",
            description = "Its region, or a zonal GKE cluster's zone. Default: detected.")
    String region = "";

    @Option(names = "--project", paramLabel = "ID", description = "GKE: its project. Default: detected.")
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

    Site.Overrides overrides() {
        return new Site.Overrides(cluster, region, project, adminKubeconfig, workspace);
    }

    List<String> arguments() {
        List<String> words = new ArrayList<>();
        Commands.add(words, "--cluster-name", cluster);
        Commands.add(words, "--region", region);
        Commands.add(words, "--project", project);
        Commands.add(words, "--admin-kubeconfig", adminKubeconfig);
        Commands.add(words, "--workspace", workspace);
        return words;
    }
}
