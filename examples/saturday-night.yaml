# Holds every profile's advance, and releases what is held now on Saturday night: one canary, then wave by wave.
apiVersion: instar.dev/v1alpha1
kind: ProvisioningDefaults
metadata:
  name: default
spec:
  upgradePolicy: manual
---
apiVersion: instar.dev/v1alpha1
kind: BroodOperation
metadata:
  name: saturday-night
  namespace: instar-system
spec:
  action:
    verb: upgrade
  targets:
    selector: {}
  execution:
    canary: 1
    soakSeconds: 600
    maxParallel: 20%
    spread: { topologyKey: team, maxPerDomain: 1 }
    windows:
      - { cron: "0 22 * * SAT", duration: 6h, timeZone: Europe/Berlin }
  ttlSecondsAfterFinished: 604800
