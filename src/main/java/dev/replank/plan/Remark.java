package dev.replank.plan;

import dev.replank.model.Finding;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.stream.Collectors;

/** Findings as the user is told them: each blocker by itself, accepted or not, and the warnings of one code as one. */
public record Remark(List<Finding> findings) {
    private static final int NAMED = 4;

    static List<Remark> on(List<Finding> findings) {
        Map<Object, List<Finding>> groups = new LinkedHashMap<>();
        for (Finding finding : findings) {
            Object key = finding.severity() == Finding.Severity.WARNING ? finding.code() : finding;
            groups.computeIfAbsent(key, unused -> new ArrayList<>()).add(finding);
        }
        return groups.values().stream().map(List::copyOf).map(Remark::new).toList();
    }

    /** The first finding, with a message that names the next few objects. */
    public Finding summary() {
        Finding first = findings.get(0);
        int others = findings.size() - 1;
        if (others == 0) {
            return first;
        }
        String names = findings.stream()
                .skip(1)
                .limit(NAMED)
                .map(finding -> finding.object().toString())
                .collect(Collectors.joining(", "));
        return new Finding(
                first.severity(),
                first.code(),
                first.object(),
                first.message() + " Likewise " + names + (others > NAMED ? " and " + (others - NAMED) + " more." : "."),
                first.fix());
    }
}
