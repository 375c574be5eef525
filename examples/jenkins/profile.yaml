# The plugins that every controller on the 2.528 line gets. Ids are enough: Instar resolves and locks the rest.
apiVersion: v1
kind: ConfigMap
metadata:
  name: lts-2-528-plugins
  namespace: instar-system
data:
  plugins.txt: |
    configuration-as-code
    git
    matrix-auth
    workflow-job
---
apiVersion: instar.dev/v1alpha1
kind: JenkinsVersionProfile
metadata:
  name: lts-2-528
spec:
  version: "2.528"
  resolveVersion: 2.528.1
  recommended: true
  pluginSetRef:
    name: lts-2-528-plugins
