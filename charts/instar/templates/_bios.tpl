{{/* Not empty if this CRD of metal.ironcore.dev is installed and is another operator's. */}}
{{- define "instar.foreignCRD" -}}
{{- with lookup "apiextensions.k8s.io/v1" "CustomResourceDefinition" "" (print . ".metal.ironcore.dev") }}
{{- $partOf := dig "metadata" "labels" "app.kubernetes.io/part-of" "" . }}
{{- if or (ne $partOf "instar") (dig "metadata" "annotations" "controller-gen.kubebuilder.io/version" "" .) }}foreign{{ end }}
{{- end }}
{{- end }}

{{/* Not empty if the last revision is a failed rollback, which unlike a failed upgrade supersedes the one before it. */}}
{{- define "instar.rollbackFailed" -}}
{{- $statuses := list }}
{{- range $back := list 2 1 }}
{{- $name := printf "sh.helm.release.v1.%s.v%d" $.Release.Name (sub $.Release.Revision $back) }}
{{- $statuses = append $statuses (lookup "v1" "Secret" $.Release.Namespace $name | dig "metadata" "labels" "status" "") }}
{{- end }}
{{- if eq (join " " $statuses) "superseded failed" }}failed{{ end }}
{{- end }}

{{- define "instar.biosEnv" -}}
{{- with .Values.bios -}}
- { name: INSTAR_BIOS_POLL_SECONDS, value: {{ .pollSeconds | quote }} }
{{- range $step, $seconds := .timeoutSeconds }}
- { name: INSTAR_BIOS_{{ upper $step }}_SECONDS, value: {{ quote $seconds }} }
{{- end }}
- { name: INSTAR_BMC_CA, value: {{ .tls.ca | quote }} }
- { name: INSTAR_BMC_INSECURE_SKIP_VERIFY, value: {{ .tls.insecureSkipVerify | quote }} }
{{- end }}
{{- end }}
