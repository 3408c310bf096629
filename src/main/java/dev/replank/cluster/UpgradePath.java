package dev.replank.cluster;

/**
 * What a platform asks of an upgrade across several minor versions.
 *
 * @param kubeletLag how many minor versions behind a step of the control plane may leave a node
 * @param advice what the user must do for each step, as a sentence; or empty
 */
public record UpgradePath(int kubeletLag, String advice) {}
