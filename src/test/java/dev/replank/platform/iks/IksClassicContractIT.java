package dev.replank.platform.iks;

import dev.replank.platform.contract.Contract;
import dev.replank.platform.contract.Rig;
import java.io.IOException;
import org.junit.jupiter.api.Tag;

@Tag("long")
class IksClassicContractIT extends Contract {
    @Override
    protected Rig rig() throws IOException {
        return new IksRig(sandbox, true, "dal10", "dal10");
    }
}
