# Without metal-operator, you describe each server and the way to its BMC.
apiVersion: metal.ironcore.dev/v1alpha1
kind: BMCSecret
metadata:
  name: rack-7
stringData:
  username: admin
  password: change-me
---
apiVersion: metal.ironcore.dev/v1alpha1
kind: BMC
metadata:
  name: r7-u12
spec:
  access:
    ip: 192.0.2.12
  protocol: { name: Redfish, port: 443 }
  bmcSecretRef: { name: rack-7 }
---
apiVersion: metal.ironcore.dev/v1alpha1
kind: Server
metadata:
  name: r7-u12
  labels:
    model: contoso-3500
    topology.kubernetes.io/rack: rack-7
spec:
  systemUUID: 5d0a3c1e-7b42-4f6a-9c58-0e1f2a3b4c5d
  bmcRef: { name: r7-u12 }
