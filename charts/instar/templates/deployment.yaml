apiVersion: apps/v1
kind: Deployment
metadata: {{- include "instar.metadata" . | nindent 2 }}
spec:
  replicas: {{ .Values.replicas }}
  selector:
    matchLabels: {{- include "instar.selector" . | nindent 6 }}
  template:
    metadata:
      labels: {{- include "instar.labels" . | nindent 8 }}
      annotations:
        {{- with .Values.podAnnotations }}{{ toYaml . | nindent 8 }}{{ end }}
        {{- if include "instar.urlHasLogin" . }}
        # So that a new URL restarts the pods. Too short to tell the password from.
        instar.dev/upstream-url: {{ sha256sum .Values.jenkins.upstreamURL | trunc 4 | quote }}
        {{- end }}
    spec:
      serviceAccountName: instar
      # The Service would otherwise set INSTAR_PORT, which is a flag.
      enableServiceLinks: false
      securityContext:
        runAsNonRoot: true
        runAsUser: 1000
        runAsGroup: 1000
        seccompProfile: { type: RuntimeDefault }
      containers:
        - name: operator
          args: [operator]
          {{- include "instar.container" . | nindent 10 }}
          {{- include "instar.biosEnv" . | nindent 12 }}
            - { name: MALLOC_ARENA_MAX, value: "2" }
            {{- if not (toJson .Values.extraEnv | contains "NODE_OPTIONS") }}
            # Nearly all of the heap is long-lived caches, and one collector thread is enough for the rest.
            - { name: NODE_OPTIONS, value: "--max-semi-space-size=2 --v8-pool-size=1" }
            {{- end }}
            {{- /* helm upgrade --reuse-values leaves out the defaults that an earlier chart lacked. */}}
            - { name: INSTAR_HISTORY_DAYS, value: {{ (.Values.history).retentionDays | default 400 | int | quote }} }
            - { name: INSTAR_NOTIFY_SECRET, value: {{ .Values.notifications.secretName | quote }} }
            - { name: INSTAR_NOTIFY_FORMAT, value: {{ .Values.notifications.format | quote }} }
            - { name: INSTAR_NOTIFY_SOURCE, value: {{ .Values.notifications.source | quote }} }
          ports:
            - { name: metrics, containerPort: 8081 }
          livenessProbe: { httpGet: { path: /healthz, port: metrics }, timeoutSeconds: 5, failureThreshold: 6 }
          readinessProbe: { httpGet: { path: /readyz, port: metrics }, timeoutSeconds: 5 }
          resources: {{- toYaml .Values.resources.operator | nindent 12 }}
        - name: api
          args: [api]
          {{- include "instar.container" . | nindent 10 }}
            - { name: INSTAR_HOST, value: "::" }
            - { name: INSTAR_REQUESTS_PER_MINUTE, value: {{ .Values.api.requestsPerMinute | int | quote }} }
            - { name: INSTAR_PROXIES, value: {{ .Values.api.proxies | int | quote }} }
          ports:
            - { name: http, containerPort: 8080 }
            - { name: update-center, containerPort: 8082 }
          livenessProbe: { httpGet: { path: /healthz, port: http }, timeoutSeconds: 5, failureThreshold: 6 }
          readinessProbe: { httpGet: { path: /readyz, port: http }, timeoutSeconds: 5 }
          resources: {{- toYaml .Values.resources.api | nindent 12 }}
      volumes:
        - { name: tmp, emptyDir: {} }
        {{- with .Values.extraVolumes }}{{ toYaml . | nindent 8 }}{{ end }}
      {{- with .Values.image.pullSecrets }}
      imagePullSecrets:
        {{- range . }}
        - name: {{ quote . }}
        {{- end }}
      {{- end }}
      topologySpreadConstraints:
        - maxSkew: 1
          topologyKey: kubernetes.io/hostname
          whenUnsatisfiable: ScheduleAnyway
          labelSelector:
            matchLabels: {{- include "instar.selector" . | nindent 14 }}
      {{- range $field := list "priorityClassName" "nodeSelector" "tolerations" "affinity" }}
      {{- with get $.Values $field }}
      {{ $field }}: {{ toJson . }}
      {{- end }}
      {{- end }}
---
apiVersion: policy/v1
kind: PodDisruptionBudget
metadata: {{- include "instar.metadata" . | nindent 2 }}
spec:
  maxUnavailable: 1
  unhealthyPodEvictionPolicy: AlwaysAllow
  selector:
    matchLabels: {{- include "instar.selector" . | nindent 6 }}
