{{- $upgradeKinds := list "biosversions" "biosversionsets" }}
{{- $inventoryKinds := list "servers" "bmcs" "bmcsecrets" }}

{{- /* Helm deletes what a release no longer renders, even if another's CRD has replaced it since. */}}
{{- $record := lookup "v1" "ConfigMap" .Release.Namespace "instar-bios-crds" }}
{{- $atRisk := dig "data" "rendered" "" $record | splitList " " | compact }}
{{- /* A failed rollback has put back an older record, while Helm may upgrade from a revision that rendered more. */}}
{{- if include "instar.rollbackFailed" . }}
{{- $atRisk = concat $upgradeKinds $inventoryKinds }}
{{- end }}
{{- range $plural := $atRisk }}
{{- $name := print $plural ".metal.ironcore.dev" }}
{{- $live := lookup "apiextensions.k8s.io/v1" "CustomResourceDefinition" "" $name }}
{{- if and (include "instar.foreignCRD" $plural) (ne "keep" (dig "metadata" "annotations" "helm.sh/resource-policy" "" $live)) }}
{{- fail (printf "The CRD %s is another operator's now, and Helm could delete it with all its objects. First run: kubectl annotate crd %s helm.sh/resource-policy=keep" $name $name) }}
{{- end }}
{{- end }}

{{- if .Values.bios.enabled }}
{{- $ours := not (or (include "instar.foreignCRD" "biosversions") (include "instar.foreignCRD" "biosversionsets")) }}
{{- if $ours }}
{{- $rendered := $upgradeKinds }}
{{- range $rendered }}
---
{{ $.Files.Get (printf "definitions/%s.metal.ironcore.dev.yaml" .) }}
{{- end }}
{{- if and .Values.bios.inventoryCRDs (not (include "instar.foreignCRD" "servers")) }}
{{- range $plural := $inventoryKinds }}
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
{{- /*
A rollback deletes what its target did not render, unless the live object says "keep", and runs no template that could
check. Our CRDs say it, so one that does not has been replaced by another installation's.
Each has its own policy, since Helm would narrow a shared one before it deletes anything. It deletes CRDs before policies.
*/}}
{{- range $rendered }}
---
{{- include "instar.policy" (list $ (print "instar-bios-crd-" .)) }}
  matchConstraints:
    resourceRules:
      - apiGroups: [apiextensions.k8s.io]
        apiVersions: ["*"]
        operations: [DELETE]
        resources: [customresourcedefinitions]
        resourceNames: [{{ . }}.metal.ironcore.dev]
  validations:
    - expression: oldObject.metadata.?annotations[?"helm.sh/resource-policy"].orValue("") == "keep"
      messageExpression: >-
        "This CRD has replaced Instar's, and Helm would delete it with all its objects. Protect it from Helm, " +
        "which also lets you delete it yourself: kubectl annotate crd " + oldObject.metadata.name + " helm.sh/resource-policy=keep"
      reason: Forbidden
{{- end }}
---
{{- include "instar.policy" (list . "instar-bios-own-name") }}
  matchConstraints:
    resourceRules:
      - apiGroups: [metal.ironcore.dev]
        apiVersions: ["*"]
        operations: [CREATE, UPDATE]
        resources: [biosversionsets, biosversions, servers, serverclaims]
  variables:
    - name: forged
      expression: >-
        ["approved", "suspended", "resumed", "retried"].map(what, "instar.dev/" + what + "-by").filter(key,
          object.metadata.?annotations[?key].orValue(request.userInfo.username) != request.userInfo.username &&
          (oldObject == null || oldObject.metadata.?annotations[?key] != object.metadata.?annotations[?key]))
  validations:
    # A backup tool may create what others signed: a restored approval matches no request, and is removed.
    - expression: >-
        size(variables.forged) == 0 || oldObject == null && authorizer.requestResource.check("restore").allowed() &&
        (request.userInfo.username.startsWith("system:serviceaccount:") || !authorizer.requestResource.check("*").allowed())
      messageExpression: >-
        "The annotation " + variables.forged[0] + " must be your own user name, " + request.userInfo.username
      reason: Forbidden
---
{{- /* The operator keeps its open BMC sessions here, so that its successor can end them. */}}
apiVersion: v1
kind: Secret
metadata:
  name: instar-bmc-sessions
  namespace: {{ .Release.Namespace | quote }}
  labels: {{- include "instar.labels" . | nindent 4 }}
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
  - { apiGroups: [apps], resources: [daemonsets], verbs: [get] }
  - { apiGroups: [""], resources: [pods/eviction], verbs: [create] }
  {{- end }}
{{- end }}
