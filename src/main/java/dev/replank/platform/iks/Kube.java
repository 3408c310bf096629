package dev.replank.platform.iks;

import dev.replank.kube.Machine;
import dev.replank.kube.Upgrades;
import dev.replank.model.Invocation;
import dev.replank.model.Upgrade;
import dev.replank.platform.cloud.Site;
import java.util.List;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/** What this platform reads from Kubernetes, always afresh, and the notes that it keeps there. */
interface Kube {
    List<Machine> machines();

    @Nullable
    Upgrade upgrade();

    /** By the rest of their keys. */
    Map<String, String> notes(String prefix);

    void note(String key, String value);

    Invocation invocation();

    static Kube of(Site site) {
        return new Kube() {
            @Override
            public List<Machine> machines() {
                return Machine.list(site.connection());
            }

            @Override
            public @Nullable Upgrade upgrade() {
                return new Upgrades(site.connection()).unfinished();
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
