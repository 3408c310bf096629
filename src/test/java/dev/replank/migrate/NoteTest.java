package dev.replank.migrate;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.replank.model.BadInput;
import java.util.Map;
import org.junit.jupiter.api.Test;

/** Clusters hold these annotations for as long as nobody undoes them, so the form must not drift. */
class NoteTest {
    @Test
    void keepsItsStoredForm() {
        var note = new Note(
                Note.Phase.MOVED,
                new SelectorChange(Map.of("blue/green", "blue"), Map.of("disk", "", "blue/green", "green")));
        String stored = "v1 phase=moved from=blue/green=blue to=blue/green=green,disk=";

        assertThat(Note.KEY).isEqualTo("replank.dev/migration");
        assertThat(note.text()).isEqualTo(stored);
        assertThat(Note.parse(stored)).isEqualTo(note);
        assertThat(Note.parse("v1 phase=returning from= to=a=b"))
                .isEqualTo(new Note(Note.Phase.RETURNING, new SelectorChange(Map.of(), Map.of("a", "b"))));
    }

    @Test
    void refusesALaterVersion() {
        assertThatThrownBy(() -> Note.parse("v2 phase=moved from= to=a=b")).isInstanceOf(BadInput.class);
    }
}
