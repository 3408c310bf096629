package dev.replank.moves;

import static org.awaitility.Awaitility.await;

import dev.replank.sandbox.TestSandbox;

/** Has the API server refuse a kind of request, as a cluster's policy might. */
public record Admission(TestSandbox sandbox) {
    /** Returns once the probe, a dry run of such a request, is refused. */
    public void refuse(String operation, String resource, String condition, String... probe) {
        sandbox.applyYaml("""
                apiVersion: admissionregistration.k8s.io/v1
                kind: ValidatingAdmissionPolicy
                metadata: {name: house-rule}
                spec:
                  matchConstraints:
                    resourceRules: [{apiGroups: [""], apiVersions: [v1], operations: [%s], resources: [%s]}]
                  validations: [{expression: "!(%s)", message: against the house rule, reason: Forbidden}]
                ---
                apiVersion: admissionregistration.k8s.io/v1
                kind: ValidatingAdmissionPolicyBinding
                metadata: {name: house-rule}
                spec: {policyName: house-rule, validationActions: [Deny]}
                """.formatted(operation, resource, condition));
        await().until(() -> sandbox.kubectl(probe).stderr().contains("against the house rule"));
    }

    public void lift(String... probe) {
        sandbox.kubectl("delete", "validatingadmissionpolicybinding", "house-rule");
        await().until(() -> sandbox.kubectl(probe).exitCode() == 0);
    }
}
