image:
  # Build the Dockerfile, push it to your registry, and name it here.
  repository: instar
  # The chart's appVersion when empty.
  tag: ""
  pullPolicy: IfNotPresent
  pullSecrets: []

# One leads; the others stand by. All serve the API.
replicas: 2
logLevel: info

jenkins:
  # false removes the Jenkins half and its permissions.
  enabled: true
  # The update site, or a mirror of it. "" turns upstream off.
  upstreamURL: https://updates.jenkins.io

notifications:
  # A Secret in this namespace, whose key `url` is a webhook. "" sends nothing.
  secretName: ""
  # cloudevents or slack
  format: cloudevents
  # What notifications call this installation, such as the cluster's name.
  source: instar

ingress:
  enabled: false
  className: ""
  host: ""
  # A kubernetes.io/tls Secret. Tokens travel to this host, so there is no Ingress without TLS.
  tlsSecretName: ""
  annotations: {}

# For both containers: HTTPS_PROXY, NO_PROXY, NODE_EXTRA_CA_CERTS and the like.
extraEnv: []
extraVolumes: []
extraVolumeMounts: []

resources:
  operator:
    requests: { cpu: 100m, memory: 256Mi }
    limits: { memory: 768Mi }
  api:
    requests: { cpu: 50m, memory: 192Mi }
    limits: { memory: 768Mi }

podAnnotations: {}
priorityClassName: ""
nodeSelector: {}
tolerations: []
affinity: {}
