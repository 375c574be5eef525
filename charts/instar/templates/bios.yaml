{{- /* Helm deletes what a release no longer renders, even if another's CRD has replaced it since. */}}
{{- $record := lookup "v1" "ConfigMap" .Release.Namespace "instar-bios-crds" }}
{{- range $plural := dig "data" "rendered" "" $record | splitList " " | compact }}
{{- $name := print $plural ".metal.ironcore.dev" }}
{{- $live := lookup "apiextensions.k8s.io/v1" "CustomResourceDefinition" "" $name }}
{{- if and (include "instar.foreignCRD" $plural) (ne "keep" (dig "metadata" "annotations" "helm.sh/resource-policy" "" $live)) }}
{{- fail (printf "The CRD %s is another operator's now, and Helm would delete it with all its objects. First run: kubectl annotate crd %s helm.sh/resource-policy=keep" $name $name) }}
{{- end }}
{{- end }}

{{- if .Values.bios.enabled }}
{{- $ours := not (or (include "instar.foreignCRD" "biosversions") (include "instar.foreignCRD" "biosversionsets")) }}
{{- if $ours }}
{{- $rendered := list "biosversions" "biosversionsets" }}
{{- range $rendered }}
---
{{ $.Files.Get (printf "definitions/%s.metal.ironcore.dev.yaml" .) }}
{{- end }}
{{- if and .Values.bios.inventoryCRDs (not (include "instar.foreignCRD" "servers")) }}
{{- range $plural := list "servers" "bmcs" "bmcsecrets" }}
{{- if not (include "instar.foreignCRD" $plural) }}
{{- $rendered = append $rendered $plural }}
---
{{ $.Files.Get (printf "definitions/inventory/%s.metal.ironcore.dev.yaml" $plural) }}
{{- end }}
{{- end }}
{{- end }}
---
apiVersion: v1
kind: ConfigMap
metadata:
  name: instar-bios-crds
  namespace: {{ .Release.Namespace | quote }}
  labels: {{- include "instar.labels" . | nindent 4 }}
data:
  rendered: {{ join " " $rendered }}
{{- end }}
---
{{- include "instar.operatorRole" (list . "instar-operator-bios") }}
  - apiGroups: [apiextensions.k8s.io]
    resources: [customresourcedefinitions]
    resourceNames:
      - biosversions.metal.ironcore.dev
      - biosversionsets.metal.ironcore.dev
      - servers.metal.ironcore.dev
      - serverclaims.metal.ironcore.dev
    verbs: [list, watch]
  {{- if $ours }}
  - apiGroups: [metal.ironcore.dev]
    resources: [biosversionsets, biosversions, servers, serverclaims]
    verbs: [get, list, watch, patch]
  - { apiGroups: [metal.ironcore.dev], resources: [biosversions], verbs: [create, delete] }
  - apiGroups: [metal.ironcore.dev]
    resources: [biosversionsets/status, biosversionsets/finalizers, biosversions/status]
    verbs: [update]
  - { apiGroups: [metal.ironcore.dev], resources: [servers/status], verbs: [patch] }
  - { apiGroups: [metal.ironcore.dev], resources: [bmcs, bmcsecrets], verbs: [get] }
  - { apiGroups: [""], resources: [secrets], verbs: [get] }
  - { apiGroups: [""], resources: [nodes], verbs: [get, list, watch, patch] }
  - { apiGroups: [""], resources: [pods], verbs: [list] }
  - { apiGroups: [""], resources: [pods/eviction], verbs: [create] }
  {{- end }}
{{- end }}
