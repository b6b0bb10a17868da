---
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
  annotations:
    api-approved.kubernetes.io: https://github.com/kubeflow/spark-operator/pull/1298
  name: sparkapplications.sparkoperator.k8s.io
spec:
  group: sparkoperator.k8s.io
  names:
    kind: SparkApplication
    listKind: SparkApplicationList
    plural: sparkapplications
    shortNames:
    - sparkapp
    singular: sparkapplication
  scope: Namespaced
  versions:
  - additionalPrinterColumns:
    - jsonPath: ".spec.suspend"
      name: Suspend
      type: boolean
    - jsonPath: ".status.applicationState.state"
      name: Status
      type: string
    - jsonPath: ".status.executionAttempts"
      name: Attempts
      type: string
    - jsonPath: ".status.lastSubmissionAttemptTime"
      name: Start
      type: string
    - jsonPath: ".status.terminationTime"
      name: Finish
      type: string
    - jsonPath: ".metadata.creationTimestamp"
      name: Age
      type: date
    name: v1beta2
    schema:
      openAPIV3Schema:
        description: A Spark job, run in cluster mode and followed to its end.
        properties:
          spec:
            description: >-
              The job to run. An edit stops the job and runs it again, even if it has ended.
              Edits of suspend and timeToLiveSeconds do not rerun it.
            properties:
              arguments:
                description: The job's command-line arguments.
                items:
                  type: string
                type: array
              batchScheduler:
                description: >-
                  The scheduler for all pods of the job. With Volcano, YuniKorn or the scheduler
                  plugins, they are gang-scheduled.
                type: string
              batchSchedulerOptions:
                description: The queue, priority and resources for gang scheduling.
                properties:
                  priorityClassName:
                    description: The priority class of Volcano's PodGroup.
                    type: string
                  queue:
                    description: The Volcano or YuniKorn queue to submit the job to.
                    type: string
                  resources:
                    additionalProperties:
                      x-kubernetes-int-or-string: true
                    description: >-
                      The resources that the PodGroup waits for. The default is what the driver and
                      the initial executors request.
                    type: object
                type: object
              deps:
                description: Dependencies that the driver fetches and hands to its executors.
                properties:
                  archives:
                    description: Archives to unpack in each executor's working folder.
                    items:
                      type: string
                    type: array
                  excludePackages:
                    description: >-
                      Maven packages to leave out when dependencies are resolved, each as
                      group:artifact.
                    items:
                      type: string
                    type: array
                  files:
                    description: Files for each executor's working folder.
                    items:
                      type: string
                    type: array
                  jars:
                    description: Jars for the class path.
                    items:
                      type: string
                    type: array
                  packages:
                    description: Maven packages, each as group:artifact:version.
                    items:
                      type: string
                    type: array
                  pyFiles:
                    description: Scripts and archives for Python's path.
                    items:
                      type: string
                    type: array
                  repositories:
                    description: Extra Maven repositories to look for packages in.
                    items:
                      type: string
                    type: array
                type: object
              driver:
                description: Settings for the driver's pod.
                properties:
                  affinity:
                    description: The pod's affinity.
                    type: object
                    x-kubernetes-preserve-unknown-fields: true
                  annotations:
                    additionalProperties:
                      type: string
                    description: Annotations for the pod.
                    type: object
                  configMaps:
                    description: ConfigMaps to mount in Spark's container.
                    items:
                      properties:
                        name:
                          description: The ConfigMap's name.
                          type: string
                        path:
                          description: The folder to mount the ConfigMap at.
                          type: string
                      required:
                      - name
                      - path
                      type: object
                    type: array
                  coreLimit:
                    description: The CPU limit, such as 2 or 1500m. By default there is none.
                    type: string
                  coreRequest:
                    description: The CPU request, such as 500m. The default is the value of cores.
                    type: string
                  cores:
                    description: >-
                      The number of cores that Spark uses. It is also the CPU request, unless
                      coreRequest is set. The default is 1.
                    format: int32
                    minimum: 1
                    type: integer
                  dnsConfig:
                    description: The pod's DNS settings.
                    type: object
                    x-kubernetes-preserve-unknown-fields: true
                  env:
                    description: Environment variables for Spark's container.
                    items:
                      type: object
                      x-kubernetes-preserve-unknown-fields: true
                    type: array
                  envFrom:
                    description: ConfigMaps and Secrets whose keys all become environment variables.
                    items:
                      type: object
                      x-kubernetes-preserve-unknown-fields: true
                    type: array
                  envSecretKeyRefs:
                    additionalProperties:
                      properties:
                        key:
                          description: The key in the Secret that holds the value.
                          type: string
                        name:
                          description: The Secret's name.
                          type: string
                      required:
                      - name
                      - key
                      type: object
                    description: >-
                      Environment variables, by name, that each take their value from a key of a
                      Secret.
                    type: object
                  envVars:
                    additionalProperties:
                      type: string
                    description: Environment variables as a map of names to values. Prefer env.
                    type: object
                  gpu:
                    description: GPUs or other devices for Spark's container.
                    properties:
                      name:
                        description: The resource's name, such as nvidia.com/gpu.
                        type: string
                      quantity:
                        description: How many of the devices each pod gets.
                        format: int64
                        type: integer
                    required:
                    - name
                    - quantity
                    type: object
                  hostAliases:
                    description: Entries to add to the pod's /etc/hosts.
                    items:
                      type: object
                      x-kubernetes-preserve-unknown-fields: true
                    type: array
                  hostNetwork:
                    description: >-
                      If true, the pod uses its node's network, with the DNS policy
                      ClusterFirstWithHostNet.
                    type: boolean
                  image:
                    description: The image for this role, in place of spec.image.
                    type: string
                  initContainers:
                    description: Containers that run before Spark's container starts.
                    items:
                      type: object
                      x-kubernetes-preserve-unknown-fields: true
                    type: array
                  javaOptions:
                    description: Extra options for the JVM, separated by spaces.
                    type: string
                  kubernetesMaster:
                    description: >-
                      The URL of the API server that the driver asks for executors. The default is
                      that of its own cluster.
                    type: string
                  labels:
                    additionalProperties:
                      type: string
                    description: Labels for the pod. It also gets this object's labels.
                    type: object
                  lifecycle:
                    description: The postStart and preStop hooks of Spark's container.
                    type: object
                    x-kubernetes-preserve-unknown-fields: true
                  memory:
                    description: The JVM's heap size, such as 512m or 4g. The default is 1g.
                    type: string
                  memoryLimit:
                    description: >-
                      The memory limit, such as 6g. The default is the request. Executors are resized
                      to it, from Kubernetes 1.33.
                    type: string
                  memoryOverhead:
                    description: >-
                      The memory to request beyond the heap, such as 1g. By default
                      memoryOverheadFactor sets it, to at least 384m.
                    type: string
                  nodeSelector:
                    additionalProperties:
                      type: string
                    description: >-
                      The labels that a node must have to run this pod, in addition to
                      spec.nodeSelector.
                    type: object
                  podName:
                    description: The driver pod's name. The default is this object's name followed by -driver.
                    type: string
                  podSecurityContext:
                    description: The pod's security context.
                    type: object
                    x-kubernetes-preserve-unknown-fields: true
                  ports:
                    description: Extra ports to declare on Spark's container.
                    items:
                      properties:
                        containerPort:
                          description: The port's number.
                          format: int32
                          type: integer
                        name:
                          description: The port's name, by which a Service can refer to it.
                          type: string
                        protocol:
                          description: "The port's protocol: TCP, UDP or SCTP."
                          type: string
                      required:
                      - name
                      - protocol
                      - containerPort
                      type: object
                    type: array
                  priorityClassName:
                    description: The name of the pod's PriorityClass.
                    type: string
                  schedulerName:
                    description: The pod's scheduler. batchScheduler overrides it.
                    type: string
                  secrets:
                    description: Secrets to mount in Spark's container.
                    items:
                      properties:
                        name:
                          description: The Secret's name.
                          type: string
                        path:
                          description: The folder to mount the Secret at.
                          type: string
                        secretType:
                          description: >-
                            Generic only mounts the Secret. GCPServiceAccount also points
                            GOOGLE_APPLICATION_CREDENTIALS at its key.json, and HadoopDelegationToken points
                            HADOOP_TOKEN_FILE_LOCATION at its hadoop.token.
                          type: string
                      required:
                      - name
                      - path
                      - secretType
                      type: object
                    type: array
                  securityContext:
                    description: The security context of Spark's container.
                    type: object
                    x-kubernetes-preserve-unknown-fields: true
                  serviceAccount:
                    description: The pod's service account. The driver's must be allowed to create pods.
                    type: string
                  serviceAnnotations:
                    additionalProperties:
                      type: string
                    description: Annotations for the Service through which executors reach the driver.
                    type: object
                  serviceLabels:
                    additionalProperties:
                      type: string
                    description: Labels for the Service through which executors reach the driver.
                    type: object
                  shareProcessNamespace:
                    description: If true, the pod's containers see each other's processes.
                    type: boolean
                  sidecars:
                    description: Containers that run beside Spark's container.
                    items:
                      type: object
                      x-kubernetes-preserve-unknown-fields: true
                    type: array
                  template:
                    description: The pod template to build the pod from. The other fields here override it.
                    type: object
                    x-kubernetes-preserve-unknown-fields: true
                  terminationGracePeriodSeconds:
                    description: Seconds that the pod may take to stop before it is killed.
                    format: int64
                    type: integer
                  tolerations:
                    description: The pod's tolerations.
                    items:
                      type: object
                      x-kubernetes-preserve-unknown-fields: true
                    type: array
                  volumeMounts:
                    description: >-
                      Volumes to mount in Spark's container. A volume named spark-local-dir-* becomes
                      Spark's scratch space.
                    items:
                      type: object
                      x-kubernetes-preserve-unknown-fields: true
                    type: array
                type: object
              driverIngressOptions:
                description: >-
                  Exposes more ports of the driver. Each entry creates a Service and, with
                  ingressURLFormat, an Ingress.
                items:
                  properties:
                    ingressAnnotations:
                      additionalProperties:
                        type: string
                      description: >-
                        Annotations for the Ingress. The default is the operator's
                        --ingress-annotations.
                      type: object
                    ingressTLS:
                      description: The Ingress's TLS entries. The default is the operator's --ingress-tls.
                      items:
                        type: object
                        x-kubernetes-preserve-unknown-fields: true
                      type: array
                    ingressURLFormat:
                      description: >-
                        The Ingress's URL, which may contain {{$appName}}, {{$appNamespace}} and
                        {{$appId}}. For the UI, the default is the operator's --ingress-url-format. With no
                        URL, there is no Ingress.
                      type: string
                    serviceAnnotations:
                      additionalProperties:
                        type: string
                      description: Annotations for the Service.
                      type: object
                    serviceLabels:
                      additionalProperties:
                        type: string
                      description: Labels for the Service.
                      type: object
                    servicePort:
                      description: >-
                        The Service's port. For the UI, the default is spark.ui.port, or 4040. In
                        driverIngressOptions it is required, and is also the driver's port.
                      format: int32
                      type: integer
                    servicePortName:
                      description: >-
                        The name of the Service's port. The default is spark-driver-ui-port for the UI,
                        or else driver-ing-PORT.
                      type: string
                    serviceType:
                      description: The Service's type. The default is ClusterIP.
                      type: string
                  type: object
                type: array
              driverPodDisruptionBudget:
                description: >-
                  If true, a PodDisruptionBudget keeps a node drain from evicting the driver. The
                  default is false.
                type: boolean
              dynamicAllocation:
                description: Lets Spark adjust the number of executors to the load.
                properties:
                  enabled:
                    description: >-
                      If true, Spark adds and removes executors. Otherwise the other fields here have
                      no effect.
                    type: boolean
                  initialExecutors:
                    description: >-
                      The number of executors to start with. The default is minExecutors, or
                      executor.instances if that is larger.
                    format: int32
                    type: integer
                  maxExecutors:
                    description: The most executors that Spark asks for. By default there is no limit.
                    format: int32
                    type: integer
                  minExecutors:
                    description: The fewest executors that Spark keeps. The default is 0.
                    format: int32
                    type: integer
                  shuffleTrackingEnabled:
                    description: >-
                      Whether Spark keeps an idle executor while it holds shuffle data. The default
                      is true.
                    type: boolean
                  shuffleTrackingTimeout:
                    description: Milliseconds for which an idle executor is kept for its shuffle data.
                    format: int64
                    type: integer
                type: object
              executor:
                description: Settings for each executor's pod.
                properties:
                  affinity:
                    description: The pod's affinity.
                    type: object
                    x-kubernetes-preserve-unknown-fields: true
                  annotations:
                    additionalProperties:
                      type: string
                    description: Annotations for the pod.
                    type: object
                  configMaps:
                    description: ConfigMaps to mount in Spark's container.
                    items:
                      properties:
                        name:
                          description: The ConfigMap's name.
                          type: string
                        path:
                          description: The folder to mount the ConfigMap at.
                          type: string
                      required:
                      - name
                      - path
                      type: object
                    type: array
                  coreLimit:
                    description: The CPU limit, such as 2 or 1500m. By default there is none.
                    type: string
                  coreRequest:
                    description: The CPU request, such as 500m. The default is the value of cores.
                    type: string
                  cores:
                    description: >-
                      The number of cores that Spark uses. It is also the CPU request, unless
                      coreRequest is set. The default is 1.
                    format: int32
                    minimum: 1
                    type: integer
                  deleteOnTermination:
                    description: Whether Spark deletes an executor's pod once it has ended. The default is true.
                    type: boolean
                  dnsConfig:
                    description: The pod's DNS settings.
                    type: object
                    x-kubernetes-preserve-unknown-fields: true
                  env:
                    description: Environment variables for Spark's container.
                    items:
                      type: object
                      x-kubernetes-preserve-unknown-fields: true
                    type: array
                  envFrom:
                    description: ConfigMaps and Secrets whose keys all become environment variables.
                    items:
                      type: object
                      x-kubernetes-preserve-unknown-fields: true
                    type: array
                  envSecretKeyRefs:
                    additionalProperties:
                      properties:
                        key:
                          description: The key in the Secret that holds the value.
                          type: string
                        name:
                          description: The Secret's name.
                          type: string
                      required:
                      - name
                      - key
                      type: object
                    description: >-
                      Environment variables, by name, that each take their value from a key of a
                      Secret.
                    type: object
                  envVars:
                    additionalProperties:
                      type: string
                    description: Environment variables as a map of names to values. Prefer env.
                    type: object
                  gpu:
                    description: GPUs or other devices for Spark's container.
                    properties:
                      name:
                        description: The resource's name, such as nvidia.com/gpu.
                        type: string
                      quantity:
                        description: How many of the devices each pod gets.
                        format: int64
                        type: integer
                    required:
                    - name
                    - quantity
                    type: object
                  hostAliases:
                    description: Entries to add to the pod's /etc/hosts.
                    items:
                      type: object
                      x-kubernetes-preserve-unknown-fields: true
                    type: array
                  hostNetwork:
                    description: >-
                      If true, the pod uses its node's network, with the DNS policy
                      ClusterFirstWithHostNet.
                    type: boolean
                  image:
                    description: The image for this role, in place of spec.image.
                    type: string
                  initContainers:
                    description: Containers that run before Spark's container starts.
                    items:
                      type: object
                      x-kubernetes-preserve-unknown-fields: true
                    type: array
                  instances:
                    description: The number of executors. Without dynamic allocation, the default is 1.
                    format: int32
                    minimum: 1
                    type: integer
                  javaOptions:
                    description: Extra options for the JVM, separated by spaces.
                    type: string
                  labels:
                    additionalProperties:
                      type: string
                    description: Labels for the pod. It also gets this object's labels.
                    type: object
                  lifecycle:
                    description: The postStart and preStop hooks of Spark's container.
                    type: object
                    x-kubernetes-preserve-unknown-fields: true
                  memory:
                    description: The JVM's heap size, such as 512m or 4g. The default is 1g.
                    type: string
                  memoryLimit:
                    description: >-
                      The memory limit, such as 6g. The default is the request. Executors are resized
                      to it, from Kubernetes 1.33.
                    type: string
                  memoryOverhead:
                    description: >-
                      The memory to request beyond the heap, such as 1g. By default
                      memoryOverheadFactor sets it, to at least 384m.
                    type: string
                  nodeSelector:
                    additionalProperties:
                      type: string
                    description: >-
                      The labels that a node must have to run this pod, in addition to
                      spec.nodeSelector.
                    type: object
                  podSecurityContext:
                    description: The pod's security context.
                    type: object
                    x-kubernetes-preserve-unknown-fields: true
                  ports:
                    description: Extra ports to declare on Spark's container.
                    items:
                      properties:
                        containerPort:
                          description: The port's number.
                          format: int32
                          type: integer
                        name:
                          description: The port's name, by which a Service can refer to it.
                          type: string
                        protocol:
                          description: "The port's protocol: TCP, UDP or SCTP."
                          type: string
                      required:
                      - name
                      - protocol
                      - containerPort
                      type: object
                    type: array
                  priorityClassName:
                    description: The name of the pod's PriorityClass.
                    type: string
                  schedulerName:
                    description: The pod's scheduler. batchScheduler overrides it.
                    type: string
                  secrets:
                    description: Secrets to mount in Spark's container.
                    items:
                      properties:
                        name:
                          description: The Secret's name.
                          type: string
                        path:
                          description: The folder to mount the Secret at.
                          type: string
                        secretType:
                          description: >-
                            Generic only mounts the Secret. GCPServiceAccount also points
                            GOOGLE_APPLICATION_CREDENTIALS at its key.json, and HadoopDelegationToken points
                            HADOOP_TOKEN_FILE_LOCATION at its hadoop.token.
                          type: string
                      required:
                      - name
                      - path
                      - secretType
                      type: object
                    type: array
                  securityContext:
                    description: The security context of Spark's container.
                    type: object
                    x-kubernetes-preserve-unknown-fields: true
                  serviceAccount:
                    description: The pod's service account. The driver's must be allowed to create pods.
                    type: string
                  shareProcessNamespace:
                    description: If true, the pod's containers see each other's processes.
                    type: boolean
                  sidecars:
                    description: Containers that run beside Spark's container.
                    items:
                      type: object
                      x-kubernetes-preserve-unknown-fields: true
                    type: array
                  template:
                    description: The pod template to build the pod from. The other fields here override it.
                    type: object
                    x-kubernetes-preserve-unknown-fields: true
                  terminationGracePeriodSeconds:
                    description: Seconds that the pod may take to stop before it is killed.
                    format: int64
                    type: integer
                  tolerations:
                    description: The pod's tolerations.
                    items:
                      type: object
                      x-kubernetes-preserve-unknown-fields: true
                    type: array
                  volumeMounts:
                    description: >-
                      Volumes to mount in Spark's container. A volume named spark-local-dir-* becomes
                      Spark's scratch space.
                    items:
                      type: object
                      x-kubernetes-preserve-unknown-fields: true
                    type: array
                type: object
              failureRetries:
                description: Has no effect; see restartPolicy.
                format: int32
                type: integer
              hadoopConf:
                additionalProperties:
                  type: string
                description: Hadoop settings, without the prefix spark.hadoop.
                type: object
              hadoopConfigMap:
                description: >-
                  The name of a ConfigMap that every pod mounts at /etc/hadoop/conf, as its
                  HADOOP_CONF_DIR.
                type: string
              image:
                description: The image of the driver and the executors.
                type: string
              imagePullPolicy:
                description: "When images are pulled: Always, IfNotPresent (the default) or Never."
                type: string
              imagePullSecrets:
                description: The names of the Secrets to pull images with.
                items:
                  type: string
                type: array
              mainApplicationFile:
                description: >-
                  The jar or script to run. The driver fetches it. A path with no scheme is a
                  path in the driver's container.
                type: string
              mainClass:
                description: The class whose main method runs a Java or Scala job.
                type: string
              memoryOverheadFactor:
                description: >-
                  The memory to request beyond the heap, as a fraction of the heap. The default
                  is 0.1, or 0.4 for Python and R.
                type: string
              mode:
                default: cluster
                description: Where the driver runs. Only cluster, the default, is supported.
                enum:
                - cluster
                - client
                type: string
              monitoring:
                description: Exposes Spark's metrics to Prometheus through the JMX exporter.
                properties:
                  exposeDriverMetrics:
                    description: If true, the exporter runs in the driver.
                    type: boolean
                  exposeExecutorMetrics:
                    description: If true, the exporter runs in each executor.
                    type: boolean
                  metricsProperties:
                    description: >-
                      The text of Spark's metrics.properties. The default reports Spark's and the
                      JVM's metrics over JMX.
                    type: string
                  metricsPropertiesFile:
                    description: The path of a metrics.properties in the image. It overrides metricsProperties.
                    type: string
                  prometheus:
                    description: >-
                      Settings for the JMX exporter. Without them, the other fields of monitoring
                      have no effect.
                    properties:
                      configFile:
                        description: >-
                          The path of the exporter's configuration in the image. It overrides
                          configuration.
                        type: string
                      configuration:
                        description: >-
                          The text of the exporter's configuration. The default has rules for the
                          driver's and executors' metrics.
                        type: string
                      jmxExporterJar:
                        description: The path of the exporter's jar in the image.
                        type: string
                      port:
                        description: The port that the exporter listens on. The default is 8090.
                        format: int32
                        maximum: 49151
                        minimum: 1024
                        type: integer
                      portName:
                        description: The name of the exporter's container port. The default is jmx-exporter.
                        type: string
                    required:
                    - jmxExporterJar
                    type: object
                required:
                - exposeDriverMetrics
                - exposeExecutorMetrics
                type: object
              nodeSelector:
                additionalProperties:
                  type: string
                description: The labels that a node must have to run any pod of the job.
                type: object
              proxyUser:
                description: The Hadoop user on whose behalf the job acts.
                type: string
              pythonVersion:
                description: The major version of Python. Only Spark 3.0 and earlier read it.
                enum:
                - "2"
                - "3"
                type: string
              restartPolicy:
                description: Whether and when the job is restarted after an attempt ends.
                properties:
                  onFailureRetries:
                    description: >-
                      With OnFailure, how many times a job that ran and failed is retried. The
                      default is 0.
                    format: int32
                    minimum: 0
                    type: integer
                  onFailureRetryInterval:
                    description: >-
                      Seconds to wait before a failed job is retried. The default is 5. The wait is
                      multiplied by the number of consecutive failures, but grows no further than 5
                      minutes.
                    format: int64
                    minimum: 1
                    type: integer
                  onSubmissionFailureRetries:
                    description: >-
                      With OnFailure, how many times in a row a failed submission is retried. The
                      default is 0.
                    format: int32
                    minimum: 0
                    type: integer
                  onSubmissionFailureRetryInterval:
                    description: >-
                      Seconds to wait before a failed submission is retried. The default is 5. The
                      wait grows as for onFailureRetryInterval.
                    format: int64
                    minimum: 1
                    type: integer
                  type:
                    description: >-
                      When to restart the job. The default is Never. Always also restarts a job that
                      succeeded, and has no limit.
                    enum:
                    - Never
                    - Always
                    - OnFailure
                    type: string
                type: object
              retryInterval:
                description: Has no effect; see restartPolicy.
                format: int64
                type: integer
              sparkConf:
                additionalProperties:
                  type: string
                description: >-
                  Spark settings, as spark-submit's --conf takes them. The fields of driver and
                  executor override them.
                type: object
              sparkConfigMap:
                description: >-
                  The name of a ConfigMap that every pod mounts at /etc/spark/conf, as its
                  SPARK_CONF_DIR.
                type: string
              sparkUIOptions:
                description: >-
                  Settings for the Service and Ingress of Spark's UI, which exist while the job
                  runs.
                properties:
                  ingressAnnotations:
                    additionalProperties:
                      type: string
                    description: >-
                      Annotations for the Ingress. The default is the operator's
                      --ingress-annotations.
                    type: object
                  ingressTLS:
                    description: The Ingress's TLS entries. The default is the operator's --ingress-tls.
                    items:
                      type: object
                      x-kubernetes-preserve-unknown-fields: true
                    type: array
                  ingressURLFormat:
                    description: >-
                      The Ingress's URL, which may contain {{$appName}}, {{$appNamespace}} and
                      {{$appId}}. For the UI, the default is the operator's --ingress-url-format. With no
                      URL, there is no Ingress.
                    type: string
                  serviceAnnotations:
                    additionalProperties:
                      type: string
                    description: Annotations for the Service.
                    type: object
                  serviceLabels:
                    additionalProperties:
                      type: string
                    description: Labels for the Service.
                    type: object
                  servicePort:
                    description: >-
                      The Service's port. For the UI, the default is spark.ui.port, or 4040. In
                      driverIngressOptions it is required, and is also the driver's port.
                    format: int32
                    type: integer
                  servicePortName:
                    description: >-
                      The name of the Service's port. The default is spark-driver-ui-port for the UI,
                      or else driver-ing-PORT.
                    type: string
                  serviceType:
                    description: The Service's type. The default is ClusterIP.
                    type: string
                type: object
              sparkVersion:
                description: >-
                  The Spark release in the image, such as 4.2.0. It selects that release's rules
                  for building pods.
                type: string
              suspend:
                description: >-
                  While true, the job does not start, and a running job is stopped. When it is
                  resumed it starts from the beginning. The default is false.
                type: boolean
              timeToLiveSeconds:
                description: >-
                  Seconds after the job's final attempt ends at which this object is deleted. By
                  default it is kept, unless the operator has --default-time-to-live-seconds.
                format: int64
                type: integer
              type:
                description: >-
                  The job's language. As with spark-submit, the extension of mainApplicationFile
                  decides how the job is run.
                enum:
                - Java
                - Python
                - Scala
                - R
                type: string
              volumes:
                description: Volumes for the pods. A pod gets only those that one of its containers mounts.
                items:
                  type: object
                  x-kubernetes-preserve-unknown-fields: true
                type: array
            required:
            - type
            - sparkVersion
            - mainApplicationFile
            - driver
            - executor
            type: object
          status:
            description: The job's state, and the pods of its current attempt.
            properties:
              applicationState:
                description: The job's state, and any error.
                properties:
                  errorMessage:
                    description: >-
                      Why the job failed. A line that starts with "Note:" says what the job is
                      waiting for.
                    type: string
                  state:
                    description: >-
                      The state, such as SUBMITTED or RUNNING. COMPLETED and FAILED are final, until
                      the spec is edited.
                    type: string
                type: object
              driverInfo:
                description: The driver, and how to reach its UI while it runs.
                properties:
                  podName:
                    description: The driver pod's name.
                    type: string
                  webUIAddress:
                    description: The cluster IP and port of the UI's Service.
                    type: string
                  webUIIngressAddress:
                    description: The URL of the UI's Ingress or HTTPRoute.
                    type: string
                  webUIIngressName:
                    description: The name of the UI's Ingress or HTTPRoute.
                    type: string
                  webUIPort:
                    description: The port of the UI's Service.
                    format: int32
                    type: integer
                  webUIServiceName:
                    description: The name of the UI's Service.
                    type: string
                type: object
              executionAttempts:
                description: How many of the submissionAttempts created a driver pod.
                format: int32
                type: integer
              executorState:
                additionalProperties:
                  type: string
                description: "Each executor's state by pod name: PENDING, RUNNING, COMPLETED or FAILED. If there are too many to list, those that have ended are dropped first."
                type: object
              lastSubmissionAttemptTime:
                description: When this attempt was submitted.
                format: date-time
                type: string
              sparkApplicationId:
                description: Spark's id for this attempt.
                type: string
              submissionAttempts:
                description: How many attempts there have been since the spec was last edited.
                format: int32
                type: integer
              submissionID:
                description: >-
                  The id of this attempt, which is also a label on its pods. The operator encodes
                  its retry counters in it.
                type: string
              terminationTime:
                description: When the operator saw this attempt end.
                format: date-time
                type: string
            type: object
        required:
        - spec
        type: object
    served: true
    storage: true
    subresources:
      status: {}
---
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
  annotations:
    api-approved.kubernetes.io: https://github.com/kubeflow/spark-operator/pull/1298
  name: scheduledsparkapplications.sparkoperator.k8s.io
spec:
  group: sparkoperator.k8s.io
  names:
    kind: ScheduledSparkApplication
    listKind: ScheduledSparkApplicationList
    plural: scheduledsparkapplications
    shortNames:
    - scheduledsparkapp
    singular: scheduledsparkapplication
  scope: Namespaced
  versions:
  - additionalPrinterColumns:
    - jsonPath: ".spec.schedule"
      name: Schedule
      type: string
    - jsonPath: ".spec.timeZone"
      name: TimeZone
      type: string
    - jsonPath: ".spec.suspend"
      name: Suspend
      type: string
    - jsonPath: ".status.lastRun"
      name: Last Run
      type: date
    - jsonPath: ".status.lastRunName"
      name: Last Run Name
      type: string
    - jsonPath: ".metadata.creationTimestamp"
      name: Age
      type: date
    name: v1beta2
    schema:
      openAPIV3Schema:
        description: Creates a SparkApplication each time that its schedule is due.
        properties:
          spec:
            description: >-
              The job to run, and when. An edit takes effect at once, and leaves existing
              runs as they are.
            properties:
              concurrencyPolicy:
                description: >-
                  What to do when a run is due while another has not ended. Allow, the default,
                  starts it anyway. Forbid waits for the old run to end. Replace deletes the old run
                  first.
                type: string
              failedRunHistoryLimit:
                description: How many failed runs are kept. The default is 1.
                format: int32
                type: integer
              schedule:
                description: "When runs start: five cron fields, a shorthand such as @daily, or an interval such as @every 1h30m. A leading CRON_TZ= and a zone overrides timeZone."
                type: string
              successfulRunHistoryLimit:
                description: How many completed runs are kept. The default is 1.
                format: int32
                type: integer
              suspend:
                description: >-
                  While true, no run is started or deleted. An overdue run starts when the
                  schedule is resumed. The default is false.
                type: boolean
              template:
                description: >-
                  The spec of the SparkApplication that is created for each run. In its values,
                  {{SCHEDULED_DATE}} and {{SCHEDULED_TIME}} become the date and the time at which
                  the run was due.
                properties:
                  arguments:
                    description: The job's command-line arguments.
                    items:
                      type: string
                    type: array
                  batchScheduler:
                    description: >-
                      The scheduler for all pods of the job. With Volcano, YuniKorn or the scheduler
                      plugins, they are gang-scheduled.
                    type: string
                  batchSchedulerOptions:
                    description: The queue, priority and resources for gang scheduling.
                    properties:
                      priorityClassName:
                        description: The priority class of Volcano's PodGroup.
                        type: string
                      queue:
                        description: The Volcano or YuniKorn queue to submit the job to.
                        type: string
                      resources:
                        additionalProperties:
                          x-kubernetes-int-or-string: true
                        description: >-
                          The resources that the PodGroup waits for. The default is what the driver and
                          the initial executors request.
                        type: object
                    type: object
                  deps:
                    description: Dependencies that the driver fetches and hands to its executors.
                    properties:
                      archives:
                        description: Archives to unpack in each executor's working folder.
                        items:
                          type: string
                        type: array
                      excludePackages:
                        description: >-
                          Maven packages to leave out when dependencies are resolved, each as
                          group:artifact.
                        items:
                          type: string
                        type: array
                      files:
                        description: Files for each executor's working folder.
                        items:
                          type: string
                        type: array
                      jars:
                        description: Jars for the class path.
                        items:
                          type: string
                        type: array
                      packages:
                        description: Maven packages, each as group:artifact:version.
                        items:
                          type: string
                        type: array
                      pyFiles:
                        description: Scripts and archives for Python's path.
                        items:
                          type: string
                        type: array
                      repositories:
                        description: Extra Maven repositories to look for packages in.
                        items:
                          type: string
                        type: array
                    type: object
                  driver:
                    description: Settings for the driver's pod.
                    properties:
                      affinity:
                        description: The pod's affinity.
                        type: object
                        x-kubernetes-preserve-unknown-fields: true
                      annotations:
                        additionalProperties:
                          type: string
                        description: Annotations for the pod.
                        type: object
                      configMaps:
                        description: ConfigMaps to mount in Spark's container.
                        items:
                          properties:
                            name:
                              description: The ConfigMap's name.
                              type: string
                            path:
                              description: The folder to mount the ConfigMap at.
                              type: string
                          required:
                          - name
                          - path
                          type: object
                        type: array
                      coreLimit:
                        description: The CPU limit, such as 2 or 1500m. By default there is none.
                        type: string
                      coreRequest:
                        description: The CPU request, such as 500m. The default is the value of cores.
                        type: string
                      cores:
                        description: >-
                          The number of cores that Spark uses. It is also the CPU request, unless
                          coreRequest is set. The default is 1.
                        format: int32
                        minimum: 1
                        type: integer
                      dnsConfig:
                        description: The pod's DNS settings.
                        type: object
                        x-kubernetes-preserve-unknown-fields: true
                      env:
                        description: Environment variables for Spark's container.
                        items:
                          type: object
                          x-kubernetes-preserve-unknown-fields: true
                        type: array
                      envFrom:
                        description: ConfigMaps and Secrets whose keys all become environment variables.
                        items:
                          type: object
                          x-kubernetes-preserve-unknown-fields: true
                        type: array
                      envSecretKeyRefs:
                        additionalProperties:
                          properties:
                            key:
                              description: The key in the Secret that holds the value.
                              type: string
                            name:
                              description: The Secret's name.
                              type: string
                          required:
                          - name
                          - key
                          type: object
                        description: >-
                          Environment variables, by name, that each take their value from a key of a
                          Secret.
                        type: object
                      envVars:
                        additionalProperties:
                          type: string
                        description: Environment variables as a map of names to values. Prefer env.
                        type: object
                      gpu:
                        description: GPUs or other devices for Spark's container.
                        properties:
                          name:
                            description: The resource's name, such as nvidia.com/gpu.
                            type: string
                          quantity:
                            description: How many of the devices each pod gets.
                            format: int64
                            type: integer
                        required:
                        - name
                        - quantity
                        type: object
                      hostAliases:
                        description: Entries to add to the pod's /etc/hosts.
                        items:
                          type: object
                          x-kubernetes-preserve-unknown-fields: true
                        type: array
                      hostNetwork:
                        description: >-
                          If true, the pod uses its node's network, with the DNS policy
                          ClusterFirstWithHostNet.
                        type: boolean
                      image:
                        description: The image for this role, in place of spec.image.
                        type: string
                      initContainers:
                        description: Containers that run before Spark's container starts.
                        items:
                          type: object
                          x-kubernetes-preserve-unknown-fields: true
                        type: array
                      javaOptions:
                        description: Extra options for the JVM, separated by spaces.
                        type: string
                      kubernetesMaster:
                        description: >-
                          The URL of the API server that the driver asks for executors. The default is
                          that of its own cluster.
                        type: string
                      labels:
                        additionalProperties:
                          type: string
                        description: Labels for the pod. It also gets this object's labels.
                        type: object
                      lifecycle:
                        description: The postStart and preStop hooks of Spark's container.
                        type: object
                        x-kubernetes-preserve-unknown-fields: true
                      memory:
                        description: The JVM's heap size, such as 512m or 4g. The default is 1g.
                        type: string
                      memoryLimit:
                        description: >-
                          The memory limit, such as 6g. The default is the request. Executors are resized
                          to it, from Kubernetes 1.33.
                        type: string
                      memoryOverhead:
                        description: >-
                          The memory to request beyond the heap, such as 1g. By default
                          memoryOverheadFactor sets it, to at least 384m.
                        type: string
                      nodeSelector:
                        additionalProperties:
                          type: string
                        description: >-
                          The labels that a node must have to run this pod, in addition to
                          spec.nodeSelector.
                        type: object
                      podName:
                        description: The driver pod's name. The default is this object's name followed by -driver.
                        type: string
                      podSecurityContext:
                        description: The pod's security context.
                        type: object
                        x-kubernetes-preserve-unknown-fields: true
                      ports:
                        description: Extra ports to declare on Spark's container.
                        items:
                          properties:
                            containerPort:
                              description: The port's number.
                              format: int32
                              type: integer
                            name:
                              description: The port's name, by which a Service can refer to it.
                              type: string
                            protocol:
                              description: "The port's protocol: TCP, UDP or SCTP."
                              type: string
                          required:
                          - name
                          - protocol
                          - containerPort
                          type: object
                        type: array
                      priorityClassName:
                        description: The name of the pod's PriorityClass.
                        type: string
                      schedulerName:
                        description: The pod's scheduler. batchScheduler overrides it.
                        type: string
                      secrets:
                        description: Secrets to mount in Spark's container.
                        items:
                          properties:
                            name:
                              description: The Secret's name.
                              type: string
                            path:
                              description: The folder to mount the Secret at.
                              type: string
                            secretType:
                              description: >-
                                Generic only mounts the Secret. GCPServiceAccount also points
                                GOOGLE_APPLICATION_CREDENTIALS at its key.json, and HadoopDelegationToken points
                                HADOOP_TOKEN_FILE_LOCATION at its hadoop.token.
                              type: string
                          required:
                          - name
                          - path
                          - secretType
                          type: object
                        type: array
                      securityContext:
                        description: The security context of Spark's container.
                        type: object
                        x-kubernetes-preserve-unknown-fields: true
                      serviceAccount:
                        description: The pod's service account. The driver's must be allowed to create pods.
                        type: string
                      serviceAnnotations:
                        additionalProperties:
                          type: string
                        description: Annotations for the Service through which executors reach the driver.
                        type: object
                      serviceLabels:
                        additionalProperties:
                          type: string
                        description: Labels for the Service through which executors reach the driver.
                        type: object
                      shareProcessNamespace:
                        description: If true, the pod's containers see each other's processes.
                        type: boolean
                      sidecars:
                        description: Containers that run beside Spark's container.
                        items:
                          type: object
                          x-kubernetes-preserve-unknown-fields: true
                        type: array
                      template:
                        description: The pod template to build the pod from. The other fields here override it.
                        type: object
                        x-kubernetes-preserve-unknown-fields: true
                      terminationGracePeriodSeconds:
                        description: Seconds that the pod may take to stop before it is killed.
                        format: int64
                        type: integer
                      tolerations:
                        description: The pod's tolerations.
                        items:
                          type: object
                          x-kubernetes-preserve-unknown-fields: true
                        type: array
                      volumeMounts:
                        description: >-
                          Volumes to mount in Spark's container. A volume named spark-local-dir-* becomes
                          Spark's scratch space.
                        items:
                          type: object
                          x-kubernetes-preserve-unknown-fields: true
                        type: array
                    type: object
                  driverIngressOptions:
                    description: >-
                      Exposes more ports of the driver. Each entry creates a Service and, with
                      ingressURLFormat, an Ingress.
                    items:
                      properties:
                        ingressAnnotations:
                          additionalProperties:
                            type: string
                          description: >-
                            Annotations for the Ingress. The default is the operator's
                            --ingress-annotations.
                          type: object
                        ingressTLS:
                          description: The Ingress's TLS entries. The default is the operator's --ingress-tls.
                          items:
                            type: object
                            x-kubernetes-preserve-unknown-fields: true
                          type: array
                        ingressURLFormat:
                          description: >-
                            The Ingress's URL, which may contain {{$appName}}, {{$appNamespace}} and
                            {{$appId}}. For the UI, the default is the operator's --ingress-url-format. With no
                            URL, there is no Ingress.
                          type: string
                        serviceAnnotations:
                          additionalProperties:
                            type: string
                          description: Annotations for the Service.
                          type: object
                        serviceLabels:
                          additionalProperties:
                            type: string
                          description: Labels for the Service.
                          type: object
                        servicePort:
                          description: >-
                            The Service's port. For the UI, the default is spark.ui.port, or 4040. In
                            driverIngressOptions it is required, and is also the driver's port.
                          format: int32
                          type: integer
                        servicePortName:
                          description: >-
                            The name of the Service's port. The default is spark-driver-ui-port for the UI,
                            or else driver-ing-PORT.
                          type: string
                        serviceType:
                          description: The Service's type. The default is ClusterIP.
                          type: string
                      type: object
                    type: array
                  driverPodDisruptionBudget:
                    description: >-
                      If true, a PodDisruptionBudget keeps a node drain from evicting the driver. The
                      default is false.
                    type: boolean
                  dynamicAllocation:
                    description: Lets Spark adjust the number of executors to the load.
                    properties:
                      enabled:
                        description: >-
                          If true, Spark adds and removes executors. Otherwise the other fields here have
                          no effect.
                        type: boolean
                      initialExecutors:
                        description: >-
                          The number of executors to start with. The default is minExecutors, or
                          executor.instances if that is larger.
                        format: int32
                        type: integer
                      maxExecutors:
                        description: The most executors that Spark asks for. By default there is no limit.
                        format: int32
                        type: integer
                      minExecutors:
                        description: The fewest executors that Spark keeps. The default is 0.
                        format: int32
                        type: integer
                      shuffleTrackingEnabled:
                        description: >-
                          Whether Spark keeps an idle executor while it holds shuffle data. The default
                          is true.
                        type: boolean
                      shuffleTrackingTimeout:
                        description: Milliseconds for which an idle executor is kept for its shuffle data.
                        format: int64
                        type: integer
                    type: object
                  executor:
                    description: Settings for each executor's pod.
                    properties:
                      affinity:
                        description: The pod's affinity.
                        type: object
                        x-kubernetes-preserve-unknown-fields: true
                      annotations:
                        additionalProperties:
                          type: string
                        description: Annotations for the pod.
                        type: object
                      configMaps:
                        description: ConfigMaps to mount in Spark's container.
                        items:
                          properties:
                            name:
                              description: The ConfigMap's name.
                              type: string
                            path:
                              description: The folder to mount the ConfigMap at.
                              type: string
                          required:
                          - name
                          - path
                          type: object
                        type: array
                      coreLimit:
                        description: The CPU limit, such as 2 or 1500m. By default there is none.
                        type: string
                      coreRequest:
                        description: The CPU request, such as 500m. The default is the value of cores.
                        type: string
                      cores:
                        description: >-
                          The number of cores that Spark uses. It is also the CPU request, unless
                          coreRequest is set. The default is 1.
                        format: int32
                        minimum: 1
                        type: integer
                      deleteOnTermination:
                        description: Whether Spark deletes an executor's pod once it has ended. The default is true.
                        type: boolean
                      dnsConfig:
                        description: The pod's DNS settings.
                        type: object
                        x-kubernetes-preserve-unknown-fields: true
                      env:
                        description: Environment variables for Spark's container.
                        items:
                          type: object
                          x-kubernetes-preserve-unknown-fields: true
                        type: array
                      envFrom:
                        description: ConfigMaps and Secrets whose keys all become environment variables.
                        items:
                          type: object
                          x-kubernetes-preserve-unknown-fields: true
                        type: array
                      envSecretKeyRefs:
                        additionalProperties:
                          properties:
                            key:
                              description: The key in the Secret that holds the value.
                              type: string
                            name:
                              description: The Secret's name.
                              type: string
                          required:
                          - name
                          - key
                          type: object
                        description: >-
                          Environment variables, by name, that each take their value from a key of a
                          Secret.
                        type: object
                      envVars:
                        additionalProperties:
                          type: string
                        description: Environment variables as a map of names to values. Prefer env.
                        type: object
                      gpu:
                        description: GPUs or other devices for Spark's container.
                        properties:
                          name:
                            description: The resource's name, such as nvidia.com/gpu.
                            type: string
                          quantity:
                            description: How many of the devices each pod gets.
                            format: int64
                            type: integer
                        required:
                        - name
                        - quantity
                        type: object
                      hostAliases:
                        description: Entries to add to the pod's /etc/hosts.
                        items:
                          type: object
                          x-kubernetes-preserve-unknown-fields: true
                        type: array
                      hostNetwork:
                        description: >-
                          If true, the pod uses its node's network, with the DNS policy
                          ClusterFirstWithHostNet.
                        type: boolean
                      image:
                        description: The image for this role, in place of spec.image.
                        type: string
                      initContainers:
                        description: Containers that run before Spark's container starts.
                        items:
                          type: object
                          x-kubernetes-preserve-unknown-fields: true
                        type: array
                      instances:
                        description: The number of executors. Without dynamic allocation, the default is 1.
                        format: int32
                        minimum: 1
                        type: integer
                      javaOptions:
                        description: Extra options for the JVM, separated by spaces.
                        type: string
                      labels:
                        additionalProperties:
                          type: string
                        description: Labels for the pod. It also gets this object's labels.
                        type: object
                      lifecycle:
                        description: The postStart and preStop hooks of Spark's container.
                        type: object
                        x-kubernetes-preserve-unknown-fields: true
                      memory:
                        description: The JVM's heap size, such as 512m or 4g. The default is 1g.
                        type: string
                      memoryLimit:
                        description: >-
                          The memory limit, such as 6g. The default is the request. Executors are resized
                          to it, from Kubernetes 1.33.
                        type: string
                      memoryOverhead:
                        description: >-
                          The memory to request beyond the heap, such as 1g. By default
                          memoryOverheadFactor sets it, to at least 384m.
                        type: string
                      nodeSelector:
                        additionalProperties:
                          type: string
                        description: >-
                          The labels that a node must have to run this pod, in addition to
                          spec.nodeSelector.
                        type: object
                      podSecurityContext:
                        description: The pod's security context.
                        type: object
                        x-kubernetes-preserve-unknown-fields: true
                      ports:
                        description: Extra ports to declare on Spark's container.
                        items:
                          properties:
                            containerPort:
                              description: The port's number.
                              format: int32
                              type: integer
                            name:
                              description: The port's name, by which a Service can refer to it.
                              type: string
                            protocol:
                              description: "The port's protocol: TCP, UDP or SCTP."
                              type: string
                          required:
                          - name
                          - protocol
                          - containerPort
                          type: object
                        type: array
                      priorityClassName:
                        description: The name of the pod's PriorityClass.
                        type: string
                      schedulerName:
                        description: The pod's scheduler. batchScheduler overrides it.
                        type: string
                      secrets:
                        description: Secrets to mount in Spark's container.
                        items:
                          properties:
                            name:
                              description: The Secret's name.
                              type: string
                            path:
                              description: The folder to mount the Secret at.
                              type: string
                            secretType:
                              description: >-
                                Generic only mounts the Secret. GCPServiceAccount also points
                                GOOGLE_APPLICATION_CREDENTIALS at its key.json, and HadoopDelegationToken points
                                HADOOP_TOKEN_FILE_LOCATION at its hadoop.token.
                              type: string
                          required:
                          - name
                          - path
                          - secretType
                          type: object
                        type: array
                      securityContext:
                        description: The security context of Spark's container.
                        type: object
                        x-kubernetes-preserve-unknown-fields: true
                      serviceAccount:
                        description: The pod's service account. The driver's must be allowed to create pods.
                        type: string
                      shareProcessNamespace:
                        description: If true, the pod's containers see each other's processes.
                        type: boolean
                      sidecars:
                        description: Containers that run beside Spark's container.
                        items:
                          type: object
                          x-kubernetes-preserve-unknown-fields: true
                        type: array
                      template:
                        description: The pod template to build the pod from. The other fields here override it.
                        type: object
                        x-kubernetes-preserve-unknown-fields: true
                      terminationGracePeriodSeconds:
                        description: Seconds that the pod may take to stop before it is killed.
                        format: int64
                        type: integer
                      tolerations:
                        description: The pod's tolerations.
                        items:
                          type: object
                          x-kubernetes-preserve-unknown-fields: true
                        type: array
                      volumeMounts:
                        description: >-
                          Volumes to mount in Spark's container. A volume named spark-local-dir-* becomes
                          Spark's scratch space.
                        items:
                          type: object
                          x-kubernetes-preserve-unknown-fields: true
                        type: array
                    type: object
                  failureRetries:
                    description: Has no effect; see restartPolicy.
                    format: int32
                    type: integer
                  hadoopConf:
                    additionalProperties:
                      type: string
                    description: Hadoop settings, without the prefix spark.hadoop.
                    type: object
                  hadoopConfigMap:
                    description: >-
                      The name of a ConfigMap that every pod mounts at /etc/hadoop/conf, as its
                      HADOOP_CONF_DIR.
                    type: string
                  image:
                    description: The image of the driver and the executors.
                    type: string
                  imagePullPolicy:
                    description: "When images are pulled: Always, IfNotPresent (the default) or Never."
                    type: string
                  imagePullSecrets:
                    description: The names of the Secrets to pull images with.
                    items:
                      type: string
                    type: array
                  mainApplicationFile:
                    description: >-
                      The jar or script to run. The driver fetches it. A path with no scheme is a
                      path in the driver's container.
                    type: string
                  mainClass:
                    description: The class whose main method runs a Java or Scala job.
                    type: string
                  memoryOverheadFactor:
                    description: >-
                      The memory to request beyond the heap, as a fraction of the heap. The default
                      is 0.1, or 0.4 for Python and R.
                    type: string
                  mode:
                    default: cluster
                    description: Where the driver runs. Only cluster, the default, is supported.
                    enum:
                    - cluster
                    - client
                    type: string
                  monitoring:
                    description: Exposes Spark's metrics to Prometheus through the JMX exporter.
                    properties:
                      exposeDriverMetrics:
                        description: If true, the exporter runs in the driver.
                        type: boolean
                      exposeExecutorMetrics:
                        description: If true, the exporter runs in each executor.
                        type: boolean
                      metricsProperties:
                        description: >-
                          The text of Spark's metrics.properties. The default reports Spark's and the
                          JVM's metrics over JMX.
                        type: string
                      metricsPropertiesFile:
                        description: The path of a metrics.properties in the image. It overrides metricsProperties.
                        type: string
                      prometheus:
                        description: >-
                          Settings for the JMX exporter. Without them, the other fields of monitoring
                          have no effect.
                        properties:
                          configFile:
                            description: >-
                              The path of the exporter's configuration in the image. It overrides
                              configuration.
                            type: string
                          configuration:
                            description: >-
                              The text of the exporter's configuration. The default has rules for the
                              driver's and executors' metrics.
                            type: string
                          jmxExporterJar:
                            description: The path of the exporter's jar in the image.
                            type: string
                          port:
                            description: The port that the exporter listens on. The default is 8090.
                            format: int32
                            maximum: 49151
                            minimum: 1024
                            type: integer
                          portName:
                            description: The name of the exporter's container port. The default is jmx-exporter.
                            type: string
                        required:
                        - jmxExporterJar
                        type: object
                    required:
                    - exposeDriverMetrics
                    - exposeExecutorMetrics
                    type: object
                  nodeSelector:
                    additionalProperties:
                      type: string
                    description: The labels that a node must have to run any pod of the job.
                    type: object
                  proxyUser:
                    description: The Hadoop user on whose behalf the job acts.
                    type: string
                  pythonVersion:
                    description: The major version of Python. Only Spark 3.0 and earlier read it.
                    enum:
                    - "2"
                    - "3"
                    type: string
                  restartPolicy:
                    description: Whether and when the job is restarted after an attempt ends.
                    properties:
                      onFailureRetries:
                        description: >-
                          With OnFailure, how many times a job that ran and failed is retried. The
                          default is 0.
                        format: int32
                        minimum: 0
                        type: integer
                      onFailureRetryInterval:
                        description: >-
                          Seconds to wait before a failed job is retried. The default is 5. The wait is
                          multiplied by the number of consecutive failures, but grows no further than 5
                          minutes.
                        format: int64
                        minimum: 1
                        type: integer
                      onSubmissionFailureRetries:
                        description: >-
                          With OnFailure, how many times in a row a failed submission is retried. The
                          default is 0.
                        format: int32
                        minimum: 0
                        type: integer
                      onSubmissionFailureRetryInterval:
                        description: >-
                          Seconds to wait before a failed submission is retried. The default is 5. The
                          wait grows as for onFailureRetryInterval.
                        format: int64
                        minimum: 1
                        type: integer
                      type:
                        description: >-
                          When to restart the job. The default is Never. Always also restarts a job that
                          succeeded, and has no limit.
                        enum:
                        - Never
                        - Always
                        - OnFailure
                        type: string
                    type: object
                  retryInterval:
                    description: Has no effect; see restartPolicy.
                    format: int64
                    type: integer
                  sparkConf:
                    additionalProperties:
                      type: string
                    description: >-
                      Spark settings, as spark-submit's --conf takes them. The fields of driver and
                      executor override them.
                    type: object
                  sparkConfigMap:
                    description: >-
                      The name of a ConfigMap that every pod mounts at /etc/spark/conf, as its
                      SPARK_CONF_DIR.
                    type: string
                  sparkUIOptions:
                    description: >-
                      Settings for the Service and Ingress of Spark's UI, which exist while the job
                      runs.
                    properties:
                      ingressAnnotations:
                        additionalProperties:
                          type: string
                        description: >-
                          Annotations for the Ingress. The default is the operator's
                          --ingress-annotations.
                        type: object
                      ingressTLS:
                        description: The Ingress's TLS entries. The default is the operator's --ingress-tls.
                        items:
                          type: object
                          x-kubernetes-preserve-unknown-fields: true
                        type: array
                      ingressURLFormat:
                        description: >-
                          The Ingress's URL, which may contain {{$appName}}, {{$appNamespace}} and
                          {{$appId}}. For the UI, the default is the operator's --ingress-url-format. With no
                          URL, there is no Ingress.
                        type: string
                      serviceAnnotations:
                        additionalProperties:
                          type: string
                        description: Annotations for the Service.
                        type: object
                      serviceLabels:
                        additionalProperties:
                          type: string
                        description: Labels for the Service.
                        type: object
                      servicePort:
                        description: >-
                          The Service's port. For the UI, the default is spark.ui.port, or 4040. In
                          driverIngressOptions it is required, and is also the driver's port.
                        format: int32
                        type: integer
                      servicePortName:
                        description: >-
                          The name of the Service's port. The default is spark-driver-ui-port for the UI,
                          or else driver-ing-PORT.
                        type: string
                      serviceType:
                        description: The Service's type. The default is ClusterIP.
                        type: string
                    type: object
                  sparkVersion:
                    description: >-
                      The Spark release in the image, such as 4.2.0. It selects that release's rules
                      for building pods.
                    type: string
                  suspend:
                    description: >-
                      While true, the job does not start, and a running job is stopped. When it is
                      resumed it starts from the beginning. The default is false.
                    type: boolean
                  timeToLiveSeconds:
                    description: >-
                      Seconds after the job's final attempt ends at which this object is deleted. By
                      default it is kept, unless the operator has --default-time-to-live-seconds.
                    format: int64
                    type: integer
                  type:
                    description: >-
                      The job's language. As with spark-submit, the extension of mainApplicationFile
                      decides how the job is run.
                    enum:
                    - Java
                    - Python
                    - Scala
                    - R
                    type: string
                  volumes:
                    description: Volumes for the pods. A pod gets only those that one of its containers mounts.
                    items:
                      type: object
                      x-kubernetes-preserve-unknown-fields: true
                    type: array
                required:
                - type
                - sparkVersion
                - mainApplicationFile
                - driver
                - executor
                type: object
              timeZone:
                description: >-
                  The time zone of the schedule, such as Europe/Paris. The default is the
                  operator's time zone.
                type: string
            required:
            - schedule
            - template
            type: object
          status:
            description: The schedule's past runs and its next one.
            properties:
              lastRun:
                description: When the latest run was started.
                format: date-time
                type: string
              lastRunName:
                description: The name of the latest run.
                type: string
              nextRun:
                description: When the next run is due.
                format: date-time
                type: string
              pastFailedRunNames:
                description: The names of the failed runs that are kept, newest first.
                items:
                  type: string
                type: array
              pastSuccessfulRunNames:
                description: The names of the completed runs that are kept, newest first.
                items:
                  type: string
                type: array
              reason:
                description: What is wrong with the schedule, or what a run that is due is waiting for.
                type: string
              scheduleState:
                description: Scheduled, or FailedValidation if the spec is invalid.
                type: string
            type: object
        required:
        - spec
        type: object
    served: true
    storage: true
    subresources:
      status: {}
---
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
  annotations:
    api-approved.kubernetes.io: https://github.com/kubeflow/spark-operator/pull/1298
  name: sparkconnects.sparkoperator.k8s.io
spec:
  group: sparkoperator.k8s.io
  names:
    kind: SparkConnect
    listKind: SparkConnectList
    plural: sparkconnects
    shortNames:
    - sparkconn
    singular: sparkconnect
  scope: Namespaced
  versions:
  - additionalPrinterColumns:
    - jsonPath: ".metadata.creationTimestamp"
      name: Age
      type: date
    - jsonPath: ".status.state"
      name: Status
      type: string
    - jsonPath: ".status.server.podName"
      name: PodName
      type: string
    name: v1alpha1
    schema:
      openAPIV3Schema:
        description: A Spark Connect server, kept running behind a Service until it is deleted.
        properties:
          spec:
            description: >-
              The server and its executors. An edit of anything but server.service replaces
              the server's pod, which ends its sessions.
            properties:
              dynamicAllocation:
                description: Lets Spark adjust the number of executors to the load.
                properties:
                  enabled:
                    description: >-
                      If true, Spark adds and removes executors. Otherwise the other fields here have
                      no effect.
                    type: boolean
                  initialExecutors:
                    description: >-
                      The number of executors to start with. The default is minExecutors, or
                      executor.instances if that is larger.
                    format: int32
                    type: integer
                  maxExecutors:
                    description: The most executors that Spark asks for. By default there is no limit.
                    format: int32
                    type: integer
                  minExecutors:
                    description: The fewest executors that Spark keeps. The default is 0.
                    format: int32
                    type: integer
                  shuffleTrackingEnabled:
                    description: >-
                      Whether Spark keeps an idle executor while it holds shuffle data. The default
                      is true.
                    type: boolean
                  shuffleTrackingTimeout:
                    description: Milliseconds for which an idle executor is kept for its shuffle data.
                    format: int64
                    type: integer
                type: object
              executor:
                description: Settings for each executor's pod.
                properties:
                  cores:
                    description: The number of cores for each executor. Spark's default is 1.
                    format: int32
                    minimum: 1
                    type: integer
                  instances:
                    description: The number of executors. Spark's default is 2.
                    format: int32
                    minimum: 0
                    type: integer
                  memory:
                    description: Each executor's heap size, such as 4g. Spark's default is 1g.
                    type: string
                  template:
                    description: The pod template to build each executor's pod from.
                    type: object
                    x-kubernetes-preserve-unknown-fields: true
                type: object
              hadoopConf:
                additionalProperties:
                  type: string
                description: Hadoop settings, with or without the prefix spark.hadoop.
                type: object
              image:
                description: The image of the server and the executors, unless their template names one.
                type: string
              server:
                description: Settings for the server's pod and Service.
                properties:
                  cores:
                    description: >-
                      The number of cores that Spark uses. It is also the CPU request, unless the
                      template sets an amount of CPU.
                    format: int32
                    minimum: 1
                    type: integer
                  memory:
                    description: >-
                      The JVM's heap size, such as 2g. With Spark's overhead it is also the memory
                      request and limit, unless the template sets an amount of memory.
                    type: string
                  service:
                    description: >-
                      The metadata and spec to build the Service from. Spark's ports are added to
                      those given here.
                    type: object
                    x-kubernetes-preserve-unknown-fields: true
                  serviceAccount:
                    description: >-
                      The server's service account, which must be allowed to create pods. The default
                      is the template's, or else the operator's --default-service-account.
                    type: string
                  template:
                    description: The pod template to build the server's pod from.
                    type: object
                    x-kubernetes-preserve-unknown-fields: true
                type: object
              sparkConf:
                additionalProperties:
                  type: string
                description: Spark settings, as spark-submit's --conf takes them.
                type: object
              sparkVersion:
                description: The Spark release in the image, such as 4.2.0.
                type: string
            required:
            - sparkVersion
            - server
            - executor
            type: object
          status:
            description: Whether the server accepts connections, and where.
            properties:
              conditions:
                description: A single condition, of the type ServerPodReady.
                items:
                  properties:
                    lastTransitionTime:
                      description: When the condition's status last changed.
                      format: date-time
                      type: string
                    message:
                      description: >-
                        The status in words. A line that starts with "Note:" says what the server is
                        waiting for.
                      type: string
                    observedGeneration:
                      description: The generation of the spec that was last applied.
                      format: int64
                      type: integer
                    reason:
                      description: "The reason for the status: ServerPodReady or ServerPodNotReady."
                      type: string
                    status:
                      description: True if the server's pod is ready, and otherwise False.
                      type: string
                    type:
                      description: The condition's type, which is ServerPodReady.
                      type: string
                  type: object
                type: array
              executors:
                additionalProperties:
                  format: int32
                  type: integer
                description: The number of executor pods in each phase.
                type: object
              lastUpdateTime:
                description: When the status last recorded a change of the server or its executors.
                format: date-time
                type: string
              server:
                description: The server's pod and Service.
                properties:
                  podIp:
                    description: The IP address of the server's pod.
                    type: string
                  podName:
                    description: The name of the server's pod.
                    type: string
                  serviceName:
                    description: The name of the Service that clients connect to, on port 15002.
                    type: string
                type: object
              startTime:
                description: When the server's pod was first requested.
                format: date-time
                type: string
              state:
                description: "The server's state: Ready, NotReady, Suspended, or Failed if the spec is invalid."
                type: string
            type: object
        required:
        - spec
        type: object
    served: true
    storage: true
    subresources:
      status: {}
