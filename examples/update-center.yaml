# Serves plugins to controllers from packs in your own registry. See docs/air-gapped.md.
apiVersion: instar.dev/v1alpha1
kind: UpdateCenter
metadata:
  name: default
spec:
  storage:
    oci:
      ref: registry.example.com/jenkins/plugins
      # In the operator's namespace: .dockerconfigjson, or username and password; and ca.crt for a private CA.
      existingSecret: plugin-registry
