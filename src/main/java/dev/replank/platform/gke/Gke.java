package dev.replank.platform.gke;

import dev.replank.model.Action;
import dev.replank.model.BadInput;
import dev.replank.platform.cloud.Cloud;
import java.util.List;
import dev.replank.kube.Machine;
import dev.replank.platform.cloud.Provider;
import dev.replank.model.Request;
import java.util.Set;
import dev.replank.platform.cloud.Site;
import dev.replank.model.Strategy;
/** Google Kubernetes Engine. */
public final class Gke implements Provider {
@Override public boolean recognises(Machine machine) { return false; }
@Override public List<Strategy> strategies(List<Machine> machines) { return List.of(Strategy.SURGE); }
@Override public boolean knowsWhatIsOutdated() { return false; }
@Override public void check(Request request) { throw new BadInput("this platform is not built yet."); }
@Override public Set<Action.Call.Verb> verbs(Strategy strategy) { return Set.of(); }
@Override public Cloud open(Site site) { throw new BadInput("this platform is not built yet."); }
}
