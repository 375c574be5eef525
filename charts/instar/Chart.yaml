apiVersion: v2
name: instar
description: Upgrades fleets of Jenkins controllers and server BIOS firmware safely
type: application
version: 0.1.0
appVersion: 0.1.0
kubeVersion: ">=1.30.0-0"
