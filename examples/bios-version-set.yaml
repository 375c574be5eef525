# One canary, then 20 at a time and two per rack, on Saturday nights.
apiVersion: metal.ironcore.dev/v1alpha1
kind: BIOSVersionSet
metadata:
  name: contoso-3500
spec:
  serverSelector:
    matchLabels:
      model: contoso-3500
  biosVersionTemplate:
    version: 2.4.1
    image:
      URI: https://firmware.example.com/contoso-3500/bios-2.4.1.bin
    expectedModel: "3500"
    serverMaintenancePolicy: OwnerApproval
  execution:
    maxParallel: 20
    soakSeconds: 1800
    spread:
      topologyKey: topology.kubernetes.io/rack
      maxPerDomain: 2
    windows:
      - cron: 0 22 * * SAT
        duration: 6h
        timeZone: Europe/Berlin
