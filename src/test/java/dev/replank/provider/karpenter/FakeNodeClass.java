package dev.replank.provider.karpenter;

import dev.replank.cluster.Version;
import io.fabric8.kubernetes.api.model.GenericKubernetesResource;
import io.fabric8.kubernetes.api.model.GenericKubernetesResourceList;
import io.fabric8.kubernetes.api.model.ObjectMetaBuilder;
import io.fabric8.kubernetes.client.KubernetesClient;
import io.fabric8.kubernetes.client.dsl.NonNamespaceOperation;
import io.fabric8.kubernetes.client.dsl.Resource;
import io.fabric8.kubernetes.client.dsl.base.ResourceDefinitionContext;
import java.util.List;
import java.util.Map;

/** The one EC2NodeClass, named default. Its status names the AMI that a new machine would get. */
final class FakeNodeClass {
    private final NonNamespaceOperation<
                    GenericKubernetesResource, GenericKubernetesResourceList, Resource<GenericKubernetesResource>>
            classes;
    private final GenericKubernetesResource object = new GenericKubernetesResource();
    private Map<String, Object> written = Map.of();

    Map<String, String> amiSelectorTerm = Map.of("alias", "al2023@latest");

    FakeNodeClass(KubernetesClient client) {
        classes = client.genericKubernetesResources(new ResourceDefinitionContext.Builder()
                .withGroup("karpenter.k8s.aws")
                .withVersion("v1")
                .withKind("EC2NodeClass")
                .withPlural("ec2nodeclasses")
                .withNamespaced(false)
                .build());
        object.setApiVersion("karpenter.k8s.aws/v1");
        object.setKind("EC2NodeClass");
        object.setMetadata(new ObjectMetaBuilder().withName("default").build());
    }

    void reconcile(FakeCloud cloud) {
        String name = "amazon-eks-node-al2023-x86_64-standard-"
                + Version.parse(cloud.version()).majorMinor() + "-v20260801";
        Map<String, Object> wanted = Map.of(
                "spec",
                Map.of("amiSelectorTerms", List.of(amiSelectorTerm)),
                "status",
                Map.of(
                        "amis",
                        List.of(Map.of("id", cloud.image, "name", name)),
                        "conditions",
                        List.of(Map.of("type", "Ready", "status", "True"))));
        if (!wanted.equals(written)) {
            object.setAdditionalProperties(wanted);
            classes.resource(object).forceConflicts().serverSideApply();
            written = wanted;
        }
    }
}
