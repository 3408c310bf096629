package dev.replank.provider.kubeadm;

import static org.assertj.core.api.Assertions.assertThat;

import dev.replank.rules.Finding;
import java.util.List;
import java.util.Optional;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;

class HandEditsTest {
    /** As kubeadm prints it: a line of progress, no dates after the names, and a last line of context that is empty. */
    private static final String DIFF = """
            #replank diff
            [upgrade/diff] Reading configuration from the "kubeadm-config" ConfigMap in namespace "kube-system"...
            --- /etc/kubernetes/manifests/kube-scheduler.yaml
            +++ new manifest
            @@ -1,9 +1,8 @@
            ----
            -# Tidied by hand.
             metadata:
            +  creationTimestamp: null
               name: kube-scheduler
             spec:
               containers:
               - name: kube-scheduler
            -    image: registry.k8s.io/kube-scheduler:v1.33.1
            +    image: registry.k8s.io/kube-scheduler:v1.33.4
                 command:
            -    - "--leader-elect=true"
                 - --bind-address=127.0.0.1
            +    - --leader-elect=true
            \s
            """;

    private static final String CLUSTER =
            "{etcd: {local: {extraArgs: [{name: election-timeout, value: '5000'}, {name: log-level, value: warn}]}}}";

    @Test
    void namesTheFlagsOfEtcdThatNeitherKubeadmNorItsConfigMapWouldSetAgain() {
        String etcd = """
                #replank etcd
                spec:
                  containers:
                  - name: etcd
                    command:
                    - etcd
                    - --advertise-client-urls=https://192.0.2.1:2379
                    - --election-timeout=5000
                    - --experimental-initial-corrupt-check=true
                    - --initial-cluster-state=existing
                    - --listen-metrics-urls=http://127.0.0.1:2381
                    - --log-level=debug
                    - --peer-trusted-ca-file=/etc/kubernetes/pki/etcd/ca.crt
                    - --quota-backend-bytes=8589934592
                    - --snapshot-count=5000
                """;

        assertThat(find("a: b\n" + etcd, "a: b").orElseThrow().message())
                .endsWith("etcd.yaml (--log-level, --quota-backend-bytes, --snapshot-count).");
    }

    @Test
    void orderCommentsQuotingAndWhatKubeadmSetsItselfAreNoEdits() {
        String kubelet = """
                kind: KubeletConfiguration
                containerRuntimeEndpoint: unix:///run/containerd/containerd.sock
                resolvConf: /run/systemd/resolve/resolv.conf
                shutdownGracePeriod: 10m0s
                imageMinimumGCAge: 1h0m0s
                #replank instance
                containerRuntimeEndpoint: unix:///run/containerd/containerd.sock
                """;
        String shared = """
                containerRuntimeEndpoint: ""
                crashLoopBackOff: {}
                imageMaximumGCAge: 0s
                imageMinimumGCAge: 1h
                kind: KubeletConfiguration
                logging: {options: {text: {infoBufferSize: "0"}}}
                shutdownGracePeriod: 10m
                """;

        assertThat(find(kubelet + DIFF, shared)).isEmpty();
    }

    @Test
    void namesEachEditOfEachManifestAndNoValue() {
        String apiServer = """
                --- /etc/kubernetes/manifests/kube-apiserver.yaml
                +++ new manifest
                @@ -1,16 +1,8 @@
                 spec:
                   containers:
                   - name: kube-apiserver
                -    image: hunter2.example/kube-apiserver:v1.33.4
                +    image: registry.k8s.io/kube-apiserver:v1.33.4
                     command:
                     - kube-apiserver
                -    - --oidc-client-id
                -    - hunter2
                -    - --authorization-mode=hunter2
                +    - --authorization-mode=Node,RBAC
                +    - --enable-admission-plugins=NodeRestriction
                     - --secure-port=6443
                -    env:
                -    - {name: TOKEN, value: hunter2}
                -  volumes:
                -  - {name: keys, hostPath: {path: /hunter2, type: File}}
                """;

        assertThat(find("a: b\n" + DIFF + apiServer, "a: b").orElseThrow().message())
                .endsWith(" in /etc/kubernetes/manifests/kube-apiserver.yaml (--authorization-mode,"
                        + " --enable-admission-plugins, --oidc-client-id, env[TOKEN], image, spec.volumes[keys]).");
    }

    @Test
    void namesEachSettingOfTheKubeletThatIsAddedChangedOrRemoved() {
        String kubelet = "{failSwapOn: false, clusterDNS: [a, b], kubeReserved: {cpu: 1}, resolvConf: /etc/other}";

        assertThat(find(kubelet, "{clusterDNS: [a], maxPods: 50}").orElseThrow().message())
                .endsWith("config.yaml (clusterDNS, failSwapOn, kubeReserved.cpu, maxPods, resolvConf).");
    }

    @Test
    void whatCannotBeComparedBlocksTooAndIsNotQuoted() {
        Finding finding = find("a: [hunter2\n#replank diff\n#replank diff-failed\n", "a: b")
                .orElseThrow();

        assertThat(finding.blocks()).isTrue();
        assertThat(finding.message())
                .contains("kubeadm upgrade diff failed (no admin.conf)", "config.yaml could not be read")
                .doesNotContain("hunter2");
    }

    private static Optional<Finding> find(String output, String shared) {
        return HandEdits.on(
                "cp-1",
                "#replank kubelet\n" + output,
                List.of("no admin.conf"),
                ConfigValues.read(shared),
                ConfigValues.read(CLUSTER).orElseThrow());
    }

    /** The user accepts the finding as a whole, so it may leave no setting out. */
    @Test
    void namesAProbeOnceAndCutsNoSettingOff() {
        List<String> flags =
                IntStream.range(10, 30).mapToObj(n -> "--flag-" + n).toList();
        String scheduler = """
                #replank diff
                --- /etc/kubernetes/manifests/kube-scheduler.yaml
                +++ new manifest
                @@ -1,5 +1,4 @@
                 spec:
                   containers:
                   - name: kube-scheduler
                -    command: %s
                -    resources: {limits: {cpu: 1, memory: 1Gi}}
                +    livenessProbe: {failureThreshold: 8, httpGet: {host: 127.0.0.1, path: /livez}}
                """.formatted(flags);

        assertThat(find("a: b\n" + scheduler, "a: b").orElseThrow().message())
                .endsWith("(" + String.join(", ", flags) + ", livenessProbe, resources).");
    }
}
