package dev.replank.platform.gke;

import com.fasterxml.jackson.databind.node.JsonNodeFactory;
import dev.replank.model.Outcome;
import dev.replank.model.Version;
import dev.replank.platform.cloud.CloudError;

/** GKE's own upgrades, of the control plane and of a pool. */
record Updates(Errand errand, KubeSide kube) {
    Outcome upgradeMaster(Version target) throws InterruptedException {
        errand.join("UPGRADE_MASTER", "");
        Cluster cluster = errand.cluster();
        Version master = cluster.master();
        // GKE would take an older patch as a downgrade.
        if (target.isSatisfiedBy(master) || master.isNewerThan(target)) {
            return Outcome.DONE;
        }
        Versions versions = errand.versions(cluster);
        Version next = versions.forMaster(target)
                .orElseThrow(() -> CloudError.lasting(target + " is not among " + versions.source() + ". See "
                        + kube.invocation().available() + "."));
        errand.perform(
                "POST",
                errand.address().path() + ":updateMaster",
                JsonNodeFactory.instance.objectNode().put("masterVersion", Versions.spell(next)));
        return Outcome.DONE;
    }

    Outcome roll(String name, Version target) throws InterruptedException {
        boolean justEnded = errand.join("UPGRADE_NODES", name);
        Cluster cluster = errand.cluster();
        Pool pool = cluster.existingPool(name);
        // An update that failed half-way may leave the pool with its new version, and some nodes with the old.
        if (target.isSatisfiedBy(pool.version())
                && (justEnded
                        || kube.machinesOf(name).stream()
                                .allMatch(machine ->
                                        target.isSatisfiedBy(machine.node().kubelet())))) {
            return Outcome.DONE;
        }
        errand.perform(
                "PUT",
                errand.address().poolPath(name),
                JsonNodeFactory.instance
                        .objectNode()
                        .put("nodeVersion", errand.nodeVersion(cluster, target))
                        .put("imageType", pool.json().at("/config/imageType").asText()));
        return Outcome.DONE;
    }
}
