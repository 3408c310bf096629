package dev.replank.provider;

import static org.assertj.core.api.Assertions.assertThat;

import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import org.junit.jupiter.api.Test;

class PlatformFlagsTest {
    @Test
    void namesAreKeptAndPathsLoginsAndKubeadmsValuesAreNot() {
        String note = PlatformFlags.noteOf(new ProviderConfig(
                "kubeadm",
                Map.of(),
                Path.of("/secret/hooks"),
                new ProviderConfig.Cloud("", "eu-west-1", "", "", ""),
                new ProviderConfig.Login("secret", null, "internal-ip"),
                true,
                List.of("--patches=/secret", "--force")));
        List<String> words = PlatformFlags.in(Map.of("flags", note));

        assertThat(note).doesNotContain("secret");
        assertThat(String.join(" ", words))
                .isEqualTo(
                        "--platform kubeadm --region eu-west-1 --hooks DIR --ssh-user USER --ssh-address internal-ip --reboot --kubeadm-arg=--patches=VALUE --kubeadm-arg=--force");
        assertThat(PlatformFlags.placeholders(words))
                .containsExactly("--hooks DIR", "--ssh-user USER", "--kubeadm-arg=--patches=VALUE");
    }

    @Test
    void anEditedNoteCannotPutAPathOrAnotherFlagIntoTheCommand() {
        assertThat(PlatformFlags.in(
                        Map.of("flags", "v1 --hooks=/tmp/x --yes --region=a;b --kubeadm-arg=--config=/tmp/x")))
                .containsExactly("--hooks", "DIR", "--region", "NAME");
    }

    @Test
    void aDetectedCloudNeedsNoFlag() {
        assertThat(PlatformFlags.in(Map.of(
                        "platform",
                        "eks",
                        "flags",
                        PlatformFlags.noteOf(ProviderConfig.of(null, ProviderConfig.Cloud.NONE)))))
                .isEmpty();
    }

    @Test
    void anEarlierReleasesNotesGiveWhatTheyCan() {
        assertThat(PlatformFlags.in(Map.of())).containsExactly("--hooks", "DIR");
        assertThat(PlatformFlags.in(Map.of("platform", "eks", "gates", "check")))
                .containsExactly("--platform", "eks", "--hooks", "DIR");
    }
}
