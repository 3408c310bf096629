package dev.replank.provider.gke;

import dev.replank.api.Strategy;
import dev.replank.provider.contract.Contract;
import dev.replank.provider.contract.Rig;
import java.io.IOException;
import org.junit.jupiter.api.Tag;

@Tag("long")
class GkeOwnUpdateContractIT extends Contract {
    @Override
    protected Rig rig() throws IOException {
        return new GkeRig(sandbox, Strategy.PLATFORM);
    }
}
