{{- if .Values.jenkins.enabled }}
# A Service of its own, so that a NetworkPolicy or a mesh can open it to controllers without opening the API.
apiVersion: v1
kind: Service
metadata:
  name: instar-update-center
  namespace: {{ .Release.Namespace }}
  labels: {{- include "instar.labels" . | nindent 4 }}
spec:
  selector: {{- include "instar.selector" . | nindent 4 }}
  ports:
    - { name: http, port: 80, targetPort: update-center }
{{- end }}
