package dev.replank.provider.support;

import static org.assertj.core.api.Assertions.assertThat;

import java.util.List;
import org.junit.jupiter.api.Test;

class ProcessRunTest {
    /** kubeadm gives a failure as one line: the phase first, and the cause last. */
    @Test
    void aLongLineKeepsBothOfItsEnds() {
        String line = "error: error execution phase control-plane: " + "and so on, ".repeat(100)
                + "context deadline exceeded";

        assertThat(new ProcessRun("exited with code 1", 1, List.of(), List.of(line)).output())
                .startsWith("error: error execution phase control-plane: ")
                .endsWith("context deadline exceeded")
                .hasSizeLessThan(310);
    }
}
