package dev.replank.platform.asg;

import dev.replank.kube.Lister;
import dev.replank.kube.Machine;
import dev.replank.model.Kind;
import dev.replank.model.Progress;
import dev.replank.model.Turn;
import dev.replank.model.Upgrade;
import dev.replank.platform.cloud.Site;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** The cluster of a site. */
record LiveCluster(Site site) implements Cluster {
    @Override
    public List<Machine> machines() {
        return Machine.list(site.connection());
    }

    @Override
    public Standing standing() {
        // Before the first upgrade its resource is not even defined.
        Upgrade upgrade = new Lister(site.connection())
                .read(Set.of(), Set.of(Kind.UPGRADE))
                .unfinishedUpgrade()
                .orElse(null);
        if (upgrade == null) {
            return new Standing(false, false, Set.of(), Set.of());
        }
        Progress progress = upgrade.progress();
        return new Standing(
                progress.start() != null,
                progress.rollingBack(),
                progress.turns().stream()
                        .flatMap(turn -> Stream.of(turn.node(), turn.replacement()))
                        .filter(name -> !name.isEmpty())
                        .collect(Collectors.toSet()),
                progress.turns().stream()
                        .filter(turn -> turn.is(Turn.Flag.BACK))
                        .map(Turn::node)
                        .collect(Collectors.toSet()));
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
