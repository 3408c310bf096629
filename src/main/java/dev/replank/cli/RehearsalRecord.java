package dev.replank.cli;

import dev.replank.evidence.journal.Entry;
import dev.replank.evidence.journal.Journal;
import dev.replank.evidence.journal.Recorder;
import dev.replank.model.Ending;
import dev.replank.model.Event;
import dev.replank.model.Meta;
import dev.replank.model.Progress;
import dev.replank.model.Upgrade;
import dev.replank.model.View;
import dev.replank.model.Words;
import dev.replank.plan.Plan;
import dev.replank.plan.Spectator;
import java.time.InstantSource;
import java.util.ArrayList;
import java.util.List;
import java.util.Objects;
import org.jspecify.annotations.Nullable;

/** The journal of a rehearsal, which is kept only in memory. */
final class RehearsalRecord implements Spectator {
    private final List<Entry> entries = new ArrayList<>();
    private @Nullable Recorder recorder;

    @Override
    public void begin(Upgrade upgrade, View view, InstantSource clock) {
        recorder = new Recorder(upgrade, "", true, view, clock, entries::add);
    }

    @Override
    public void see(Event event) {
        // The plan has these, with what was accepted.
        if (!(event instanceof Event.Warned)) {
            Objects.requireNonNull(recorder).accept(event);
        }
    }

    @Override
    public void end(Ending ending) {
        Objects.requireNonNull(recorder).end(ending);
    }

    Journal journal(Plan plan, PlanSource source) {
        if (recorder == null) {
            begin(
                    new Upgrade(Meta.of("", "plan", "", source.now()), plan.request(), Progress.NONE),
                    source.view(),
                    source::now);
        }
        long at = source.now().toEpochMilli();
        List<Entry> all = new ArrayList<>(entries);
        all.addAll(RunRecord.foreseen(plan, at));
        all.add(new Entry.Phase(at, Words.of(plan.verdict())));
        return new Journal(all, 0);
    }
}
