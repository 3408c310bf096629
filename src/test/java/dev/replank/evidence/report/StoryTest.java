package dev.replank.evidence.report;

import static org.assertj.core.api.Assertions.assertThat;

import dev.replank.evidence.journal.Entry;
import dev.replank.model.Turn.Route;
import dev.replank.model.Words;
import java.util.ArrayList;
import java.util.List;
import org.junit.jupiter.api.Test;

class StoryTest {
    private final List<Entry> entries = new ArrayList<>(List.of(run(0)));

    @Test
    void countsABlueNodeOnceAndNotForItsCopy() {
        turn(1, "blue", "blue", Route.COPY, false);
        assertThat(Story.of(entries).nodesDone()).isZero();

        turn(2, "blue", "blue", Route.VACATE, false);
        turn(3, "blue", "blue", Route.WITHDRAW, false);
        assertThat(Story.of(entries).nodesDone()).isEqualTo(1);
    }

    @Test
    void countsNeitherATurnBackNorTheSurgeNodeOfASkippedOne() {
        turn(1, "old", "old", Route.ADD_FIRST, false);
        turn(2, "skipped", "surge", Route.WITHDRAW, false);
        turn(3, "new", "new", Route.ADD_FIRST, true);

        assertThat(Story.of(entries).nodesDone()).isEqualTo(1);
    }

    @Test
    void givesTheLateEndOfASupersededRunToThatRun() {
        var late = new Entry.End(11, 0, "cut-off", "another has taken over", List.of(), List.of());
        entries.addAll(List.of(run(10), late));
        assertThat(Verdict.on(Story.of(entries)).word()).isEqualTo("Unfinished");

        entries.add(new Entry.End(20, 10, "", "", List.of(), List.of()));
        assertThat(Verdict.on(Story.of(entries)).word()).isEqualTo("Complete");
        assertThat(Story.of(entries).sessions().get(0).end()).isEqualTo(late);
    }

    private void turn(int number, String first, String last, Route route, boolean back) {
        entries.add(new Entry.Step(number, number, first, "pool", Words.of(route), "settling", "", back));
        entries.add(new Entry.Step(number, number, last, "pool", Words.of(route), Entry.Step.DONE, "", back));
    }

    private static Entry.Run run(long at) {
        return new Entry.Run(at, Entry.FORMAT, "up", "prod", "upgrade", false);
    }
}
