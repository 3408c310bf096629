# CrdGenerator adds the fields of UpgradeSpec and UpgradeStatus, and the rule for immutable fields.
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
  name: upgrades.replank.dev
spec:
  group: replank.dev
  scope: Cluster
  names: {kind: Upgrade, listKind: UpgradeList, plural: upgrades, singular: upgrade}
  versions:
    - name: v1alpha1
      served: true
      storage: true
      subresources:
        status: {}
      additionalPrinterColumns:
        - {name: To, type: string, jsonPath: .spec.to}
        - {name: Strategy, type: string, jsonPath: .spec.strategy}
        - {name: Phase, type: string, jsonPath: .status.phase}
        - {name: Started, type: integer, jsonPath: .status.turnsStarted, description: Nodes whose upgrade has begun.}
        - {name: Age, type: date, jsonPath: .metadata.creationTimestamp}
        - {name: Image, type: string, jsonPath: .spec.image, priority: 1}
        - {name: Message, type: string, jsonPath: .status.message, priority: 1}
        - {name: Target, type: string, jsonPath: ".spec['to','image']", description: 'The version, or else the image.'}
        - {name: Reason, type: string, jsonPath: '.status.conditions[?(@.type!="Complete")].reason', description: Why it has stopped or is blocked.}
      schema:
        openAPIV3Schema:
          type: object
          description: An upgrade of the cluster's nodes. At most one is unfinished.
          required: [spec]
          properties:
            apiVersion: {type: string}
            kind: {type: string}
            metadata: {type: object}
            spec:
              type: object
              description: The flags of `replank upgrade`, with the same defaults.
            status:
              type: object
              description: How far the upgrade has come. replank resumes from this, so do not edit it.
              properties:
                formatVersion: {type: integer, minimum: 1, description: The status' format. replank refuses a newer one than it knows.}
                observedGeneration: {type: integer, description: The generation of the spec that a driver saw last.}
                notes:
                  type: object
                  additionalProperties: {type: string}
                  description: What the platform must remember, such as a group's sizes or an operation under way.
                conditions:
                  type: array
                  description: Complete (also after a rollback), Halted and Blocked, each with its reason.
                  x-kubernetes-list-type: map
                  x-kubernetes-list-map-keys: [type]
                  items:
                    type: object
                    required: [type, status]
                    properties:
                      type: {type: string}
                      status: {type: string, enum: ['True', 'False', Unknown]}
                      reason: {type: string}
                      observedGeneration: {type: integer}
                      message: {type: string}
                      lastTransitionTime: {type: string, format: date-time}
