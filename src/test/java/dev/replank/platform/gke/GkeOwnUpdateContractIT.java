package dev.replank.platform.gke;

import dev.replank.model.Strategy;
import dev.replank.platform.contract.Contract;
import dev.replank.platform.contract.Rig;
import java.io.IOException;

class GkeOwnUpdateContractIT extends Contract {
    @Override
    protected Rig rig() throws IOException {
        return new GkeRig(sandbox, Strategy.PLATFORM);
    }
}
