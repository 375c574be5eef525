{{- if .Values.bios.enabled }}
{{- $ours := not (or (include "instar.foreignCRD" "biosversions") (include "instar.foreignCRD" "biosversionsets")) }}
{{- if $ours }}
{{- range $file, $_ := .Files.Glob "definitions/*.metal.ironcore.dev.yaml" }}
---
{{ $.Files.Get $file }}
{{- end }}
{{- if and .Values.bios.inventoryCRDs (not (include "instar.foreignCRD" "servers")) }}
{{- range $plural := list "servers" "bmcs" "bmcsecrets" }}
{{- if not (include "instar.foreignCRD" $plural) }}
---
{{ $.Files.Get (printf "definitions/inventory/%s.metal.ironcore.dev.yaml" $plural) }}
{{- end }}
{{- end }}
{{- end }}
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
