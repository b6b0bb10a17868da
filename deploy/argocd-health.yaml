# Argo CD's health checks for the five kinds. Merge them into its settings:
#   kubectl patch configmap argocd-cm -n argocd --patch-file deploy/argocd-health.yaml
data:
  resource.customizations.health.spark.apache.org_SparkApplication: |
    local status = obj.status or {}
    local entry = status.currentState or {}
    local state = entry.currentStateSummary
    if state == "ResourceReleased" or state == "TerminatedWithoutReleaseResources" then
      -- The outcome is the latest entry that is neither of these.
      local latest = -1
      for number, earlier in pairs(status.stateTransitionHistory or {}) do
        local name = earlier.currentStateSummary
        if name ~= "ResourceReleased" and name ~= "TerminatedWithoutReleaseResources" and tonumber(number) > latest then
          latest, entry = tonumber(number), earlier
        end
      end
      return {status = entry.currentStateSummary == "Succeeded" and "Healthy" or "Degraded", message = entry.message}
    end
    local health = {RunningHealthy = "Healthy", RunningWithPartialCapacity = "Healthy", Suspended = "Suspended"}
    return {status = (obj.spec or {}).suspend and "Suspended" or health[state] or "Progressing", message = entry.message}
  resource.customizations.health.spark.apache.org_SparkCluster: |
    local entry = (obj.status or {}).currentState or {}
    local health = {
      RunningHealthy = "Healthy", Suspended = "Suspended",
      SchedulingFailure = "Degraded", Failed = "Degraded", ResourceReleased = "Degraded",
    }
    local known = health[entry.currentStateSummary]
    return {status = (obj.spec or {}).suspend and "Suspended" or known or "Progressing", message = entry.message}
  resource.customizations.health.sparkoperator.k8s.io_SparkApplication: |
    local state = (obj.status or {}).applicationState or {}
    local health = {RUNNING = "Healthy", COMPLETED = "Healthy", FAILED = "Degraded", SUSPENDED = "Suspended"}
    local message = state.errorMessage or ""
    -- A message that is only the line of facts is not for people. Argo CD gives a check no string library.
    if message == "" or (message >= "Facts v" and message < "Facts w") then message = state.state end
    return {status = health[state.state] or "Progressing", message = message}
  resource.customizations.health.sparkoperator.k8s.io_ScheduledSparkApplication: |
    local status = obj.status or {}
    local health = {Scheduled = "Healthy", FailedValidation = "Degraded"}
    local known = health[status.scheduleState]
    local message = status.reason or ""
    if message >= "Facts v" and message < "Facts w" then message = nil end
    return {status = (obj.spec or {}).suspend and "Suspended" or known or "Progressing", message = message}
  resource.customizations.health.sparkoperator.k8s.io_SparkConnect: |
    local status = obj.status or {}
    local condition = (status.conditions or {})[1] or {}
    local health = {Ready = "Healthy", Failed = "Degraded"}
    return {status = health[status.state] or "Progressing", message = condition.message}
