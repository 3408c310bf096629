package dev.replank.upgrade;

import dev.replank.api.Upgrade;
import dev.replank.api.UpgradeStatus;
import dev.replank.cluster.ObjectMeta;
import dev.replank.cluster.cache.View;
import dev.replank.engine.RunEvent;
import dev.replank.engine.RunResult;
import dev.replank.journal.Entry;
import dev.replank.journal.Journal;
import dev.replank.journal.Recorder;
import dev.replank.plan.Plan;
import dev.replank.plan.SimulationListener;
import dev.replank.text.Words;
import java.time.InstantSource;
import java.util.ArrayList;
import java.util.List;
import java.util.Objects;
import org.jspecify.annotations.Nullable;

/** The journal of a simulated upgrade, which is kept only in memory. */
public final class SimulationJournal implements SimulationListener {
    private final List<Entry> entries = new ArrayList<>();
    private final SimulationListener next;
    private @Nullable Recorder recorder;

    /** The next listener is given each event too. */
    public SimulationJournal(SimulationListener next) {
        this.next = next;
    }

    @Override
    public void begin(Upgrade upgrade, View view, InstantSource clock) {
        next.begin(upgrade, view, clock);
        recorder = new Recorder(upgrade, "", true, view, clock, entries::add);
    }

    @Override
    public void see(RunEvent event) {
        next.see(event);
        // The plan's findings hold these warnings too, and say which were accepted.
        if (!(event instanceof RunEvent.Warned)) {
            Objects.requireNonNull(recorder).accept(event);
        }
    }

    @Override
    public void end(RunResult result) {
        Objects.requireNonNull(recorder).end(result);
    }

    public Journal journal(Plan plan, Preflight source) {
        if (recorder == null) {
            begin(
                    new Upgrade(ObjectMeta.of("", "plan", "", source.now()), plan.spec(), UpgradeStatus.NONE),
                    source.view(),
                    source::now);
        }
        long at = source.now().toEpochMilli();
        List<Entry> all = new ArrayList<>(entries);
        all.addAll(RunJournal.forecastEntries(plan, at));
        all.add(new Entry.Phase(at, Words.of(plan.verdict())));
        return new Journal(all, 0);
    }

    @Override
    public boolean needsEveryEvent() {
        return true;
    }

    @Override
    public void nodeBegins() {
        next.nodeBegins();
    }
}
