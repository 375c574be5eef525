apiVersion: v2
name: instar
description: Upgrades fleets of Jenkins controllers and server BIOS firmware safely
type: application
version: 0.2.0
appVersion: 0.2.0
kubeVersion: ">=1.30.0-0"
