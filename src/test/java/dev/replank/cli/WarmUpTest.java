package dev.replank.cli;

import static org.assertj.core.api.Assertions.assertThat;

import org.junit.jupiter.api.Test;

class WarmUpTest {

    /** If it failed, the launcher would go on in silence, and only be slow. */
    @Test
    void bothCommandsSucceedAgainstItsOwnServer() throws Exception {
        assertThat(WarmUp.run()).isZero();
    }
}
