package dev.replank.platform.asg;

import java.util.stream.Collectors;
import dev.replank.model.Kind;
import java.util.List;
import dev.replank.kube.Lister;
import java.util.Map;
import org.jspecify.annotations.Nullable;
import dev.replank.model.Progress;
import java.util.Set;
import dev.replank.platform.cloud.Site;
import java.util.stream.Stream;
import dev.replank.model.Turn;
import dev.replank.kube.Machine;
import dev.replank.model.Upgrade;

/** The cluster of a site. */
record LiveCluster(Site site) implements Cluster {
    @Override
    public List<Machine> machines() {
        return Machine.list(site.connection());
    }

    @Override
    public Standing standing() {
        // Before the first upgrade its resource is not even defined.
        Upgrade upgrade = new Lister(site.connection()).read(Set.of(), Set.of(Kind.UPGRADE)).unfinishedUpgrade().orElse(null);
        if (upgrade == null) {
            return new Standing(false, false, Set.of(), Set.of());
        }
        Progress progress = upgrade.progress();
        return new Standing(
                progress.start() != null,
                progress.rollingBack(),
                progress.turns().stream().flatMap(turn -> Stream.of(turn.node(), turn.replacement())).filter(name -> !name.isEmpty()).collect(Collectors.toSet()),
                progress.turns().stream().filter(turn -> turn.is(Turn.Flag.BACK)).map(Turn::node).collect(Collectors.toSet()));
    }

    @Override
    public Map<String, String> notes(String prefix) {
        return site.notes().under(prefix);
    }

    @Override
    public void note(String key, @Nullable String value) {
        site.notes().put(key, value);
    }

    @Override
    public void tell(String line) {
        site.tell().accept(line);
    }
}
