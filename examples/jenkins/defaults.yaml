# Promoted patches wait until a BroodOperation releases them.
apiVersion: instar.dev/v1alpha1
kind: ProvisioningDefaults
metadata:
  name: default
spec:
  upgradePolicy: manual
