# Not a manifest: give it to the chart as values, or to operator, validate and render as --profiles.
profiles:
  # The first profile that matches a namespace applies, and no other.
  - name: analytics
    namespaces: [analytics, "reports-*"]
    namespaceSelector: team=analytics
    defaults:
      sparkConf:
        spark.executor.memory: 4g
        spark.dynamicAllocation.maxExecutors: "20"
        spark.sql.warehouse.dir: s3a://warehouse/{{NAMESPACE}}
      annotations:
        firesteel.dev/run-deadline: 6h
    enforced:
      sparkConf:
        spark.kubernetes.node.selector.pool: analytics
        spark.kubernetes.executor.label.cost-center: "{{NAMESPACE}}"
    maxima:
      pod: {cpu: 8, memory: 32Gi, nvidia.com/gpu: 1}
      job: {cpu: 200, memory: 1Ti, executors: 50}

  - name: everyone
    namespaces: ["*"]
    maxima:
      pod: {cpu: 4, memory: 16Gi, nvidia.com/gpu: 0}
      job: {executors: 10}
