package dev.replank.cli;

import dev.replank.evidence.probe.Address;
import dev.replank.evidence.probe.Probe;
import dev.replank.evidence.probe.Question;
import dev.replank.live.Probing;
import dev.replank.model.Code;
import dev.replank.model.Finding;
import dev.replank.model.Ref;
import dev.replank.model.Request;
import dev.replank.model.Sample;
import java.util.List;
import java.util.Map;
import java.util.concurrent.ConcurrentSkipListMap;

/** Tries a request's probes before anything is changed. One that fails already could not tell of harm done later. */
final class ProbeFindings {
    private ProbeFindings() {}

    static List<Finding> of(Request request) {
        Map<String, Sample> failures = new ConcurrentSkipListMap<>();
        List<Probe> probes = Address.parse(request.caution().probes()).stream()
                .map(address -> Probe.start(address, Question.USUAL, Probing.INTERVAL, Probing.IN_A_ROW, sample -> {
                    if (sample.failed()) {
                        failures.putIfAbsent(sample.url(), sample);
                    }
                }))
                .toList();
        try {
            probes.forEach(probe -> probe.ended().join());
        } finally {
            probes.forEach(Probe::close);
        }
        return failures.values().stream()
                .map(
                        sample -> Finding.blocker(
                                Code.PROBE_FAILS,
                                new Ref("Probe", "", sample.url()),
                                "It fails before anything has been changed: " + sample.failure() + ".",
                                "Mend the service or the URL, or leave this --probe out. replank probe URL shows each request."))
                .toList();
    }
}
