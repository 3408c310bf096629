package dev.replank.platform.anthos;

import dev.replank.platform.contract.Contract;
import java.io.IOException;
import dev.replank.platform.contract.Rig;
class AnthosContractIT extends Contract {
    @Override
    protected Rig rig() throws IOException {
        return new AnthosRig(sandbox, false);
    }
}
