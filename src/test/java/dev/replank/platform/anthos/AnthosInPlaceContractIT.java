package dev.replank.platform.anthos;

import dev.replank.platform.contract.Contract;
import dev.replank.platform.contract.Rig;
import java.io.IOException;

class AnthosInPlaceContractIT extends Contract {
    @Override
    protected Rig rig() throws IOException {
        return new AnthosRig(sandbox, true);
    }
}
