# Health checks for Instar's kinds. Merge them into Argo CD's settings:
#   kubectl -n argocd patch configmap argocd-cm --patch-file examples/argocd/health.yaml
# If argocd-cm has a resource.customizations key already, add these entries to it instead.
data:
  resource.customizations: |
    "instar.dev/*": &check
      health.lua: |
        local status = obj.status or {}
        if status.observedGeneration ~= obj.metadata.generation then
          return { status = "Progressing", message = "Waiting for the operator." }
        end
        local holds, message = {}, ""
        for _, condition in ipairs(status.conditions or {}) do
          holds[condition.type] = condition.status == "True"
          if condition.type == "Ready" then message = condition.message end
        end

        local phase = status.phase or status.state
        local health = "Progressing"
        if phase == "Promoted" or phase == "Superseded" or phase == "Canceled" then
          health = "Healthy"
        elseif phase == "Failed" or holds.Stalled or holds.UpgradeBlocked or holds.BundleValid == false then
          health = "Degraded"
        elseif holds.Ready then
          health = "Healthy"
        elseif obj.spec.suspend then
          health = "Suspended"
        elseif phase == nil and obj.kind ~= "BIOSVersionSet" then
          -- Profiles and settings have no phase: they are in order, or they are not.
          health = "Degraded"
        end
        return { status = health, message = message }
    metal.ironcore.dev/BIOSVersionSet: *check
    metal.ironcore.dev/BIOSVersion: *check
