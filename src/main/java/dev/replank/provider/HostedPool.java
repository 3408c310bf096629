package dev.replank.provider;

import dev.replank.cluster.Annotations;
import dev.replank.cluster.Node;
import dev.replank.rules.Pools;
import java.util.List;
import java.util.Locale;
import org.jspecify.annotations.Nullable;

/**
 * A pool of a hosted service that replank has no provider for, as a node's label or annotation names it.
 *
 * @param service who makes and replaces its machines
 */
record HostedPool(String service, String name) {
    private record Convention(String service, String label) {}

    private static final List<Convention> CONVENTIONS = List.of(
            new Convention("DigitalOcean", "doks.digitalocean.com/node-pool"),
            new Convention("OKE", "oke.oraclecloud.com/pool.name"),
            new Convention("Linode", "lke.linode.com/pool-id"),
            new Convention("Scaleway", "k8s.scaleway.com/pool-name"),
            new Convention("Vultr", "vke.vultr.com/node-pool"),
            new Convention("ACK", "alibabacloud.com/nodepool-id"),
            new Convention("Gardener", "worker.gardener.cloud/pool"),
            new Convention("Magnum", "magnum.openstack.org/nodegroup"));

    /** An OCID has about 90 characters, and its end tells pools apart. */
    private static final int OCID_END = 11;

    static @Nullable HostedPool of(Node node) {
        for (Convention convention : CONVENTIONS) {
            String name = node.labels().getOrDefault(convention.label(), "");
            if (!name.isEmpty()) {
                // --pool default selects every node that has no provider's pool label, so it cannot name one of these
                // pools.
                String suffix =
                        name.equals(Pools.DEFAULT) ? "-" + convention.service().toLowerCase(Locale.ROOT) : "";
                return new HostedPool(convention.service(), name + suffix);
            }
        }
        String ocid = node.meta().annotations().getOrDefault(Annotations.OKE_POOL, "");
        return ocid.isEmpty() ? null : new HostedPool("OKE", ocid.substring(Math.max(0, ocid.length() - OCID_END)));
    }
}
