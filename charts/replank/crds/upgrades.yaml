# Generated from UpgradeSpec and UpgradeStatus by: mvn test -Dtest=ChartCrdTest -Dregenerate=true
apiVersion: "apiextensions.k8s.io/v1"
kind: "CustomResourceDefinition"
metadata:
  name: "upgrades.replank.dev"
spec:
  group: "replank.dev"
  scope: "Cluster"
  names:
    kind: "Upgrade"
    listKind: "UpgradeList"
    plural: "upgrades"
    singular: "upgrade"
  versions:
  - name: "v1alpha1"
    served: true
    storage: true
    subresources:
      status: {}
    additionalPrinterColumns:
    - name: "To"
      type: "string"
      jsonPath: ".spec.to"
    - name: "Strategy"
      type: "string"
      jsonPath: ".spec.strategy"
    - name: "Phase"
      type: "string"
      jsonPath: ".status.phase"
    - name: "Started"
      type: "integer"
      jsonPath: ".status.turnsStarted"
      description: "Nodes whose upgrade has begun."
    - name: "Age"
      type: "date"
      jsonPath: ".metadata.creationTimestamp"
    - name: "Image"
      type: "string"
      jsonPath: ".spec.image"
      priority: 1
    - name: "Message"
      type: "string"
      jsonPath: ".status.message"
      priority: 1
    - name: "Target"
      type: "string"
      jsonPath: ".spec['to','image']"
      description: "The version, or else the image."
    - name: "Reason"
      type: "string"
      jsonPath: ".status.conditions[?(@.type!=\"Complete\")].reason"
      description: "Why it has stopped or is blocked."
    schema:
      openAPIV3Schema:
        type: "object"
        description: "An upgrade of the cluster's nodes. At most one is unfinished."
        required:
        - "spec"
        properties:
          apiVersion:
            type: "string"
          kind:
            type: "string"
          metadata:
            type: "object"
          spec:
            type: "object"
            description: "The flags of `replank upgrade`, with the same defaults."
            properties:
              to:
                type: "string"
                pattern: "^v?[0-9]{1,4}\\.[0-9]{1,4}(\\.[0-9]{1,4}([-+][0-9A-Za-z.+_-]{1,64})?)?$"
                description: "The version, in quotes, such as \"1.34\" or \"v1.34.3\"."
              image:
                type: "string"
                description: "The machine image that nodes should run."
              replaceAll:
                type: "boolean"
                description: "Replace every node that exists at the start. Default: false."
              drifted:
                type: "boolean"
                description: "Replace the nodes that Karpenter calls drifted. Default: false."
              addons:
                type: "boolean"
                description: "On EKS, update the add-ons around the control plane. Default: false."
              olderThan:
                type: "string"
                pattern: "^(0|(([0-9]+\\.?[0-9]*|\\.[0-9]+)(ns|us|µs|ms|s|m|h|d))+)$"
                description: "Replace the nodes that are older than this at the start, such as 30d. With 0s, age does not count. Default: 0s."
              ifRebootRequired:
                type: "boolean"
                description: "Take the nodes whose machines ask for a reboot. Default: false."
              rollbackOf:
                type: "string"
                description: "The finished Upgrade to take back. The other immutable fields must be as they are there."
              pool:
                type: "array"
                items:
                  type: "string"
                description: "The pools to upgrade. All by default."
              selector:
                type: "string"
                description: "Only the nodes that match, in the syntax of kubectl -l."
              poolLabel:
                type: "string"
                description: "The label that names pools. Detected by default."
              only:
                type: "string"
                enum:
                - "both"
                - "control-plane"
                - "nodes"
                description: "Whether to upgrade the control plane, the nodes or both. Default: both."
              instanceGroupRoles:
                type: "array"
                items:
                  type: "string"
                  enum:
                  - "bastion"
                  - "control-plane"
                  - "apiserver"
                  - "node"
                maxItems: 4
                description: "Only the instance groups of kops that have these roles."
              include:
                type: "array"
                items:
                  type: "string"
                  enum:
                  - "karpenter"
                  - "fargate"
                maxItems: 2
                description: "Also the nodes of karpenter or fargate, which are otherwise left alone."
              strategy:
                type: "string"
                enum:
                - "surge"
                - "in-place"
                - "blue-green"
                - "platform"
                description: "How nodes get their new version. Default: surge."
              maxSurge:
                x-kubernetes-int-or-string: true
                pattern: "^[0-9]{1,9}%?$"
                minimum: 0
                maximum: 999999999
                description: "Extra machines in a pool, as a count or a percentage. Default: 1 for surge, else 0."
              maxUnavailable:
                x-kubernetes-int-or-string: true
                pattern: "^[0-9]{1,9}%?$"
                minimum: 0
                maximum: 999999999
                description: "Nodes that a pool may lack, as a count or a percentage. Default: 0, or 1 with no surge."
              nodeTimeout:
                type: "string"
                pattern: "^(0|(([0-9]+\\.?[0-9]*|\\.[0-9]+)(ns|us|µs|ms|s|m|h|d))+)$"
                description: "How long to wait for a machine. Default: 15m."
              readyTimeout:
                type: "string"
                pattern: "^(0|(([0-9]+\\.?[0-9]*|\\.[0-9]+)(ns|us|µs|ms|s|m|h|d))+)$"
                description: "How long to wait for a replacement pod. Default: 10m."
              drainTimeout:
                type: "string"
                pattern: "^(0|(([0-9]+\\.?[0-9]*|\\.[0-9]+)(ns|us|µs|ms|s|m|h|d))+)$"
                description: "How long a drain may make no progress. Default: the longer of 15m and readyTimeout."
              controlPlaneTimeout:
                type: "string"
                pattern: "^(0|(([0-9]+\\.?[0-9]*|\\.[0-9]+)(ns|us|µs|ms|s|m|h|d))+)$"
                description: "How long the control plane's upgrade may take. Default: 1h."
              accept:
                type: "array"
                items:
                  type: "string"
                description: "The findings to go ahead despite, each as CODE or CODE:NAMESPACE/NAME."
              onTimeout:
                type: "string"
                enum:
                - "halt"
                - "skip"
                - "force"
                description: "What to do with a drain that will not end. Default: halt."
              jobWait:
                type: "string"
                pattern: "^(0|(([0-9]+\\.?[0-9]*|\\.[0-9]+)(ns|us|µs|ms|s|m|h|d))+)$"
                description: "How long running Jobs may take. Default: 1h."
              lbWait:
                type: "string"
                pattern: "^(0|(([0-9]+\\.?[0-9]*|\\.[0-9]+)(ns|us|µs|ms|s|m|h|d))+)$"
                description: "How long load balancers get to drop a node. Default: 30s."
              canary:
                type: "string"
                pattern: "^(0|(([0-9]+\\.?[0-9]*|\\.[0-9]+)(ns|us|µs|ms|s|m|h|d))+)$"
                description: "How long each pool's first node must stay healthy; 0s for no canary. Default: 0s."
              probe:
                type: "array"
                items:
                  type: "string"
                description: "URLs that must keep answering."
              maxFailed:
                type: "integer"
                minimum: 0
                description: "How many probe requests may fail in all. Any number by default."
              window:
                type: "string"
                description: "When node upgrades may start, as in Sat,Sun 02:00-06:00 Asia/Tokyo."
              withdraw:
                type: "string"
                pattern: "^(0|(([0-9]+\\.?[0-9]*|\\.[0-9]+)(ns|us|µs|ms|s|m|h|d))+)$"
                description: "How long a replaced pod with no preStop hook is out of its Services before its eviction. Default: 0s."
              gateQuery:
                type: "array"
                items:
                  type: "string"
                description: "PromQL queries that must return no series."
              gateAlerts:
                type: "array"
                items:
                  type: "string"
                description: "Label matchers of the alerts that must not fire."
              green:
                type: "string"
                description: "The green pool. Derived from blue's name by default."
              greenLabel:
                type: "array"
                items:
                  type: "string"
                description: "Labels for green's nodes, each as KEY=VALUE."
              batch:
                x-kubernetes-int-or-string: true
                pattern: "^[0-9]{1,9}%?$"
                minimum: 0
                maximum: 999999999
                description: "Blue's nodes that are drained at a time, as a count or a percentage. Default: 25%."
              byZone:
                type: "boolean"
                description: "Take each batch from one zone. Default: false."
              batchSoak:
                type: "string"
                pattern: "^(0|(([0-9]+\\.?[0-9]*|\\.[0-9]+)(ns|us|µs|ms|s|m|h|d))+)$"
                description: "How long health must hold between batches. Default: 0s."
              soak:
                type: "string"
                pattern: "^(0|(([0-9]+\\.?[0-9]*|\\.[0-9]+)(ns|us|µs|ms|s|m|h|d))+)$"
                description: "How long health must hold on green before blue is removed unasked; 0s for never. Default: 0s."
              greenAddress:
                type: "array"
                items:
                  type: "string"
                  maxLength: 45
                maxItems: 1000
                description: "The spare machines for green, on bare metal."
              paused:
                type: "boolean"
                description: "Let the node upgrades under way end, and start no more. Default: false."
              rollback:
                type: "boolean"
                description: "Take the upgraded nodes back. It cannot be unset once the rollback has begun. Default: false."
              rollbackImage:
                type: "string"
                description: "The image to go back to instead of the recorded one."
              complete:
                type: "boolean"
                description: "Remove blue once the pods are on green. Default: false."
          status:
            type: "object"
            description: "How far the upgrade has come. replank resumes from this, so do not edit it."
            properties:
              formatVersion:
                type: "integer"
                minimum: 1
                description: "The status' format. replank refuses a newer one than it knows."
              observedGeneration:
                type: "integer"
                description: "The generation of the spec that a driver saw last."
              notes:
                type: "object"
                additionalProperties:
                  type: "string"
                description: "What the platform must remember, such as a group's sizes or an operation under way."
              conditions:
                type: "array"
                description: "Complete (also after a rollback), Halted and Blocked, each with its reason."
                x-kubernetes-list-type: "map"
                x-kubernetes-list-map-keys:
                - "type"
                items:
                  type: "object"
                  required:
                  - "type"
                  - "status"
                  properties:
                    type:
                      type: "string"
                    status:
                      type: "string"
                      enum:
                      - "True"
                      - "False"
                      - "Unknown"
                    reason:
                      type: "string"
                    observedGeneration:
                      type: "integer"
                    message:
                      type: "string"
                    lastTransitionTime:
                      type: "string"
                      format: "date-time"
              phase:
                type: "string"
                description: "Pending, Running, Halted, Paused, Waiting, Finishing, Complete or RolledBack."
              message:
                type: "string"
                description: "Why the upgrade halted or cannot begin."
              start:
                type: "object"
                properties:
                  version:
                    type: "string"
                  horizon:
                    type: "object"
                    properties:
                      newest:
                        type: "string"
                        format: "date-time"
                      known:
                        type: "array"
                        items:
                          type: "string"
                  pools:
                    type: "array"
                    items:
                      type: "object"
                      properties:
                        name:
                          type: "string"
                        size:
                          type: "integer"
                        version:
                          type: "string"
                        image:
                          type: "string"
                        controlPlane:
                          type: "boolean"
                        included:
                          type: "boolean"
                        current:
                          type: "array"
                          items:
                            type: "string"
                          description: "The nodes that were up to date already, which a rollback leaves."
                  missing:
                    type: "array"
                    items:
                      type: "object"
                      properties:
                        workload:
                          type: "string"
                        pods:
                          type: "integer"
                  faults:
                    type: "array"
                    items:
                      type: "object"
                      properties:
                        workload:
                          type: "string"
                        pods:
                          type: "integer"
                  moved:
                    type: "array"
                    items:
                      type: "object"
                      properties:
                        workload:
                          type: "string"
                        revision:
                          type: "string"
                        replicas:
                          type: "integer"
                        available:
                          type: "integer"
                        restarting:
                          type: "integer"
                    description: "The workloads that were moved last, each as it was just before."
                  due:
                    type: "object"
                    properties:
                      asOf:
                        type: "string"
                        format: "date-time"
                      rebootRequired:
                        type: "array"
                        items:
                          type: "string"
                    description: "What olderThan and ifRebootRequired go by."
                description: "What was found before the first change."
              stage:
                type: "object"
                properties:
                  controlPlane:
                    type: "object"
                    properties:
                      from:
                        type: "string"
                      onNodes:
                        type: "boolean"
                      step:
                        type: "string"
                  pool:
                    type: "string"
                  blueGreen:
                    type: "object"
                    properties:
                      made:
                        type: "boolean"
                      removes:
                        type: "boolean"
                      step:
                        type: "string"
                      restarts:
                        type: "integer"
                description: "The part of the cluster that is being worked on."
              turns:
                type: "array"
                items:
                  type: "object"
                  properties:
                    number:
                      type: "integer"
                    node:
                      type: "object"
                      properties:
                        name:
                          type: "string"
                        uid:
                          type: "string"
                        pool:
                          type: "string"
                        zone:
                          type: "string"
                        kubelet:
                          type: "string"
                        bootId:
                          type: "string"
                    route:
                      type: "string"
                    step:
                      type: "string"
                    successor:
                      type: "object"
                      properties:
                        attempt:
                          type: "integer"
                        horizon:
                          type: "object"
                          properties:
                            newest:
                              type: "string"
                              format: "date-time"
                            known:
                              type: "array"
                              items:
                                type: "string"
                        name:
                          type: "string"
                        registered:
                          type: "boolean"
                        inferred:
                          type: "boolean"
                    daemons:
                      type: "array"
                      items:
                        type: "string"
                    awaited:
                      type: "array"
                      items:
                        type: "object"
                        properties:
                          workload:
                            type: "string"
                          pods:
                            type: "integer"
                    flags:
                      type: "array"
                      items:
                        type: "string"
                    restarts:
                      type: "integer"
                description: "The node upgrades that are under way."
              turnsStarted:
                type: "integer"
                description: "How many node upgrades have begun."
              rollingBack:
                type: "boolean"
                description: "Whether a rollback has begun."
              forced:
                type: "array"
                items:
                  type: "string"
                description: "The first pods that were deleted by force."
        x-kubernetes-validations:
        - rule: "!has(oldSelf.status) || !has(oldSelf.status.start) || ((has(self.spec.to) ? has(oldSelf.spec.to) && self.spec.to == oldSelf.spec.to : !has(oldSelf.spec.to)) && (has(self.spec.image) ? has(oldSelf.spec.image) && self.spec.image == oldSelf.spec.image : !has(oldSelf.spec.image)) && (has(self.spec.replaceAll) ? has(oldSelf.spec.replaceAll) && self.spec.replaceAll == oldSelf.spec.replaceAll : !has(oldSelf.spec.replaceAll)) && (has(self.spec.drifted) ? has(oldSelf.spec.drifted) && self.spec.drifted == oldSelf.spec.drifted : !has(oldSelf.spec.drifted)) && (has(self.spec.addons) ? has(oldSelf.spec.addons) && self.spec.addons == oldSelf.spec.addons : !has(oldSelf.spec.addons)) && (has(self.spec.olderThan) ? has(oldSelf.spec.olderThan) && self.spec.olderThan == oldSelf.spec.olderThan : !has(oldSelf.spec.olderThan)) && (has(self.spec.ifRebootRequired) ? has(oldSelf.spec.ifRebootRequired) && self.spec.ifRebootRequired == oldSelf.spec.ifRebootRequired : !has(oldSelf.spec.ifRebootRequired)) && (has(self.spec.rollbackOf) ? has(oldSelf.spec.rollbackOf) && self.spec.rollbackOf == oldSelf.spec.rollbackOf : !has(oldSelf.spec.rollbackOf)) && (has(self.spec.pool) ? has(oldSelf.spec.pool) && self.spec.pool == oldSelf.spec.pool : !has(oldSelf.spec.pool)) && (has(self.spec.selector) ? has(oldSelf.spec.selector) && self.spec.selector == oldSelf.spec.selector : !has(oldSelf.spec.selector)) && (has(self.spec.poolLabel) ? has(oldSelf.spec.poolLabel) && self.spec.poolLabel == oldSelf.spec.poolLabel : !has(oldSelf.spec.poolLabel)) && (has(self.spec.only) ? has(oldSelf.spec.only) && self.spec.only == oldSelf.spec.only : !has(oldSelf.spec.only)) && (has(self.spec.strategy) ? has(oldSelf.spec.strategy) && self.spec.strategy == oldSelf.spec.strategy : !has(oldSelf.spec.strategy)) && (has(self.spec.green) ? has(oldSelf.spec.green) && self.spec.green == oldSelf.spec.green : !has(oldSelf.spec.green)) && (has(self.spec.greenLabel) ? has(oldSelf.spec.greenLabel) && self.spec.greenLabel == oldSelf.spec.greenLabel : !has(oldSelf.spec.greenLabel)) && (has(self.spec.greenAddress) ? has(oldSelf.spec.greenAddress) && self.spec.greenAddress == oldSelf.spec.greenAddress : !has(oldSelf.spec.greenAddress)) && (has(self.spec.instanceGroupRoles) ? has(oldSelf.spec.instanceGroupRoles) && self.spec.instanceGroupRoles == oldSelf.spec.instanceGroupRoles : !has(oldSelf.spec.instanceGroupRoles)) && (has(self.spec.include) ? has(oldSelf.spec.include) && self.spec.include == oldSelf.spec.include : !has(oldSelf.spec.include)))"
          message: "the upgrade has begun, so its to, image, replaceAll, drifted, addons, olderThan, ifRebootRequired, rollbackOf, pool, selector, poolLabel, only, strategy, green, greenLabel, greenAddress, instanceGroupRoles, include cannot change. Roll it back or delete it, and apply another."
