{{- /* Roles for people. Bind them with a ClusterRoleBinding, or with a RoleBinding for one namespace's controllers. */}}
{{- range $role := list "instar-viewer" "instar-promoter" }}
---
{{- include "instar.role" (list $ $role) }}
  - apiGroups: [instar.dev]
    resources: [jenkinsversionprofiles, profilecandidates, controllers, provisioningdefaults, broodoperations, updatecenters]
    verbs: [get, list, watch]
  {{- if eq $role "instar-promoter" }}
  - { apiGroups: [instar.dev], resources: [profilecandidates], verbs: [patch] }
  - { apiGroups: [instar.dev], resources: [broodoperations], verbs: [create, patch] }
  {{- end }}
{{- end }}
