apiVersion: v2
name: replank
description: Upgrades the nodes of a Kubernetes cluster while its applications keep serving.
type: application
version: 0.1.0
appVersion: 0.1.0
