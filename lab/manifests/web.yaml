apiVersion: apps/v1
kind: Deployment
metadata: {name: NAME}
spec:
  selector: {matchLabels: {app: NAME}}
  template:
    metadata: {labels: {app: NAME}}
    spec:
      automountServiceAccountToken: false
      dnsPolicy: Default
      containers:
        - name: web
          image: lab.invalid/web:1
          imagePullPolicy: Never
          lifecycle: LIFECYCLE
          readinessProbe: {httpGet: {port: 8080}, initialDelaySeconds: WARM_UP, periodSeconds: 2, timeoutSeconds: 5}
---
apiVersion: v1
kind: Service
metadata: {name: NAME}
spec:
  type: NodePort
  selector: {app: NAME}
  ports: [{port: 80, targetPort: 8080, nodePort: NODE_PORT}]
