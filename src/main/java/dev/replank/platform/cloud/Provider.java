package dev.replank.platform.cloud;

import dev.replank.kube.Machine;
import dev.replank.model.Action;
import dev.replank.model.Node;
import dev.replank.model.Request;
import dev.replank.model.Ruling;
import dev.replank.model.Strategy;
import java.util.List;
import java.util.Set;

/** What is known of a platform without asking it. An implementation loads no SDK, and seeks no credentials, before {@link #open}. */
public interface Provider {

    /** Whether it can drive this machine, by its labels or its provider id. */
    boolean recognises(Machine machine);

    /** What the labels alone say: {@link Ruling#FOREIGN}, {@link Ruling#FOLLOWS} or {@link Ruling#NONE}. */
    default Ruling rulingOf(Node node) {
        return recognises(Machine.of(node)) ? Ruling.NONE : Ruling.FOREIGN;
    }

    /** Those that it supports for these machines of its own, the usual one first. */
    List<Strategy> strategies(List<Machine> machines);

    /** Whether it knows which machines are outdated when no version or image is given. */
    boolean knowsWhatIsOutdated();

    /** Throws {@link BadInput} for what it cannot honour. The strategy is one that it supports. */
    void check(Request request);

    /** What it answers under this strategy. */
    Set<Action.Call.Verb> verbs(Strategy strategy);

    /** Throws {@link BadInput} if the site does not say which cluster is meant, naming the flag that would. */
    Cloud open(Site site);
}
