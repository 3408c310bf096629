package dev.replank.platform.gke;

import dev.replank.kube.Machine;
import dev.replank.model.Invocation;
import dev.replank.platform.cloud.Site;
import java.util.List;
import java.util.Map;

/** What is read and kept in the cluster itself, and not at Google. */
interface KubeSide {
    /** GKE's, as they are now. */
    List<Machine> machines();

    /** The notes whose keys begin so, by the rest of their keys. */
    Map<String, String> notes(String prefix);

    void note(String key, String value);

    Invocation invocation();

    default List<Machine> machinesOf(String pool) {
        return machines().stream()
                .filter(machine -> machine.label(Gke.POOL_LABEL).equals(pool))
                .toList();
    }

    static KubeSide of(Site site) {
        return new KubeSide() {
            @Override
            public List<Machine> machines() {
                return Machine.list(site.connection()).stream()
                        .filter(new Gke()::recognises)
                        .toList();
            }

            @Override
            public Map<String, String> notes(String prefix) {
                return site.notes().under(prefix);
            }

            @Override
            public void note(String key, String value) {
                site.notes().put(key, value);
            }

            @Override
            public Invocation invocation() {
                return site.invocation();
            }
        };
    }
}
