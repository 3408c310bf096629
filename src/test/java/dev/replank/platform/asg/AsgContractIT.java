package dev.replank.platform.asg;

import dev.replank.platform.contract.Contract;
import dev.replank.platform.contract.Rig;
import java.util.List;

class AsgContractIT extends Contract {
    @Override
    protected Rig rig() throws Exception {
        return new WorkersRig(sandbox, false) {
            @Override
            public List<String> requestFlags() {
                return List.of("--max-surge", "2");
            }
        };
    }
}
