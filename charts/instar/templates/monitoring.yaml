{{- if .Values.monitoring.prometheusOperator }}
apiVersion: monitoring.coreos.com/v1
kind: ServiceMonitor
metadata: {{- include "instar.metadata" . | nindent 2 }}
    {{- with .Values.monitoring.labels }}{{ toYaml . | nindent 4 }}{{ end }}
spec:
  selector:
    matchLabels: {{- include "instar.selector" . | nindent 6 }}
  # Keeps an operation's own namespace label.
  endpoints: [{ port: metrics, honorLabels: true }]
---
apiVersion: monitoring.coreos.com/v1
kind: PrometheusRule
metadata: {{- include "instar.metadata" . | nindent 2 }}
    {{- with .Values.monitoring.labels }}{{ toYaml . | nindent 4 }}{{ end }}
spec: {{- .Files.Get "monitoring/alerts.yaml" | nindent 2 }}
{{- end }}
{{- if .Values.monitoring.grafanaDashboard }}
---
apiVersion: v1
kind: ConfigMap
metadata:
  name: instar-grafana-dashboard
  namespace: {{ .Release.Namespace }}
  labels: {{- include "instar.labels" . | nindent 4 }}
    grafana_dashboard: "1"
data:
  instar.json: {{ .Files.Get "monitoring/dashboard.json" | quote }}
{{- end }}
