package dev.replank.platform.iks;

import dev.replank.platform.contract.Contract;
import dev.replank.platform.contract.Rig;
import java.io.IOException;

class IksClassicContractIT extends Contract {
    @Override
    protected Rig rig() throws IOException {
        return new IksRig(sandbox, true, "dal10", "dal10");
    }
}
