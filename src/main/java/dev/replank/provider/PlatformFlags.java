package dev.replank.provider;

import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.StringJoiner;
import java.util.regex.Pattern;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * The platform's flags that an upgrade was last driven with, kept in a note so that another machine can print the command
 * that carries it on. Of a path, a login or a value for kubeadm, only the flag's name is kept. No run reads the note.
 */
public final class PlatformFlags {
    static final String NOTE = "flags";
    private static final String FORMAT = "v1";
    private static final String KUBEADM_ARG = "--kubeadm-arg";
    private static final Pattern NAME = Pattern.compile("\\w[-\\w.]{0,127}");
    private static final Pattern KUBEADM_FLAG = Pattern.compile("--[a-z][-a-z]*=?");
    private static final Set<String> KEPT =
            Set.of("--platform", "--cluster-name", "--region", "--project", "--ssh-address");
    private static final Map<String, String> PLACEHOLDERS = Map.of(
            "--hooks",
            "DIR",
            "--workspace",
            "DIR",
            "--admin-kubeconfig",
            "FILE",
            "--ssh-config",
            "FILE",
            "--ssh-user",
            "USER");

    private PlatformFlags() {}

    /** As in {@code v1 --platform=kubeadm --ssh-user --reboot --kubeadm-arg=--patches=}. */
    public static String noteOf(ProviderConfig config) {
        Map<String, @Nullable Object> given = new LinkedHashMap<>();
        given.put("--platform", config.platform());
        List<String> cloud = config.cloud().arguments();
        for (int i = 0; i < cloud.size(); i += 2) {
            given.put(cloud.get(i), cloud.get(i + 1));
        }
        given.put("--hooks", config.hooks());
        given.put("--ssh-user", config.ssh().user());
        given.put("--ssh-config", config.ssh().config());
        given.put("--ssh-address", config.ssh().address());
        StringJoiner note = new StringJoiner(" ").add(FORMAT);
        given.forEach((flag, value) -> {
            if (value != null) {
                note.add(KEPT.contains(flag) && NAME.matcher(value.toString()).matches() ? flag + "=" + value : flag);
            }
        });
        if (config.reboot()) {
            note.add("--reboot");
        }
        if (config.hooksUseContext()) {
            note.add("--hooks-use-context");
        }
        config.kubeadmArgs().forEach(flag -> note.add(KUBEADM_ARG + "=" + flag.replaceFirst("=.*", "=")));
        return note.toString();
    }

    /** The words of a command line, with a placeholder in capitals for each value that was not kept. Anyone who may edit the Upgrade can write a note, so other flags are dropped. */
    public static List<String> in(Map<String, String> notes) {
        String note = notes.getOrDefault(NOTE, "");
        List<String> words = new ArrayList<>();
        for (String word :
                note.startsWith(FORMAT + " ") || note.equals(FORMAT) ? List.of(note.split(" ", -1)) : inferred(notes)) {
            String[] parts = word.split("=", 2);
            String flag = parts[0];
            String value = parts.length > 1 ? parts[1] : "";
            if (KEPT.contains(flag)) {
                words.addAll(List.of(flag, NAME.matcher(value).matches() ? value : "NAME"));
            } else if (PLACEHOLDERS.containsKey(flag)) {
                words.addAll(List.of(flag, PLACEHOLDERS.get(flag)));
            } else if (word.equals("--reboot") || word.equals("--hooks-use-context")) {
                words.add(word);
            } else if (flag.equals(KUBEADM_ARG) && KUBEADM_FLAG.matcher(value).matches()) {
                words.add(value.endsWith("=") ? word + "VALUE" : word);
            }
        }
        return words;
    }

    /** The placeholders among these words, each with its flag. */
    public static List<String> placeholders(List<String> words) {
        List<String> found = new ArrayList<>();
        for (int i = 0; i < words.size(); i++) {
            String word = words.get(i);
            if (word.endsWith("=VALUE")) {
                found.add(word);
            } else if (i > 0 && (PLACEHOLDERS.containsValue(word) || word.equals("NAME"))) {
                found.add(words.get(i - 1) + " " + word);
            }
        }
        return found;
    }

    /** What the other notes show of an upgrade that an earlier release began. The first noted no platform but a cloud. */
    private static List<String> inferred(Map<String, String> notes) {
        String platform = notes.getOrDefault(PlatformRecord.PLATFORM, "hooks");
        List<String> words = new ArrayList<>();
        if (!platform.equals("hooks")) {
            words.add("--platform=" + platform);
        }
        if (platform.equals("hooks") || notes.containsKey(PlatformRecord.GATES)) {
            words.add("--hooks");
        }
        Stream.of(notes.getOrDefault(PlatformRecord.KUBEADM_FLAGS, "").split(" ", -1))
                .forEach(flag -> words.add(KUBEADM_ARG + "=" + flag + "="));
        return words;
    }
}
