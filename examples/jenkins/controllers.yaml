apiVersion: v1
kind: Namespace
metadata:
  name: ci
---
apiVersion: instar.dev/v1alpha1
kind: Controller
metadata:
  name: staging
  namespace: ci
spec:
  version: "2.528"
---
apiVersion: instar.dev/v1alpha1
kind: Controller
metadata:
  name: payments
  namespace: ci
spec:
  version: "2.528"
  rolloutWave: 1
  persistence:
    size: 100Gi
  drain:
    timeoutSeconds: 3600
  resourceOverlay:
    javaOpts: -XX:MaxRAMPercentage=60
    podTemplate:
      spec:
        containers:
          - name: jenkins
            resources:
              requests: { cpu: "1", memory: 2Gi }
              limits: { memory: 2Gi }
---
apiVersion: instar.dev/v1alpha1
kind: Controller
metadata:
  name: web
  namespace: ci
spec:
  version: "2.528"
  rolloutWave: 1
  bundleRef:
    name: web-bundle
---
apiVersion: v1
kind: ConfigMap
metadata:
  name: web-bundle
  namespace: ci
data:
  bundle.yaml: |
    version: "1"
  plugins.txt: |
    timestamper
  jenkins.yaml: |
    jenkins:
      systemMessage: The web team's Jenkins
      numExecutors: 0
    unclassified:
      bundleUpdateTiming:
        automaticReload: true
