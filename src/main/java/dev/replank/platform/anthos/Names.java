package dev.replank.platform.anthos;

import dev.replank.platform.cloud.CloudError;
import java.util.regex.Pattern;

/** The names that may become part of a path or a command. */
final class Names {
    private static final Pattern FORM = Pattern.compile("[a-z0-9]([a-z0-9.-]{0,61}[a-z0-9])?");

    private Names() {}

    static boolean isValid(String name) {
        return FORM.matcher(name).matches() && !name.contains("..");
    }

    static String checked(String name) {
        if (!isValid(name)) {
            throw CloudError.lasting("\"" + name.replaceAll("\\p{Cc}", " ")
                    + "\" cannot be the name of an Anthos cluster, namespace or pool.");
        }
        return name;
    }
}
