apiVersion: v1
kind: Service
metadata: {{- include "instar.metadata" . | nindent 2 }}
spec:
  selector: {{- include "instar.selector" . | nindent 4 }}
  ports:
    - { name: http, port: 8080, targetPort: http }
    - { name: metrics, port: 8081, targetPort: metrics }
{{- with .Values.ingress }}
{{- if .enabled }}
---
apiVersion: networking.k8s.io/v1
kind: Ingress
metadata: {{- include "instar.metadata" $ | nindent 2 }}
  annotations: {{- toYaml .annotations | nindent 4 }}
spec:
  {{- with .className }}
  ingressClassName: {{ quote . }}
  {{- end }}
  tls:
    - hosts: [{{ required "ingress.host is needed for an Ingress" .host | quote }}]
      secretName: {{ required "ingress.tlsSecretName is needed: tokens must not travel in the clear" .tlsSecretName | quote }}
  rules:
    - host: {{ quote .host }}
      http:
        paths:
          - path: /
            pathType: Prefix
            backend:
              service: { name: instar, port: { name: http } }
{{- end }}
{{- end }}
