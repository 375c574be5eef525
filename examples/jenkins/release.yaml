# Lets a held upgrade out: one canary, then wave by wave, two at a time.
apiVersion: instar.dev/v1alpha1
kind: BroodOperation
metadata:
  name: release
  namespace: ci
spec:
  action:
    verb: upgrade
  targets:
    selector: {}
  execution:
    canary: 1
    maxParallel: 2
