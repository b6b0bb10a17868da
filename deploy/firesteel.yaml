# The chart with its defaults, for kubectl apply. Made by scripts/generate.
apiVersion: v1
kind: Namespace
metadata:
  name: firesteel
---
apiVersion: policy/v1
kind: PodDisruptionBudget
metadata:
  name: "firesteel"
  namespace: "firesteel"
  labels:
    app.kubernetes.io/instance: firesteel
    app.kubernetes.io/name: firesteel
    app.kubernetes.io/version: 0.1.0
spec:
  maxUnavailable: 1
  unhealthyPodEvictionPolicy: AlwaysAllow
  selector:
    matchLabels:
      app.kubernetes.io/component: operator
      app.kubernetes.io/instance: firesteel
      app.kubernetes.io/name: firesteel
---
apiVersion: v1
kind: ServiceAccount
metadata:
  name: "firesteel"
  namespace: "firesteel"
  labels:
    app.kubernetes.io/instance: firesteel
    app.kubernetes.io/name: firesteel
    app.kubernetes.io/version: 0.1.0
---
apiVersion: v1
kind: ServiceAccount
metadata:
  name: "spark"
  namespace: "default"
  labels:
    app.kubernetes.io/instance: firesteel
    app.kubernetes.io/name: firesteel
    app.kubernetes.io/version: 0.1.0
  annotations:
    argocd.argoproj.io/sync-options: Prune=false,Delete=false
    helm.sh/resource-policy: keep
---
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
  annotations:
    argocd.argoproj.io/sync-options: Prune=false,Delete=false
    helm.sh/resource-policy: keep
  name: sparkapplications.spark.apache.org
spec:
  group: spark.apache.org
  names:
    kind: SparkApplication
    plural: sparkapplications
    shortNames:
    - sparkapp
    singular: sparkapplication
  scope: Namespaced
  versions:
  - additionalPrinterColumns:
    - jsonPath: .status.currentState.currentStateSummary
      name: Current State
      type: string
    - jsonPath: .metadata.creationTimestamp
      name: Age
      type: date
    deprecated: true
    name: v1beta1
    schema:
      openAPIV3Schema:
        description: A Spark job, run in cluster mode and followed to its end.
        properties:
          spec:
            description: The job to run, and how to handle its failures. Edits of
              suspend and applicationTolerations apply at once. All other edits apply
              from the next attempt.
            properties:
              applicationTolerations:
                description: Restarts, timeouts, health thresholds and clean-up.
                properties:
                  applicationTimeoutConfig:
                    description: How long each step of starting and stopping may take.
                    properties:
                      driverReadyTimeoutMillis:
                        description: Milliseconds allowed from the start of Spark's
                          container until the driver pod is ready. The default is
                          300000; 0 sets no limit.
                        format: int64
                        type: integer
                      driverStartTimeoutMillis:
                        description: Milliseconds allowed from the creation of the
                          driver pod until Spark's container starts. The default is
                          300000; 0 sets no limit.
                        format: int64
                        type: integer
                      executorStartTimeoutMillis:
                        description: Milliseconds allowed for the first executor to
                          be ready, and again for initExecutors to be ready. The default
                          is 300000; 0 sets no limit.
                        format: int64
                        type: integer
                      forceTerminationGracePeriodMillis:
                        description: Milliseconds that a deleted driver may take to
                          terminate before it is force-deleted. By default it never
                          is, because a driver on a lost node may still be writing
                          when the next one starts.
                        format: int64
                        type: integer
                      terminationRequeuePeriodMillis:
                        description: Has no effect, since a driver's end is noticed
                          at once.
                        format: int64
                        type: integer
                    type: object
                  instanceConfig:
                    description: How many ready executors count as healthy. These
                      numbers do not change how many Spark asks for.
                    properties:
                      initExecutors:
                        description: How many executors must be ready before the job
                          counts as running. With 0, the default, executors are not
                          counted at all.
                        format: int64
                        type: integer
                      maxExecutors:
                        description: A running job with fewer ready executors than
                          this is RunningWithPartialCapacity. It needs minExecutors
                          above 0, and is ignored with dynamic allocation. The default
                          is 0.
                        format: int64
                        type: integer
                      minExecutors:
                        description: A running job with fewer ready executors than
                          this is RunningWithBelowThresholdExecutors. The default
                          is 0.
                        format: int64
                        type: integer
                    type: object
                  resourceRetainDurationMillis:
                    default: -1
                    description: Milliseconds for which retained resources are kept.
                      The default, -1, sets no limit.
                    format: int64
                    type: integer
                  resourceRetainPolicy:
                    description: When to keep the driver pod and the objects created
                      for it after the job ends. The default is Never. It applies
                      only when restartPolicy is Never.
                    enum:
                    - Never
                    - OnFailure
                    - Always
                    type: string
                  restartConfig:
                    description: Whether and when the job is restarted after an attempt
                      ends.
                    properties:
                      maxRestartAttempts:
                        description: The most restarts that are allowed, whatever
                          their cause. The default is 3, which allows four attempts.
                        format: int64
                        type: integer
                      maxRestartOnFailure:
                        description: The most restarts after consecutive failures.
                          By default only maxRestartAttempts applies.
                        format: int64
                        type: integer
                      maxRestartOnSchedulingFailure:
                        description: The most restarts after consecutive SchedulingFailure
                          outcomes. By default maxRestartOnFailure applies.
                        format: int64
                        type: integer
                      restartBackoffMillis:
                        description: Milliseconds to wait before a restart. The default
                          is 30000.
                        format: int64
                        type: integer
                      restartBackoffMillisForFailure:
                        description: Milliseconds to wait before a restart after a
                          failure. The default is restartBackoffMillis.
                        format: int64
                        type: integer
                      restartBackoffMillisForSchedulingFailure:
                        description: Milliseconds to wait before a restart after a
                          SchedulingFailure. The default is the same wait as after
                          any other failure.
                        format: int64
                        type: integer
                      restartCounterResetMillis:
                        default: -1
                        description: An attempt that lasts this many milliseconds
                          resets the restart counters. The default, -1, never resets
                          them.
                        format: int64
                        type: integer
                      restartPolicy:
                        description: Which outcomes lead to a restart. The default
                          is Never. Infrastructure failures are SchedulingFailure,
                          DriverStartTimedOut and ExecutorsStartTimedOut.
                        enum:
                        - Never
                        - Always
                        - OnFailure
                        - OnInfrastructureFailure
                        type: string
                    type: object
                  ttlAfterStopMillis:
                    default: -1
                    description: Milliseconds after the job's end at which this object
                      is deleted. The default, -1, keeps it.
                    format: int64
                    type: integer
                type: object
              configMapSpecs:
                description: ConfigMaps that are created with each attempt and deleted
                  with it. Mount them through a pod template.
                items:
                  properties:
                    annotations:
                      additionalProperties:
                        type: string
                      description: Annotations for the ConfigMap.
                      type: object
                    data:
                      additionalProperties:
                        type: string
                      description: The ConfigMap's content, by file name.
                      type: object
                    labels:
                      additionalProperties:
                        type: string
                      description: Labels for the ConfigMap. It also gets the driver's
                        labels.
                      type: object
                    name:
                      description: The ConfigMap's name. The job waits while an unrelated
                        ConfigMap has that name.
                      type: string
                  required:
                  - name
                  type: object
                type: array
              deploymentMode:
                description: Where the driver runs. Only ClusterMode, the default,
                  is supported. A job with ClientMode fails.
                enum:
                - ClusterMode
                - ClientMode
                type: string
              driverArgs:
                description: The job's command-line arguments.
                items:
                  type: string
                type: array
              driverGrpcRouteList:
                description: Exposes the driver. Each entry creates a Service and
                  a Gateway API GRPCRoute in front of it.
                items:
                  properties:
                    grpcRouteMetadata:
                      description: The route's name, labels and annotations.
                      type: object
                      x-kubernetes-preserve-unknown-fields: true
                    grpcRouteSpec:
                      description: The route's spec, which needs parentRefs. With
                        no rules, every call goes to the Service's first port.
                      type: object
                      x-kubernetes-preserve-unknown-fields: true
                    serviceMetadata:
                      description: The Service's name, labels and annotations.
                      type: object
                      x-kubernetes-preserve-unknown-fields: true
                    serviceSpec:
                      description: The Service's spec. With no selector, it selects
                        the driver.
                      type: object
                      x-kubernetes-preserve-unknown-fields: true
                  required:
                  - serviceMetadata
                  - serviceSpec
                  - grpcRouteMetadata
                  type: object
                type: array
              driverHttpRouteList:
                description: Exposes the driver. Each entry creates a Service and
                  a Gateway API HTTPRoute in front of it.
                items:
                  properties:
                    httpRouteMetadata:
                      description: The route's name, labels and annotations.
                      type: object
                      x-kubernetes-preserve-unknown-fields: true
                    httpRouteSpec:
                      description: The route's spec, which needs parentRefs. With
                        no rules, every path leads to the Service's first port.
                      type: object
                      x-kubernetes-preserve-unknown-fields: true
                    serviceMetadata:
                      description: The Service's name, labels and annotations.
                      type: object
                      x-kubernetes-preserve-unknown-fields: true
                    serviceSpec:
                      description: The Service's spec. With no selector, it selects
                        the driver.
                      type: object
                      x-kubernetes-preserve-unknown-fields: true
                  required:
                  - serviceMetadata
                  - serviceSpec
                  - httpRouteMetadata
                  type: object
                type: array
              driverServiceIngressList:
                description: Exposes the driver. Each entry creates a Service and
                  an Ingress in front of it.
                items:
                  properties:
                    ingressMetadata:
                      description: The Ingress's name, labels and annotations.
                      type: object
                      x-kubernetes-preserve-unknown-fields: true
                    ingressSpec:
                      description: The Ingress's spec. With no rules, every path leads
                        to the Service's first port.
                      type: object
                      x-kubernetes-preserve-unknown-fields: true
                    serviceMetadata:
                      description: The Service's name, labels and annotations.
                      type: object
                      x-kubernetes-preserve-unknown-fields: true
                    serviceSpec:
                      description: The Service's spec. With no selector, it selects
                        the driver.
                      type: object
                      x-kubernetes-preserve-unknown-fields: true
                  required:
                  - serviceMetadata
                  - serviceSpec
                  - ingressMetadata
                  type: object
                type: array
              driverSpec:
                description: Settings for the driver's pod.
                properties:
                  podTemplateSpec:
                    description: The metadata and spec that the pod is built from.
                      Spark runs in the first container, unless the Spark setting
                      podTemplateContainerName of this role names another.
                    type: object
                    x-kubernetes-preserve-unknown-fields: true
                type: object
              executorSpec:
                description: Settings for each executor's pod.
                properties:
                  podTemplateSpec:
                    description: The metadata and spec that the pod is built from.
                      Spark runs in the first container, unless the Spark setting
                      podTemplateContainerName of this role names another.
                    type: object
                    x-kubernetes-preserve-unknown-fields: true
                type: object
              files:
                description: Files for the working folder of the driver and each executor,
                  separated by commas.
                type: string
              jars:
                description: Jars, separated by commas. The first is the job's main
                  jar. Write local:// for a path in the image.
                type: string
              mainClass:
                description: The class whose main method runs the job. Python and
                  R jobs need none.
                type: string
              proxyUser:
                description: The Hadoop user on whose behalf the job acts.
                type: string
              pyFiles:
                description: Python files, separated by commas. Unless jars is set,
                  the first is the script to run.
                type: string
              runtimeVersions:
                description: The versions of the software in the image.
                properties:
                  jdkVersion:
                    description: Has no effect, since the image decides the Java version.
                    type: string
                  scalaVersion:
                    description: Has no effect, since the image decides the Scala
                      version.
                    type: string
                  sparkVersion:
                    description: The Spark release, such as 4.2.0. It selects that
                      release's rules for building pods, and replaces {{SPARK_VERSION}}
                      in image names.
                    type: string
                required:
                - sparkVersion
                type: object
              sparkConf:
                additionalProperties:
                  type: string
                description: Spark settings, as spark-submit's --conf takes them.
                  Set the image, service account, cores and memory here.
                type: object
              sparkRFiles:
                description: R files, separated by commas. Unless jars or pyFiles
                  is set, the first is the script to run.
                type: string
              suspend:
                description: While true, the job does not start, and a running job
                  is stopped. When it is resumed it starts from the beginning, which
                  does not count as a restart. The default is false.
                type: boolean
            required:
            - runtimeVersions
            type: object
          status:
            description: The current state and its history. An application moves on
              from Succeeded or Failed to a final state, so read its outcome from
              the history.
            properties:
              currentAttemptSummary:
                description: The attempt that is running or ran last.
                properties:
                  attemptInfo:
                    description: The attempt's number and the restart counters.
                    properties:
                      failureRestartCounter:
                        description: The number of consecutive failures, which maxRestartOnFailure
                          limits.
                        format: int64
                        type: integer
                      id:
                        description: The attempt's number. The first attempt is 0,
                          and the number is never reset.
                        format: int64
                        type: integer
                      restartCounter:
                        description: The number of restarts so far, which maxRestartAttempts
                          limits.
                        format: int64
                        type: integer
                      schedulingFailureRestartCounter:
                        description: The number of consecutive SchedulingFailure outcomes,
                          which maxRestartOnSchedulingFailure limits.
                        format: int64
                        type: integer
                    type: object
                  stateTransitionHistory:
                    additionalProperties:
                      properties:
                        currentStateSummary:
                          description: The state's name.
                          enum:
                          - Submitted
                          - ScheduledToRestart
                          - DriverRequested
                          - DriverStarted
                          - DriverReady
                          - InitializedBelowThresholdExecutors
                          - RunningHealthy
                          - RunningWithPartialCapacity
                          - RunningWithBelowThresholdExecutors
                          - Suspended
                          - Succeeded
                          - Failed
                          - DriverEvicted
                          - SchedulingFailure
                          - DriverStartTimedOut
                          - DriverReadyTimedOut
                          - ExecutorsStartTimedOut
                          - TerminatedWithoutReleaseResources
                          - ResourceReleased
                          type: string
                        lastObservedDriverStatus:
                          description: The driver pod's status when the attempt ended.
                          type: object
                          x-kubernetes-preserve-unknown-fields: true
                        lastTransitionTime:
                          description: When the state was entered.
                          type: string
                        message:
                          description: Why the state was entered. A line that starts
                            with "Note:" says what the job is waiting for.
                          type: string
                        suspendReason:
                          description: 'Why the job is Suspended: SpecSuspend for
                            spec.suspend, or KueueEviction if Kueue took its quota
                            back.'
                          enum:
                          - SpecSuspend
                          - KueueEviction
                          type: string
                      type: object
                    description: The attempt's states. Only previousAttemptSummary
                      has this field.
                    type: object
                type: object
              currentState:
                description: The current state, which is also the newest entry of
                  the history.
                properties:
                  currentStateSummary:
                    description: The state's name.
                    enum:
                    - Submitted
                    - ScheduledToRestart
                    - DriverRequested
                    - DriverStarted
                    - DriverReady
                    - InitializedBelowThresholdExecutors
                    - RunningHealthy
                    - RunningWithPartialCapacity
                    - RunningWithBelowThresholdExecutors
                    - Suspended
                    - Succeeded
                    - Failed
                    - DriverEvicted
                    - SchedulingFailure
                    - DriverStartTimedOut
                    - DriverReadyTimedOut
                    - ExecutorsStartTimedOut
                    - TerminatedWithoutReleaseResources
                    - ResourceReleased
                    type: string
                  lastObservedDriverStatus:
                    description: The driver pod's status when the attempt ended.
                    type: object
                    x-kubernetes-preserve-unknown-fields: true
                  lastTransitionTime:
                    description: When the state was entered.
                    type: string
                  message:
                    description: Why the state was entered. A line that starts with
                      "Note:" says what the job is waiting for.
                    type: string
                  suspendReason:
                    description: 'Why the job is Suspended: SpecSuspend for spec.suspend,
                      or KueueEviction if Kueue took its quota back.'
                    enum:
                    - SpecSuspend
                    - KueueEviction
                    type: string
                type: object
              previousAttemptSummary:
                description: The attempt before the current one, with its history.
                properties:
                  attemptInfo:
                    description: The attempt's number and the restart counters.
                    properties:
                      failureRestartCounter:
                        description: The number of consecutive failures, which maxRestartOnFailure
                          limits.
                        format: int64
                        type: integer
                      id:
                        description: The attempt's number. The first attempt is 0,
                          and the number is never reset.
                        format: int64
                        type: integer
                      restartCounter:
                        description: The number of restarts so far, which maxRestartAttempts
                          limits.
                        format: int64
                        type: integer
                      schedulingFailureRestartCounter:
                        description: The number of consecutive SchedulingFailure outcomes,
                          which maxRestartOnSchedulingFailure limits.
                        format: int64
                        type: integer
                    type: object
                  stateTransitionHistory:
                    additionalProperties:
                      properties:
                        currentStateSummary:
                          description: The state's name.
                          enum:
                          - Submitted
                          - ScheduledToRestart
                          - DriverRequested
                          - DriverStarted
                          - DriverReady
                          - InitializedBelowThresholdExecutors
                          - RunningHealthy
                          - RunningWithPartialCapacity
                          - RunningWithBelowThresholdExecutors
                          - Suspended
                          - Succeeded
                          - Failed
                          - DriverEvicted
                          - SchedulingFailure
                          - DriverStartTimedOut
                          - DriverReadyTimedOut
                          - ExecutorsStartTimedOut
                          - TerminatedWithoutReleaseResources
                          - ResourceReleased
                          type: string
                        lastObservedDriverStatus:
                          description: The driver pod's status when the attempt ended.
                          type: object
                          x-kubernetes-preserve-unknown-fields: true
                        lastTransitionTime:
                          description: When the state was entered.
                          type: string
                        message:
                          description: Why the state was entered. A line that starts
                            with "Note:" says what the job is waiting for.
                          type: string
                        suspendReason:
                          description: 'Why the job is Suspended: SpecSuspend for
                            spec.suspend, or KueueEviction if Kueue took its quota
                            back.'
                          enum:
                          - SpecSuspend
                          - KueueEviction
                          type: string
                      type: object
                    description: The attempt's states. Only previousAttemptSummary
                      has this field.
                    type: object
                type: object
              stateTransitionHistory:
                additionalProperties:
                  properties:
                    currentStateSummary:
                      description: The state's name.
                      enum:
                      - Submitted
                      - ScheduledToRestart
                      - DriverRequested
                      - DriverStarted
                      - DriverReady
                      - InitializedBelowThresholdExecutors
                      - RunningHealthy
                      - RunningWithPartialCapacity
                      - RunningWithBelowThresholdExecutors
                      - Suspended
                      - Succeeded
                      - Failed
                      - DriverEvicted
                      - SchedulingFailure
                      - DriverStartTimedOut
                      - DriverReadyTimedOut
                      - ExecutorsStartTimedOut
                      - TerminatedWithoutReleaseResources
                      - ResourceReleased
                      type: string
                    lastObservedDriverStatus:
                      description: The driver pod's status when the attempt ended.
                      type: object
                      x-kubernetes-preserve-unknown-fields: true
                    lastTransitionTime:
                      description: When the state was entered.
                      type: string
                    message:
                      description: Why the state was entered. A line that starts with
                        "Note:" says what the job is waiting for.
                      type: string
                    suspendReason:
                      description: 'Why the job is Suspended: SpecSuspend for spec.suspend,
                        or KueueEviction if Kueue took its quota back.'
                      enum:
                      - SpecSuspend
                      - KueueEviction
                      type: string
                  type: object
                description: The current attempt's states, under keys that count up
                  from "0". Beyond 64 entries, those in the middle are dropped.
                type: object
            type: object
        type: object
    served: true
    storage: false
    subresources:
      status: {}
  - additionalPrinterColumns:
    - jsonPath: .metadata.creationTimestamp
      name: Age
      type: date
    - jsonPath: .status.currentState.currentStateSummary
      name: Current State
      type: string
    name: v1
    schema:
      openAPIV3Schema:
        description: A Spark job, run in cluster mode and followed to its end.
        properties:
          spec:
            description: The job to run, and how to handle its failures. Edits of
              suspend and applicationTolerations apply at once. All other edits apply
              from the next attempt.
            properties:
              applicationTolerations:
                description: Restarts, timeouts, health thresholds and clean-up.
                properties:
                  applicationTimeoutConfig:
                    description: How long each step of starting and stopping may take.
                    properties:
                      driverReadyTimeoutMillis:
                        description: Milliseconds allowed from the start of Spark's
                          container until the driver pod is ready. The default is
                          300000; 0 sets no limit.
                        format: int64
                        type: integer
                      driverStartTimeoutMillis:
                        description: Milliseconds allowed from the creation of the
                          driver pod until Spark's container starts. The default is
                          300000; 0 sets no limit.
                        format: int64
                        type: integer
                      executorStartTimeoutMillis:
                        description: Milliseconds allowed for the first executor to
                          be ready, and again for initExecutors to be ready. The default
                          is 300000; 0 sets no limit.
                        format: int64
                        type: integer
                      forceTerminationGracePeriodMillis:
                        description: Milliseconds that a deleted driver may take to
                          terminate before it is force-deleted. By default it never
                          is, because a driver on a lost node may still be writing
                          when the next one starts.
                        format: int64
                        type: integer
                      terminationRequeuePeriodMillis:
                        description: Has no effect, since a driver's end is noticed
                          at once.
                        format: int64
                        type: integer
                    type: object
                  instanceConfig:
                    description: How many ready executors count as healthy. These
                      numbers do not change how many Spark asks for.
                    properties:
                      initExecutors:
                        description: How many executors must be ready before the job
                          counts as running. With 0, the default, executors are not
                          counted at all.
                        format: int64
                        type: integer
                      maxExecutors:
                        description: A running job with fewer ready executors than
                          this is RunningWithPartialCapacity. It needs minExecutors
                          above 0, and is ignored with dynamic allocation. The default
                          is 0.
                        format: int64
                        type: integer
                      minExecutors:
                        description: A running job with fewer ready executors than
                          this is RunningWithBelowThresholdExecutors. The default
                          is 0.
                        format: int64
                        type: integer
                    type: object
                  resourceRetainDurationMillis:
                    default: -1
                    description: Milliseconds for which retained resources are kept.
                      The default, -1, sets no limit.
                    format: int64
                    type: integer
                  resourceRetainPolicy:
                    description: When to keep the driver pod and the objects created
                      for it after the job ends. The default is Never. It applies
                      only when restartPolicy is Never.
                    enum:
                    - Never
                    - OnFailure
                    - Always
                    type: string
                  restartConfig:
                    description: Whether and when the job is restarted after an attempt
                      ends.
                    properties:
                      maxRestartAttempts:
                        description: The most restarts that are allowed, whatever
                          their cause. The default is 3, which allows four attempts.
                        format: int64
                        type: integer
                      maxRestartOnFailure:
                        description: The most restarts after consecutive failures.
                          By default only maxRestartAttempts applies.
                        format: int64
                        type: integer
                      maxRestartOnSchedulingFailure:
                        description: The most restarts after consecutive SchedulingFailure
                          outcomes. By default maxRestartOnFailure applies.
                        format: int64
                        type: integer
                      restartBackoffMillis:
                        description: Milliseconds to wait before a restart. The default
                          is 30000.
                        format: int64
                        type: integer
                      restartBackoffMillisForFailure:
                        description: Milliseconds to wait before a restart after a
                          failure. The default is restartBackoffMillis.
                        format: int64
                        type: integer
                      restartBackoffMillisForSchedulingFailure:
                        description: Milliseconds to wait before a restart after a
                          SchedulingFailure. The default is the same wait as after
                          any other failure.
                        format: int64
                        type: integer
                      restartCounterResetMillis:
                        default: -1
                        description: An attempt that lasts this many milliseconds
                          resets the restart counters. The default, -1, never resets
                          them.
                        format: int64
                        type: integer
                      restartPolicy:
                        description: Which outcomes lead to a restart. The default
                          is Never. Infrastructure failures are SchedulingFailure,
                          DriverStartTimedOut and ExecutorsStartTimedOut.
                        enum:
                        - Never
                        - Always
                        - OnFailure
                        - OnInfrastructureFailure
                        type: string
                    type: object
                  ttlAfterStopMillis:
                    default: -1
                    description: Milliseconds after the job's end at which this object
                      is deleted. The default, -1, keeps it.
                    format: int64
                    type: integer
                type: object
              configMapSpecs:
                description: ConfigMaps that are created with each attempt and deleted
                  with it. Mount them through a pod template.
                items:
                  properties:
                    annotations:
                      additionalProperties:
                        type: string
                      description: Annotations for the ConfigMap.
                      type: object
                    data:
                      additionalProperties:
                        type: string
                      description: The ConfigMap's content, by file name.
                      type: object
                    labels:
                      additionalProperties:
                        type: string
                      description: Labels for the ConfigMap. It also gets the driver's
                        labels.
                      type: object
                    name:
                      description: The ConfigMap's name. The job waits while an unrelated
                        ConfigMap has that name.
                      type: string
                  required:
                  - name
                  type: object
                type: array
              deploymentMode:
                description: Where the driver runs. Only ClusterMode, the default,
                  is supported. A job with ClientMode fails.
                enum:
                - ClusterMode
                - ClientMode
                type: string
              driverArgs:
                description: The job's command-line arguments.
                items:
                  type: string
                type: array
              driverGrpcRouteList:
                description: Exposes the driver. Each entry creates a Service and
                  a Gateway API GRPCRoute in front of it.
                items:
                  properties:
                    grpcRouteMetadata:
                      description: The route's name, labels and annotations.
                      type: object
                      x-kubernetes-preserve-unknown-fields: true
                    grpcRouteSpec:
                      description: The route's spec, which needs parentRefs. With
                        no rules, every call goes to the Service's first port.
                      type: object
                      x-kubernetes-preserve-unknown-fields: true
                    serviceMetadata:
                      description: The Service's name, labels and annotations.
                      type: object
                      x-kubernetes-preserve-unknown-fields: true
                    serviceSpec:
                      description: The Service's spec. With no selector, it selects
                        the driver.
                      type: object
                      x-kubernetes-preserve-unknown-fields: true
                  required:
                  - serviceMetadata
                  - serviceSpec
                  - grpcRouteMetadata
                  type: object
                type: array
              driverHttpRouteList:
                description: Exposes the driver. Each entry creates a Service and
                  a Gateway API HTTPRoute in front of it.
                items:
                  properties:
                    httpRouteMetadata:
                      description: The route's name, labels and annotations.
                      type: object
                      x-kubernetes-preserve-unknown-fields: true
                    httpRouteSpec:
                      description: The route's spec, which needs parentRefs. With
                        no rules, every path leads to the Service's first port.
                      type: object
                      x-kubernetes-preserve-unknown-fields: true
                    serviceMetadata:
                      description: The Service's name, labels and annotations.
                      type: object
                      x-kubernetes-preserve-unknown-fields: true
                    serviceSpec:
                      description: The Service's spec. With no selector, it selects
                        the driver.
                      type: object
                      x-kubernetes-preserve-unknown-fields: true
                  required:
                  - serviceMetadata
                  - serviceSpec
                  - httpRouteMetadata
                  type: object
                type: array
              driverServiceIngressList:
                description: Exposes the driver. Each entry creates a Service and
                  an Ingress in front of it.
                items:
                  properties:
                    ingressMetadata:
                      description: The Ingress's name, labels and annotations.
                      type: object
                      x-kubernetes-preserve-unknown-fields: true
                    ingressSpec:
                      description: The Ingress's spec. With no rules, every path leads
                        to the Service's first port.
                      type: object
                      x-kubernetes-preserve-unknown-fields: true
                    serviceMetadata:
                      description: The Service's name, labels and annotations.
                      type: object
                      x-kubernetes-preserve-unknown-fields: true
                    serviceSpec:
                      description: The Service's spec. With no selector, it selects
                        the driver.
                      type: object
                      x-kubernetes-preserve-unknown-fields: true
                  required:
                  - serviceMetadata
                  - serviceSpec
                  - ingressMetadata
                  type: object
                type: array
              driverSpec:
                description: Settings for the driver's pod.
                properties:
                  podTemplateSpec:
                    description: The metadata and spec that the pod is built from.
                      Spark runs in the first container, unless the Spark setting
                      podTemplateContainerName of this role names another.
                    type: object
                    x-kubernetes-preserve-unknown-fields: true
                type: object
              executorSpec:
                description: Settings for each executor's pod.
                properties:
                  podTemplateSpec:
                    description: The metadata and spec that the pod is built from.
                      Spark runs in the first container, unless the Spark setting
                      podTemplateContainerName of this role names another.
                    type: object
                    x-kubernetes-preserve-unknown-fields: true
                type: object
              files:
                description: Files for the working folder of the driver and each executor,
                  separated by commas.
                type: string
              jars:
                description: Jars, separated by commas. The first is the job's main
                  jar. Write local:// for a path in the image.
                type: string
              mainClass:
                description: The class whose main method runs the job. Python and
                  R jobs need none.
                type: string
              proxyUser:
                description: The Hadoop user on whose behalf the job acts.
                type: string
              pyFiles:
                description: Python files, separated by commas. Unless jars is set,
                  the first is the script to run.
                type: string
              runtimeVersions:
                description: The versions of the software in the image.
                properties:
                  jdkVersion:
                    description: Has no effect, since the image decides the Java version.
                    type: string
                  scalaVersion:
                    description: Has no effect, since the image decides the Scala
                      version.
                    type: string
                  sparkVersion:
                    description: The Spark release, such as 4.2.0. It selects that
                      release's rules for building pods, and replaces {{SPARK_VERSION}}
                      in image names.
                    type: string
                required:
                - sparkVersion
                type: object
              sparkConf:
                additionalProperties:
                  type: string
                description: Spark settings, as spark-submit's --conf takes them.
                  Set the image, service account, cores and memory here.
                type: object
              sparkRFiles:
                description: R files, separated by commas. Unless jars or pyFiles
                  is set, the first is the script to run.
                type: string
              suspend:
                description: While true, the job does not start, and a running job
                  is stopped. When it is resumed it starts from the beginning, which
                  does not count as a restart. The default is false.
                type: boolean
            required:
            - runtimeVersions
            type: object
          status:
            description: The current state and its history. An application moves on
              from Succeeded or Failed to a final state, so read its outcome from
              the history.
            properties:
              currentAttemptSummary:
                description: The attempt that is running or ran last.
                properties:
                  attemptInfo:
                    description: The attempt's number and the restart counters.
                    properties:
                      failureRestartCounter:
                        description: The number of consecutive failures, which maxRestartOnFailure
                          limits.
                        format: int64
                        type: integer
                      id:
                        description: The attempt's number. The first attempt is 0,
                          and the number is never reset.
                        format: int64
                        type: integer
                      restartCounter:
                        description: The number of restarts so far, which maxRestartAttempts
                          limits.
                        format: int64
                        type: integer
                      schedulingFailureRestartCounter:
                        description: The number of consecutive SchedulingFailure outcomes,
                          which maxRestartOnSchedulingFailure limits.
                        format: int64
                        type: integer
                    type: object
                  stateTransitionHistory:
                    additionalProperties:
                      properties:
                        currentStateSummary:
                          description: The state's name.
                          enum:
                          - Submitted
                          - ScheduledToRestart
                          - DriverRequested
                          - DriverStarted
                          - DriverReady
                          - InitializedBelowThresholdExecutors
                          - RunningHealthy
                          - RunningWithPartialCapacity
                          - RunningWithBelowThresholdExecutors
                          - Suspended
                          - Succeeded
                          - Failed
                          - DriverEvicted
                          - SchedulingFailure
                          - DriverStartTimedOut
                          - DriverReadyTimedOut
                          - ExecutorsStartTimedOut
                          - TerminatedWithoutReleaseResources
                          - ResourceReleased
                          type: string
                        lastObservedDriverStatus:
                          description: The driver pod's status when the attempt ended.
                          type: object
                          x-kubernetes-preserve-unknown-fields: true
                        lastTransitionTime:
                          description: When the state was entered.
                          type: string
                        message:
                          description: Why the state was entered. A line that starts
                            with "Note:" says what the job is waiting for.
                          type: string
                        suspendReason:
                          description: 'Why the job is Suspended: SpecSuspend for
                            spec.suspend, or KueueEviction if Kueue took its quota
                            back.'
                          enum:
                          - SpecSuspend
                          - KueueEviction
                          type: string
                      type: object
                    description: The attempt's states. Only previousAttemptSummary
                      has this field.
                    type: object
                type: object
              currentState:
                description: The current state, which is also the newest entry of
                  the history.
                properties:
                  currentStateSummary:
                    description: The state's name.
                    enum:
                    - Submitted
                    - ScheduledToRestart
                    - DriverRequested
                    - DriverStarted
                    - DriverReady
                    - InitializedBelowThresholdExecutors
                    - RunningHealthy
                    - RunningWithPartialCapacity
                    - RunningWithBelowThresholdExecutors
                    - Suspended
                    - Succeeded
                    - Failed
                    - DriverEvicted
                    - SchedulingFailure
                    - DriverStartTimedOut
                    - DriverReadyTimedOut
                    - ExecutorsStartTimedOut
                    - TerminatedWithoutReleaseResources
                    - ResourceReleased
                    type: string
                  lastObservedDriverStatus:
                    description: The driver pod's status when the attempt ended.
                    type: object
                    x-kubernetes-preserve-unknown-fields: true
                  lastTransitionTime:
                    description: When the state was entered.
                    type: string
                  message:
                    description: Why the state was entered. A line that starts with
                      "Note:" says what the job is waiting for.
                    type: string
                  suspendReason:
                    description: 'Why the job is Suspended: SpecSuspend for spec.suspend,
                      or KueueEviction if Kueue took its quota back.'
                    enum:
                    - SpecSuspend
                    - KueueEviction
                    type: string
                type: object
              previousAttemptSummary:
                description: The attempt before the current one, with its history.
                properties:
                  attemptInfo:
                    description: The attempt's number and the restart counters.
                    properties:
                      failureRestartCounter:
                        description: The number of consecutive failures, which maxRestartOnFailure
                          limits.
                        format: int64
                        type: integer
                      id:
                        description: The attempt's number. The first attempt is 0,
                          and the number is never reset.
                        format: int64
                        type: integer
                      restartCounter:
                        description: The number of restarts so far, which maxRestartAttempts
                          limits.
                        format: int64
                        type: integer
                      schedulingFailureRestartCounter:
                        description: The number of consecutive SchedulingFailure outcomes,
                          which maxRestartOnSchedulingFailure limits.
                        format: int64
                        type: integer
                    type: object
                  stateTransitionHistory:
                    additionalProperties:
                      properties:
                        currentStateSummary:
                          description: The state's name.
                          enum:
                          - Submitted
                          - ScheduledToRestart
                          - DriverRequested
                          - DriverStarted
                          - DriverReady
                          - InitializedBelowThresholdExecutors
                          - RunningHealthy
                          - RunningWithPartialCapacity
                          - RunningWithBelowThresholdExecutors
                          - Suspended
                          - Succeeded
                          - Failed
                          - DriverEvicted
                          - SchedulingFailure
                          - DriverStartTimedOut
                          - DriverReadyTimedOut
                          - ExecutorsStartTimedOut
                          - TerminatedWithoutReleaseResources
                          - ResourceReleased
                          type: string
                        lastObservedDriverStatus:
                          description: The driver pod's status when the attempt ended.
                          type: object
                          x-kubernetes-preserve-unknown-fields: true
                        lastTransitionTime:
                          description: When the state was entered.
                          type: string
                        message:
                          description: Why the state was entered. A line that starts
                            with "Note:" says what the job is waiting for.
                          type: string
                        suspendReason:
                          description: 'Why the job is Suspended: SpecSuspend for
                            spec.suspend, or KueueEviction if Kueue took its quota
                            back.'
                          enum:
                          - SpecSuspend
                          - KueueEviction
                          type: string
                      type: object
                    description: The attempt's states. Only previousAttemptSummary
                      has this field.
                    type: object
                type: object
              stateTransitionHistory:
                additionalProperties:
                  properties:
                    currentStateSummary:
                      description: The state's name.
                      enum:
                      - Submitted
                      - ScheduledToRestart
                      - DriverRequested
                      - DriverStarted
                      - DriverReady
                      - InitializedBelowThresholdExecutors
                      - RunningHealthy
                      - RunningWithPartialCapacity
                      - RunningWithBelowThresholdExecutors
                      - Suspended
                      - Succeeded
                      - Failed
                      - DriverEvicted
                      - SchedulingFailure
                      - DriverStartTimedOut
                      - DriverReadyTimedOut
                      - ExecutorsStartTimedOut
                      - TerminatedWithoutReleaseResources
                      - ResourceReleased
                      type: string
                    lastObservedDriverStatus:
                      description: The driver pod's status when the attempt ended.
                      type: object
                      x-kubernetes-preserve-unknown-fields: true
                    lastTransitionTime:
                      description: When the state was entered.
                      type: string
                    message:
                      description: Why the state was entered. A line that starts with
                        "Note:" says what the job is waiting for.
                      type: string
                    suspendReason:
                      description: 'Why the job is Suspended: SpecSuspend for spec.suspend,
                        or KueueEviction if Kueue took its quota back.'
                      enum:
                      - SpecSuspend
                      - KueueEviction
                      type: string
                  type: object
                description: The current attempt's states, under keys that count up
                  from "0". Beyond 64 entries, those in the middle are dropped.
                type: object
            type: object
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
    argocd.argoproj.io/sync-options: Prune=false,Delete=false
    helm.sh/resource-policy: keep
  name: sparkclusters.spark.apache.org
spec:
  group: spark.apache.org
  names:
    kind: SparkCluster
    plural: sparkclusters
    shortNames:
    - sparkcluster
    singular: sparkcluster
  scope: Namespaced
  versions:
  - additionalPrinterColumns:
    - jsonPath: .status.currentState.currentStateSummary
      name: Current State
      type: string
    - jsonPath: .metadata.creationTimestamp
      name: Age
      type: date
    deprecated: true
    name: v1beta1
    schema:
      openAPIV3Schema:
        description: A standalone Spark master and its workers, kept running until
          they are suspended or deleted.
        properties:
          spec:
            description: The cluster to run. An edit is rolled out, and replaces the
              pods that it changes.
            properties:
              clusterTolerations:
                description: The cluster's size.
                properties:
                  instanceConfig:
                    description: The number of workers. If minWorkers is below maxWorkers,
                      a HorizontalPodAutoscaler adjusts it.
                    properties:
                      initWorkers:
                        description: The number of workers or, with an autoscaler,
                          the number to start with.
                        format: int64
                        type: integer
                      maxWorkers:
                        description: The most workers that the autoscaler asks for.
                        format: int64
                        type: integer
                      minWorkers:
                        description: The fewest workers that the autoscaler keeps.
                          Above 0, a PodDisruptionBudget also keeps one available.
                        format: int64
                        type: integer
                    required:
                    - initWorkers
                    - minWorkers
                    - maxWorkers
                    type: object
                required:
                - instanceConfig
                type: object
              masterSpec:
                description: Settings for the master's StatefulSet and Service.
                properties:
                  serviceMetadata:
                    description: Labels and annotations for the Service.
                    type: object
                    x-kubernetes-preserve-unknown-fields: true
                  serviceSpec:
                    description: Any fields of a headless Service's spec. Spark's
                      ports are added to those given here.
                    type: object
                    x-kubernetes-preserve-unknown-fields: true
                  statefulSetMetadata:
                    description: Labels and annotations for the StatefulSet.
                    type: object
                    x-kubernetes-preserve-unknown-fields: true
                  statefulSetSpec:
                    description: Any fields of a StatefulSet's spec. Spark runs in
                      the container named master.
                    type: object
                    x-kubernetes-preserve-unknown-fields: true
                type: object
              runtimeVersions:
                description: The versions of the software in the image.
                properties:
                  jdkVersion:
                    description: Has no effect, since the image decides the Java version.
                    type: string
                  scalaVersion:
                    description: Has no effect, since the image decides the Scala
                      version.
                    type: string
                  sparkVersion:
                    description: The Spark release, such as 4.2.0. It selects that
                      release's rules for building pods, and replaces {{SPARK_VERSION}}
                      in image names.
                    type: string
                required:
                - sparkVersion
                type: object
              sparkConf:
                additionalProperties:
                  type: string
                description: Spark settings for the master and the workers. Set the
                  image with spark.kubernetes.container.image. The default image is
                  apache/spark, tagged with sparkVersion.
                type: object
              suspend:
                description: While true, the cluster has no pods. Its Services stay.
                  The default is false.
                type: boolean
              workerSpec:
                description: Settings for the workers' StatefulSet, Service, autoscaler
                  and NetworkPolicy.
                properties:
                  horizontalPodAutoscalerSpec:
                    description: The autoscaler's metrics and behavior. By default
                      it aims at 30% of the workers' CPU request.
                    type: object
                    x-kubernetes-preserve-unknown-fields: true
                  networkPolicy:
                    description: Opens one port of the workers to those who collect
                      their metrics. Otherwise only the cluster's own pods and drivers
                      can reach the workers.
                    properties:
                      metricsIngress:
                        description: Who may reach that port, as in the from list
                          of a NetworkPolicy's rule.
                        items:
                          type: object
                          x-kubernetes-preserve-unknown-fields: true
                        minItems: 1
                        type: array
                      metricsPort:
                        description: The TCP port on which an exporter in the workers
                          listens. The port of the workers' UI would open that whole
                          UI.
                        format: int32
                        maximum: 65535
                        minimum: 1
                        type: integer
                    required:
                    - metricsPort
                    - metricsIngress
                    type: object
                  serviceMetadata:
                    description: Labels and annotations for the Service.
                    type: object
                    x-kubernetes-preserve-unknown-fields: true
                  serviceSpec:
                    description: Any fields of a headless Service's spec. Spark's
                      port is added to those given here.
                    type: object
                    x-kubernetes-preserve-unknown-fields: true
                  statefulSetMetadata:
                    description: Labels and annotations for the StatefulSet.
                    type: object
                    x-kubernetes-preserve-unknown-fields: true
                  statefulSetSpec:
                    description: Any fields of a StatefulSet's spec. Spark runs in
                      the container named worker.
                    type: object
                    x-kubernetes-preserve-unknown-fields: true
                type: object
            required:
            - runtimeVersions
            - clusterTolerations
            type: object
          status:
            description: The current state and its history. An application moves on
              from Succeeded or Failed to a final state, so read its outcome from
              the history.
            properties:
              currentAttemptSummary:
                description: The attempt that is running or ran last.
                properties:
                  attemptInfo:
                    description: The attempt's number and the restart counters.
                    properties:
                      id:
                        description: The attempt's number. The first attempt is 0,
                          and the number is never reset.
                        format: int64
                        type: integer
                      restartCounter:
                        description: The number of restarts so far, which maxRestartAttempts
                          limits.
                        format: int64
                        type: integer
                    type: object
                  stateTransitionHistory:
                    additionalProperties:
                      properties:
                        currentStateSummary:
                          description: The state's name.
                          enum:
                          - Submitted
                          - RunningHealthy
                          - Suspended
                          - SchedulingFailure
                          - Failed
                          - ResourceReleased
                          type: string
                        lastTransitionTime:
                          description: When the state was entered.
                          type: string
                        message:
                          description: Why the state was entered. A line that starts
                            with "Note:" says what the job is waiting for.
                          type: string
                        suspendReason:
                          description: 'Why the job is Suspended: SpecSuspend for
                            spec.suspend, or KueueEviction if Kueue took its quota
                            back.'
                          enum:
                          - SpecSuspend
                          - KueueEviction
                          type: string
                      type: object
                    description: The attempt's states. Only previousAttemptSummary
                      has this field.
                    type: object
                type: object
              currentState:
                description: The current state, which is also the newest entry of
                  the history.
                properties:
                  currentStateSummary:
                    description: The state's name.
                    enum:
                    - Submitted
                    - RunningHealthy
                    - Suspended
                    - SchedulingFailure
                    - Failed
                    - ResourceReleased
                    type: string
                  lastTransitionTime:
                    description: When the state was entered.
                    type: string
                  message:
                    description: Why the state was entered. A line that starts with
                      "Note:" says what the job is waiting for.
                    type: string
                  suspendReason:
                    description: 'Why the job is Suspended: SpecSuspend for spec.suspend,
                      or KueueEviction if Kueue took its quota back.'
                    enum:
                    - SpecSuspend
                    - KueueEviction
                    type: string
                type: object
              previousAttemptSummary:
                description: The attempt before the current one, with its history.
                properties:
                  attemptInfo:
                    description: The attempt's number and the restart counters.
                    properties:
                      id:
                        description: The attempt's number. The first attempt is 0,
                          and the number is never reset.
                        format: int64
                        type: integer
                      restartCounter:
                        description: The number of restarts so far, which maxRestartAttempts
                          limits.
                        format: int64
                        type: integer
                    type: object
                  stateTransitionHistory:
                    additionalProperties:
                      properties:
                        currentStateSummary:
                          description: The state's name.
                          enum:
                          - Submitted
                          - RunningHealthy
                          - Suspended
                          - SchedulingFailure
                          - Failed
                          - ResourceReleased
                          type: string
                        lastTransitionTime:
                          description: When the state was entered.
                          type: string
                        message:
                          description: Why the state was entered. A line that starts
                            with "Note:" says what the job is waiting for.
                          type: string
                        suspendReason:
                          description: 'Why the job is Suspended: SpecSuspend for
                            spec.suspend, or KueueEviction if Kueue took its quota
                            back.'
                          enum:
                          - SpecSuspend
                          - KueueEviction
                          type: string
                      type: object
                    description: The attempt's states. Only previousAttemptSummary
                      has this field.
                    type: object
                type: object
              stateTransitionHistory:
                additionalProperties:
                  properties:
                    currentStateSummary:
                      description: The state's name.
                      enum:
                      - Submitted
                      - RunningHealthy
                      - Suspended
                      - SchedulingFailure
                      - Failed
                      - ResourceReleased
                      type: string
                    lastTransitionTime:
                      description: When the state was entered.
                      type: string
                    message:
                      description: Why the state was entered. A line that starts with
                        "Note:" says what the job is waiting for.
                      type: string
                    suspendReason:
                      description: 'Why the job is Suspended: SpecSuspend for spec.suspend,
                        or KueueEviction if Kueue took its quota back.'
                      enum:
                      - SpecSuspend
                      - KueueEviction
                      type: string
                  type: object
                description: The current attempt's states, under keys that count up
                  from "0". Beyond 64 entries, those in the middle are dropped.
                type: object
            type: object
        type: object
    served: true
    storage: false
    subresources:
      status: {}
  - additionalPrinterColumns:
    - jsonPath: .metadata.creationTimestamp
      name: Age
      type: date
    - jsonPath: .status.currentState.currentStateSummary
      name: Current State
      type: string
    name: v1
    schema:
      openAPIV3Schema:
        description: A standalone Spark master and its workers, kept running until
          they are suspended or deleted.
        properties:
          spec:
            description: The cluster to run. An edit is rolled out, and replaces the
              pods that it changes.
            properties:
              clusterTolerations:
                description: The cluster's size.
                properties:
                  instanceConfig:
                    description: The number of workers. If minWorkers is below maxWorkers,
                      a HorizontalPodAutoscaler adjusts it.
                    properties:
                      initWorkers:
                        description: The number of workers or, with an autoscaler,
                          the number to start with.
                        format: int64
                        type: integer
                      maxWorkers:
                        description: The most workers that the autoscaler asks for.
                        format: int64
                        type: integer
                      minWorkers:
                        description: The fewest workers that the autoscaler keeps.
                          Above 0, a PodDisruptionBudget also keeps one available.
                        format: int64
                        type: integer
                    required:
                    - initWorkers
                    - minWorkers
                    - maxWorkers
                    type: object
                required:
                - instanceConfig
                type: object
              masterSpec:
                description: Settings for the master's StatefulSet and Service.
                properties:
                  serviceMetadata:
                    description: Labels and annotations for the Service.
                    type: object
                    x-kubernetes-preserve-unknown-fields: true
                  serviceSpec:
                    description: Any fields of a headless Service's spec. Spark's
                      ports are added to those given here.
                    type: object
                    x-kubernetes-preserve-unknown-fields: true
                  statefulSetMetadata:
                    description: Labels and annotations for the StatefulSet.
                    type: object
                    x-kubernetes-preserve-unknown-fields: true
                  statefulSetSpec:
                    description: Any fields of a StatefulSet's spec. Spark runs in
                      the container named master.
                    type: object
                    x-kubernetes-preserve-unknown-fields: true
                type: object
              runtimeVersions:
                description: The versions of the software in the image.
                properties:
                  jdkVersion:
                    description: Has no effect, since the image decides the Java version.
                    type: string
                  scalaVersion:
                    description: Has no effect, since the image decides the Scala
                      version.
                    type: string
                  sparkVersion:
                    description: The Spark release, such as 4.2.0. It selects that
                      release's rules for building pods, and replaces {{SPARK_VERSION}}
                      in image names.
                    type: string
                required:
                - sparkVersion
                type: object
              sparkConf:
                additionalProperties:
                  type: string
                description: Spark settings for the master and the workers. Set the
                  image with spark.kubernetes.container.image. The default image is
                  apache/spark, tagged with sparkVersion.
                type: object
              suspend:
                description: While true, the cluster has no pods. Its Services stay.
                  The default is false.
                type: boolean
              workerSpec:
                description: Settings for the workers' StatefulSet, Service, autoscaler
                  and NetworkPolicy.
                properties:
                  horizontalPodAutoscalerSpec:
                    description: The autoscaler's metrics and behavior. By default
                      it aims at 30% of the workers' CPU request.
                    type: object
                    x-kubernetes-preserve-unknown-fields: true
                  networkPolicy:
                    description: Opens one port of the workers to those who collect
                      their metrics. Otherwise only the cluster's own pods and drivers
                      can reach the workers.
                    properties:
                      metricsIngress:
                        description: Who may reach that port, as in the from list
                          of a NetworkPolicy's rule.
                        items:
                          type: object
                          x-kubernetes-preserve-unknown-fields: true
                        minItems: 1
                        type: array
                      metricsPort:
                        description: The TCP port on which an exporter in the workers
                          listens. The port of the workers' UI would open that whole
                          UI.
                        format: int32
                        maximum: 65535
                        minimum: 1
                        type: integer
                    required:
                    - metricsPort
                    - metricsIngress
                    type: object
                  serviceMetadata:
                    description: Labels and annotations for the Service.
                    type: object
                    x-kubernetes-preserve-unknown-fields: true
                  serviceSpec:
                    description: Any fields of a headless Service's spec. Spark's
                      port is added to those given here.
                    type: object
                    x-kubernetes-preserve-unknown-fields: true
                  statefulSetMetadata:
                    description: Labels and annotations for the StatefulSet.
                    type: object
                    x-kubernetes-preserve-unknown-fields: true
                  statefulSetSpec:
                    description: Any fields of a StatefulSet's spec. Spark runs in
                      the container named worker.
                    type: object
                    x-kubernetes-preserve-unknown-fields: true
                type: object
            required:
            - runtimeVersions
            - clusterTolerations
            type: object
          status:
            description: The current state and its history. An application moves on
              from Succeeded or Failed to a final state, so read its outcome from
              the history.
            properties:
              currentAttemptSummary:
                description: The attempt that is running or ran last.
                properties:
                  attemptInfo:
                    description: The attempt's number and the restart counters.
                    properties:
                      id:
                        description: The attempt's number. The first attempt is 0,
                          and the number is never reset.
                        format: int64
                        type: integer
                      restartCounter:
                        description: The number of restarts so far, which maxRestartAttempts
                          limits.
                        format: int64
                        type: integer
                    type: object
                  stateTransitionHistory:
                    additionalProperties:
                      properties:
                        currentStateSummary:
                          description: The state's name.
                          enum:
                          - Submitted
                          - RunningHealthy
                          - Suspended
                          - SchedulingFailure
                          - Failed
                          - ResourceReleased
                          type: string
                        lastTransitionTime:
                          description: When the state was entered.
                          type: string
                        message:
                          description: Why the state was entered. A line that starts
                            with "Note:" says what the job is waiting for.
                          type: string
                        suspendReason:
                          description: 'Why the job is Suspended: SpecSuspend for
                            spec.suspend, or KueueEviction if Kueue took its quota
                            back.'
                          enum:
                          - SpecSuspend
                          - KueueEviction
                          type: string
                      type: object
                    description: The attempt's states. Only previousAttemptSummary
                      has this field.
                    type: object
                type: object
              currentState:
                description: The current state, which is also the newest entry of
                  the history.
                properties:
                  currentStateSummary:
                    description: The state's name.
                    enum:
                    - Submitted
                    - RunningHealthy
                    - Suspended
                    - SchedulingFailure
                    - Failed
                    - ResourceReleased
                    type: string
                  lastTransitionTime:
                    description: When the state was entered.
                    type: string
                  message:
                    description: Why the state was entered. A line that starts with
                      "Note:" says what the job is waiting for.
                    type: string
                  suspendReason:
                    description: 'Why the job is Suspended: SpecSuspend for spec.suspend,
                      or KueueEviction if Kueue took its quota back.'
                    enum:
                    - SpecSuspend
                    - KueueEviction
                    type: string
                type: object
              previousAttemptSummary:
                description: The attempt before the current one, with its history.
                properties:
                  attemptInfo:
                    description: The attempt's number and the restart counters.
                    properties:
                      id:
                        description: The attempt's number. The first attempt is 0,
                          and the number is never reset.
                        format: int64
                        type: integer
                      restartCounter:
                        description: The number of restarts so far, which maxRestartAttempts
                          limits.
                        format: int64
                        type: integer
                    type: object
                  stateTransitionHistory:
                    additionalProperties:
                      properties:
                        currentStateSummary:
                          description: The state's name.
                          enum:
                          - Submitted
                          - RunningHealthy
                          - Suspended
                          - SchedulingFailure
                          - Failed
                          - ResourceReleased
                          type: string
                        lastTransitionTime:
                          description: When the state was entered.
                          type: string
                        message:
                          description: Why the state was entered. A line that starts
                            with "Note:" says what the job is waiting for.
                          type: string
                        suspendReason:
                          description: 'Why the job is Suspended: SpecSuspend for
                            spec.suspend, or KueueEviction if Kueue took its quota
                            back.'
                          enum:
                          - SpecSuspend
                          - KueueEviction
                          type: string
                      type: object
                    description: The attempt's states. Only previousAttemptSummary
                      has this field.
                    type: object
                type: object
              stateTransitionHistory:
                additionalProperties:
                  properties:
                    currentStateSummary:
                      description: The state's name.
                      enum:
                      - Submitted
                      - RunningHealthy
                      - Suspended
                      - SchedulingFailure
                      - Failed
                      - ResourceReleased
                      type: string
                    lastTransitionTime:
                      description: When the state was entered.
                      type: string
                    message:
                      description: Why the state was entered. A line that starts with
                        "Note:" says what the job is waiting for.
                      type: string
                    suspendReason:
                      description: 'Why the job is Suspended: SpecSuspend for spec.suspend,
                        or KueueEviction if Kueue took its quota back.'
                      enum:
                      - SpecSuspend
                      - KueueEviction
                      type: string
                  type: object
                description: The current attempt's states, under keys that count up
                  from "0". Beyond 64 entries, those in the middle are dropped.
                type: object
            type: object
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
    argocd.argoproj.io/sync-options: Prune=false,Delete=false
    helm.sh/resource-policy: keep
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
    - jsonPath: .spec.suspend
      name: Suspend
      type: boolean
    - jsonPath: .status.applicationState.state
      name: Status
      type: string
    - jsonPath: .status.executionAttempts
      name: Attempts
      type: string
    - jsonPath: .status.lastSubmissionAttemptTime
      name: Start
      type: string
    - jsonPath: .status.terminationTime
      name: Finish
      type: string
    - jsonPath: .metadata.creationTimestamp
      name: Age
      type: date
    name: v1beta2
    schema:
      openAPIV3Schema:
        description: A Spark job, run in cluster mode and followed to its end.
        properties:
          spec:
            description: The job to run. An edit stops the job and runs it again,
              even if it has ended. Edits of suspend and timeToLiveSeconds do not
              rerun it.
            properties:
              arguments:
                description: The job's command-line arguments.
                items:
                  type: string
                type: array
              batchScheduler:
                description: The scheduler for all pods of the job. With Volcano,
                  YuniKorn or the scheduler plugins, they are gang-scheduled.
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
                    description: The resources that the PodGroup waits for. The default
                      is what the driver and the initial executors request.
                    type: object
                type: object
              deps:
                description: Dependencies that the driver fetches and hands to its
                  executors.
                properties:
                  archives:
                    description: Archives to unpack in each executor's working folder.
                    items:
                      type: string
                    type: array
                  excludePackages:
                    description: Maven packages to leave out when dependencies are
                      resolved, each as group:artifact.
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
                    description: The CPU limit, such as 2 or 1500m. By default there
                      is none.
                    type: string
                  coreRequest:
                    description: The CPU request, such as 500m. The default is the
                      value of cores.
                    type: string
                  cores:
                    description: The number of cores that Spark uses. It is also the
                      CPU request, unless coreRequest is set. The default is 1.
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
                    description: ConfigMaps and Secrets whose keys all become environment
                      variables.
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
                    description: Environment variables, by name, that each take their
                      value from a key of a Secret.
                    type: object
                  envVars:
                    additionalProperties:
                      type: string
                    description: Environment variables as a map of names to values.
                      Prefer env.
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
                    description: If true, the pod uses its node's network, with the
                      DNS policy ClusterFirstWithHostNet.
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
                    description: The URL of the API server that the driver asks for
                      executors. The default is that of its own cluster.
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
                    description: The JVM's heap size, such as 512m or 4g. The default
                      is 1g.
                    type: string
                  memoryLimit:
                    description: The memory limit, such as 6g. The default is the
                      request. Executors are resized to it, from Kubernetes 1.33.
                    type: string
                  memoryOverhead:
                    description: The memory to request beyond the heap, such as 1g.
                      By default memoryOverheadFactor sets it, to at least 384m.
                    type: string
                  nodeSelector:
                    additionalProperties:
                      type: string
                    description: The labels that a node must have to run this pod,
                      in addition to spec.nodeSelector.
                    type: object
                  podName:
                    description: The driver pod's name. The default is this object's
                      name followed by -driver.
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
                          description: The port's name, by which a Service can refer
                            to it.
                          type: string
                        protocol:
                          description: 'The port''s protocol: TCP, UDP or SCTP.'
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
                          description: Generic only mounts the Secret. GCPServiceAccount
                            also points GOOGLE_APPLICATION_CREDENTIALS at its key.json,
                            and HadoopDelegationToken points HADOOP_TOKEN_FILE_LOCATION
                            at its hadoop.token.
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
                    description: The pod's service account. The driver's must be allowed
                      to create pods.
                    type: string
                  serviceAnnotations:
                    additionalProperties:
                      type: string
                    description: Annotations for the Service through which executors
                      reach the driver.
                    type: object
                  serviceLabels:
                    additionalProperties:
                      type: string
                    description: Labels for the Service through which executors reach
                      the driver.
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
                    description: The pod template to build the pod from. The other
                      fields here override it.
                    type: object
                    x-kubernetes-preserve-unknown-fields: true
                  terminationGracePeriodSeconds:
                    description: Seconds that the pod may take to stop before it is
                      killed.
                    format: int64
                    type: integer
                  tolerations:
                    description: The pod's tolerations.
                    items:
                      type: object
                      x-kubernetes-preserve-unknown-fields: true
                    type: array
                  volumeMounts:
                    description: Volumes to mount in Spark's container. A volume named
                      spark-local-dir-* becomes Spark's scratch space.
                    items:
                      type: object
                      x-kubernetes-preserve-unknown-fields: true
                    type: array
                type: object
              driverIngressOptions:
                description: Exposes more ports of the driver. Each entry creates
                  a Service and, with ingressURLFormat, an Ingress.
                items:
                  properties:
                    ingressAnnotations:
                      additionalProperties:
                        type: string
                      description: Annotations for the Ingress. The default is the
                        operator's --ingress-annotations.
                      type: object
                    ingressTLS:
                      description: The Ingress's TLS entries. The default is the operator's
                        --ingress-tls.
                      items:
                        type: object
                        x-kubernetes-preserve-unknown-fields: true
                      type: array
                    ingressURLFormat:
                      description: The Ingress's URL, which may contain {{$appName}},
                        {{$appNamespace}} and {{$appId}}. For the UI, the default
                        is the operator's --ingress-url-format. With no URL, there
                        is no Ingress.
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
                      description: The Service's port. For the UI, the default is
                        spark.ui.port, or 4040. In driverIngressOptions it is required,
                        and is also the driver's port.
                      format: int32
                      type: integer
                    servicePortName:
                      description: The name of the Service's port. The default is
                        spark-driver-ui-port for the UI, or else driver-ing-PORT.
                      type: string
                    serviceType:
                      description: The Service's type. The default is ClusterIP.
                      type: string
                  type: object
                type: array
              driverPodDisruptionBudget:
                description: If true, a PodDisruptionBudget keeps a node drain from
                  evicting the driver. The default is false.
                type: boolean
              dynamicAllocation:
                description: Lets Spark adjust the number of executors to the load.
                properties:
                  enabled:
                    description: If true, Spark adds and removes executors. Otherwise
                      the other fields here have no effect.
                    type: boolean
                  initialExecutors:
                    description: The number of executors to start with. The default
                      is minExecutors, or executor.instances if that is larger.
                    format: int32
                    type: integer
                  maxExecutors:
                    description: The most executors that Spark asks for. By default
                      there is no limit.
                    format: int32
                    type: integer
                  minExecutors:
                    description: The fewest executors that Spark keeps. The default
                      is 0.
                    format: int32
                    type: integer
                  shuffleTrackingEnabled:
                    description: Whether Spark keeps an idle executor while it holds
                      shuffle data. The default is true.
                    type: boolean
                  shuffleTrackingTimeout:
                    description: Milliseconds for which an idle executor is kept for
                      its shuffle data.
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
                    description: The CPU limit, such as 2 or 1500m. By default there
                      is none.
                    type: string
                  coreRequest:
                    description: The CPU request, such as 500m. The default is the
                      value of cores.
                    type: string
                  cores:
                    description: The number of cores that Spark uses. It is also the
                      CPU request, unless coreRequest is set. The default is 1.
                    format: int32
                    minimum: 1
                    type: integer
                  deleteOnTermination:
                    description: Whether Spark deletes an executor's pod once it has
                      ended. The default is true.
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
                    description: ConfigMaps and Secrets whose keys all become environment
                      variables.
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
                    description: Environment variables, by name, that each take their
                      value from a key of a Secret.
                    type: object
                  envVars:
                    additionalProperties:
                      type: string
                    description: Environment variables as a map of names to values.
                      Prefer env.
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
                    description: If true, the pod uses its node's network, with the
                      DNS policy ClusterFirstWithHostNet.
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
                    description: The number of executors. Without dynamic allocation,
                      the default is 1.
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
                    description: The JVM's heap size, such as 512m or 4g. The default
                      is 1g.
                    type: string
                  memoryLimit:
                    description: The memory limit, such as 6g. The default is the
                      request. Executors are resized to it, from Kubernetes 1.33.
                    type: string
                  memoryOverhead:
                    description: The memory to request beyond the heap, such as 1g.
                      By default memoryOverheadFactor sets it, to at least 384m.
                    type: string
                  nodeSelector:
                    additionalProperties:
                      type: string
                    description: The labels that a node must have to run this pod,
                      in addition to spec.nodeSelector.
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
                          description: The port's name, by which a Service can refer
                            to it.
                          type: string
                        protocol:
                          description: 'The port''s protocol: TCP, UDP or SCTP.'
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
                          description: Generic only mounts the Secret. GCPServiceAccount
                            also points GOOGLE_APPLICATION_CREDENTIALS at its key.json,
                            and HadoopDelegationToken points HADOOP_TOKEN_FILE_LOCATION
                            at its hadoop.token.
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
                    description: The pod's service account. The driver's must be allowed
                      to create pods.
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
                    description: The pod template to build the pod from. The other
                      fields here override it.
                    type: object
                    x-kubernetes-preserve-unknown-fields: true
                  terminationGracePeriodSeconds:
                    description: Seconds that the pod may take to stop before it is
                      killed.
                    format: int64
                    type: integer
                  tolerations:
                    description: The pod's tolerations.
                    items:
                      type: object
                      x-kubernetes-preserve-unknown-fields: true
                    type: array
                  volumeMounts:
                    description: Volumes to mount in Spark's container. A volume named
                      spark-local-dir-* becomes Spark's scratch space.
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
                description: The name of a ConfigMap that every pod mounts at /etc/hadoop/conf,
                  as its HADOOP_CONF_DIR.
                type: string
              image:
                description: The image of the driver and the executors.
                type: string
              imagePullPolicy:
                description: 'When images are pulled: Always, IfNotPresent (the default)
                  or Never.'
                type: string
              imagePullSecrets:
                description: The names of the Secrets to pull images with.
                items:
                  type: string
                type: array
              mainApplicationFile:
                description: The jar or script to run. The driver fetches it. A path
                  with no scheme is a path in the driver's container.
                type: string
              mainClass:
                description: The class whose main method runs a Java or Scala job.
                type: string
              memoryOverheadFactor:
                description: The memory to request beyond the heap, as a fraction
                  of the heap. The default is 0.1, or 0.4 for Python and R.
                type: string
              mode:
                default: cluster
                description: Where the driver runs. Only cluster, the default, is
                  supported.
                enum:
                - cluster
                - client
                type: string
              monitoring:
                description: Exposes Spark's metrics to Prometheus through the JMX
                  exporter.
                properties:
                  exposeDriverMetrics:
                    description: If true, the exporter runs in the driver.
                    type: boolean
                  exposeExecutorMetrics:
                    description: If true, the exporter runs in each executor.
                    type: boolean
                  metricsProperties:
                    description: The text of Spark's metrics.properties. The default
                      reports Spark's and the JVM's metrics over JMX.
                    type: string
                  metricsPropertiesFile:
                    description: The path of a metrics.properties in the image. It
                      overrides metricsProperties.
                    type: string
                  prometheus:
                    description: Settings for the JMX exporter. Without them, the
                      other fields of monitoring have no effect.
                    properties:
                      configFile:
                        description: The path of the exporter's configuration in the
                          image. It overrides configuration.
                        type: string
                      configuration:
                        description: The text of the exporter's configuration. The
                          default has rules for the driver's and executors' metrics.
                        type: string
                      jmxExporterJar:
                        description: The path of the exporter's jar in the image.
                        type: string
                      port:
                        description: The port that the exporter listens on. The default
                          is 8090.
                        format: int32
                        maximum: 49151
                        minimum: 1024
                        type: integer
                      portName:
                        description: The name of the exporter's container port. The
                          default is jmx-exporter.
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
                description: The labels that a node must have to run any pod of the
                  job.
                type: object
              proxyUser:
                description: The Hadoop user on whose behalf the job acts.
                type: string
              pythonVersion:
                description: The major version of Python. Only Spark 3.0 and earlier
                  read it.
                enum:
                - "2"
                - "3"
                type: string
              restartPolicy:
                description: Whether and when the job is restarted after an attempt
                  ends.
                properties:
                  onFailureRetries:
                    description: With OnFailure, how many times a job that ran and
                      failed is retried. The default is 0.
                    format: int32
                    minimum: 0
                    type: integer
                  onFailureRetryInterval:
                    description: Seconds to wait before a failed job is retried. The
                      default is 5. The wait is multiplied by the number of consecutive
                      failures, but grows no further than 5 minutes.
                    format: int64
                    minimum: 1
                    type: integer
                  onSubmissionFailureRetries:
                    description: With OnFailure, how many times in a row a failed
                      submission is retried. The default is 0.
                    format: int32
                    minimum: 0
                    type: integer
                  onSubmissionFailureRetryInterval:
                    description: Seconds to wait before a failed submission is retried.
                      The default is 5. The wait grows as for onFailureRetryInterval.
                    format: int64
                    minimum: 1
                    type: integer
                  type:
                    description: When to restart the job. The default is Never. Always
                      also restarts a job that succeeded, and has no limit.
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
                description: Spark settings, as spark-submit's --conf takes them.
                  The fields of driver and executor override them.
                type: object
              sparkConfigMap:
                description: The name of a ConfigMap that every pod mounts at /etc/spark/conf,
                  as its SPARK_CONF_DIR.
                type: string
              sparkUIOptions:
                description: Settings for the Service and Ingress of Spark's UI, which
                  exist while the job runs.
                properties:
                  ingressAnnotations:
                    additionalProperties:
                      type: string
                    description: Annotations for the Ingress. The default is the operator's
                      --ingress-annotations.
                    type: object
                  ingressTLS:
                    description: The Ingress's TLS entries. The default is the operator's
                      --ingress-tls.
                    items:
                      type: object
                      x-kubernetes-preserve-unknown-fields: true
                    type: array
                  ingressURLFormat:
                    description: The Ingress's URL, which may contain {{$appName}},
                      {{$appNamespace}} and {{$appId}}. For the UI, the default is
                      the operator's --ingress-url-format. With no URL, there is no
                      Ingress.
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
                    description: The Service's port. For the UI, the default is spark.ui.port,
                      or 4040. In driverIngressOptions it is required, and is also
                      the driver's port.
                    format: int32
                    type: integer
                  servicePortName:
                    description: The name of the Service's port. The default is spark-driver-ui-port
                      for the UI, or else driver-ing-PORT.
                    type: string
                  serviceType:
                    description: The Service's type. The default is ClusterIP.
                    type: string
                type: object
              sparkVersion:
                description: The Spark release in the image, such as 4.2.0. It selects
                  that release's rules for building pods.
                type: string
              suspend:
                description: While true, the job does not start, and a running job
                  is stopped. When it is resumed it starts from the beginning. The
                  default is false.
                type: boolean
              timeToLiveSeconds:
                description: Seconds after the job's final attempt ends at which this
                  object is deleted. By default it is kept, unless the operator has
                  --default-time-to-live-seconds.
                format: int64
                type: integer
              type:
                description: The job's language. As with spark-submit, the extension
                  of mainApplicationFile decides how the job is run.
                enum:
                - Java
                - Python
                - Scala
                - R
                type: string
              volumes:
                description: Volumes for the pods. A pod gets only those that one
                  of its containers mounts.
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
                    description: Why the job failed. A line that starts with "Note:"
                      says what the job is waiting for.
                    type: string
                  state:
                    description: The state, such as SUBMITTED or RUNNING. COMPLETED
                      and FAILED are final, until the spec is edited.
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
                description: 'Each executor''s state by pod name: PENDING, RUNNING,
                  COMPLETED or FAILED. If there are too many to list, those that have
                  ended are dropped first.'
                type: object
              lastSubmissionAttemptTime:
                description: When this attempt was submitted.
                format: date-time
                type: string
              sparkApplicationId:
                description: Spark's id for this attempt.
                type: string
              submissionAttempts:
                description: How many attempts there have been since the spec was
                  last edited.
                format: int32
                type: integer
              submissionID:
                description: The id of this attempt, which is also a label on its
                  pods. The operator encodes its retry counters in it.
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
    argocd.argoproj.io/sync-options: Prune=false,Delete=false
    helm.sh/resource-policy: keep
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
    - jsonPath: .spec.schedule
      name: Schedule
      type: string
    - jsonPath: .spec.timeZone
      name: TimeZone
      type: string
    - jsonPath: .spec.suspend
      name: Suspend
      type: string
    - jsonPath: .status.lastRun
      name: Last Run
      type: date
    - jsonPath: .status.lastRunName
      name: Last Run Name
      type: string
    - jsonPath: .metadata.creationTimestamp
      name: Age
      type: date
    name: v1beta2
    schema:
      openAPIV3Schema:
        description: Creates a SparkApplication each time that its schedule is due.
        properties:
          spec:
            description: The job to run, and when. An edit takes effect at once, and
              leaves existing runs as they are.
            properties:
              concurrencyPolicy:
                description: What to do when a run is due while another has not ended.
                  Allow, the default, starts it anyway. Forbid waits for the old run
                  to end. Replace deletes the old run first.
                type: string
              failedRunHistoryLimit:
                description: How many failed runs are kept. The default is 1.
                format: int32
                type: integer
              schedule:
                description: 'When runs start: five cron fields, a shorthand such
                  as @daily, or an interval such as @every 1h30m. A leading CRON_TZ=
                  and a zone overrides timeZone.'
                type: string
              successfulRunHistoryLimit:
                description: How many completed runs are kept. The default is 1.
                format: int32
                type: integer
              suspend:
                description: While true, no run is started or deleted. An overdue
                  run starts when the schedule is resumed. The default is false.
                type: boolean
              template:
                description: The spec of the SparkApplication that is created for
                  each run. In its values, {{SCHEDULED_DATE}} and {{SCHEDULED_TIME}}
                  become the date and the time at which the run was due.
                properties:
                  arguments:
                    description: The job's command-line arguments.
                    items:
                      type: string
                    type: array
                  batchScheduler:
                    description: The scheduler for all pods of the job. With Volcano,
                      YuniKorn or the scheduler plugins, they are gang-scheduled.
                    type: string
                  batchSchedulerOptions:
                    description: The queue, priority and resources for gang scheduling.
                    properties:
                      priorityClassName:
                        description: The priority class of Volcano's PodGroup.
                        type: string
                      queue:
                        description: The Volcano or YuniKorn queue to submit the job
                          to.
                        type: string
                      resources:
                        additionalProperties:
                          x-kubernetes-int-or-string: true
                        description: The resources that the PodGroup waits for. The
                          default is what the driver and the initial executors request.
                        type: object
                    type: object
                  deps:
                    description: Dependencies that the driver fetches and hands to
                      its executors.
                    properties:
                      archives:
                        description: Archives to unpack in each executor's working
                          folder.
                        items:
                          type: string
                        type: array
                      excludePackages:
                        description: Maven packages to leave out when dependencies
                          are resolved, each as group:artifact.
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
                        description: Extra Maven repositories to look for packages
                          in.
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
                        description: The CPU limit, such as 2 or 1500m. By default
                          there is none.
                        type: string
                      coreRequest:
                        description: The CPU request, such as 500m. The default is
                          the value of cores.
                        type: string
                      cores:
                        description: The number of cores that Spark uses. It is also
                          the CPU request, unless coreRequest is set. The default
                          is 1.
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
                        description: ConfigMaps and Secrets whose keys all become
                          environment variables.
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
                        description: Environment variables, by name, that each take
                          their value from a key of a Secret.
                        type: object
                      envVars:
                        additionalProperties:
                          type: string
                        description: Environment variables as a map of names to values.
                          Prefer env.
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
                        description: If true, the pod uses its node's network, with
                          the DNS policy ClusterFirstWithHostNet.
                        type: boolean
                      image:
                        description: The image for this role, in place of spec.image.
                        type: string
                      initContainers:
                        description: Containers that run before Spark's container
                          starts.
                        items:
                          type: object
                          x-kubernetes-preserve-unknown-fields: true
                        type: array
                      javaOptions:
                        description: Extra options for the JVM, separated by spaces.
                        type: string
                      kubernetesMaster:
                        description: The URL of the API server that the driver asks
                          for executors. The default is that of its own cluster.
                        type: string
                      labels:
                        additionalProperties:
                          type: string
                        description: Labels for the pod. It also gets this object's
                          labels.
                        type: object
                      lifecycle:
                        description: The postStart and preStop hooks of Spark's container.
                        type: object
                        x-kubernetes-preserve-unknown-fields: true
                      memory:
                        description: The JVM's heap size, such as 512m or 4g. The
                          default is 1g.
                        type: string
                      memoryLimit:
                        description: The memory limit, such as 6g. The default is
                          the request. Executors are resized to it, from Kubernetes
                          1.33.
                        type: string
                      memoryOverhead:
                        description: The memory to request beyond the heap, such as
                          1g. By default memoryOverheadFactor sets it, to at least
                          384m.
                        type: string
                      nodeSelector:
                        additionalProperties:
                          type: string
                        description: The labels that a node must have to run this
                          pod, in addition to spec.nodeSelector.
                        type: object
                      podName:
                        description: The driver pod's name. The default is this object's
                          name followed by -driver.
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
                              description: The port's name, by which a Service can
                                refer to it.
                              type: string
                            protocol:
                              description: 'The port''s protocol: TCP, UDP or SCTP.'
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
                        description: The pod's scheduler. batchScheduler overrides
                          it.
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
                              description: Generic only mounts the Secret. GCPServiceAccount
                                also points GOOGLE_APPLICATION_CREDENTIALS at its
                                key.json, and HadoopDelegationToken points HADOOP_TOKEN_FILE_LOCATION
                                at its hadoop.token.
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
                        description: The pod's service account. The driver's must
                          be allowed to create pods.
                        type: string
                      serviceAnnotations:
                        additionalProperties:
                          type: string
                        description: Annotations for the Service through which executors
                          reach the driver.
                        type: object
                      serviceLabels:
                        additionalProperties:
                          type: string
                        description: Labels for the Service through which executors
                          reach the driver.
                        type: object
                      shareProcessNamespace:
                        description: If true, the pod's containers see each other's
                          processes.
                        type: boolean
                      sidecars:
                        description: Containers that run beside Spark's container.
                        items:
                          type: object
                          x-kubernetes-preserve-unknown-fields: true
                        type: array
                      template:
                        description: The pod template to build the pod from. The other
                          fields here override it.
                        type: object
                        x-kubernetes-preserve-unknown-fields: true
                      terminationGracePeriodSeconds:
                        description: Seconds that the pod may take to stop before
                          it is killed.
                        format: int64
                        type: integer
                      tolerations:
                        description: The pod's tolerations.
                        items:
                          type: object
                          x-kubernetes-preserve-unknown-fields: true
                        type: array
                      volumeMounts:
                        description: Volumes to mount in Spark's container. A volume
                          named spark-local-dir-* becomes Spark's scratch space.
                        items:
                          type: object
                          x-kubernetes-preserve-unknown-fields: true
                        type: array
                    type: object
                  driverIngressOptions:
                    description: Exposes more ports of the driver. Each entry creates
                      a Service and, with ingressURLFormat, an Ingress.
                    items:
                      properties:
                        ingressAnnotations:
                          additionalProperties:
                            type: string
                          description: Annotations for the Ingress. The default is
                            the operator's --ingress-annotations.
                          type: object
                        ingressTLS:
                          description: The Ingress's TLS entries. The default is the
                            operator's --ingress-tls.
                          items:
                            type: object
                            x-kubernetes-preserve-unknown-fields: true
                          type: array
                        ingressURLFormat:
                          description: The Ingress's URL, which may contain {{$appName}},
                            {{$appNamespace}} and {{$appId}}. For the UI, the default
                            is the operator's --ingress-url-format. With no URL, there
                            is no Ingress.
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
                          description: The Service's port. For the UI, the default
                            is spark.ui.port, or 4040. In driverIngressOptions it
                            is required, and is also the driver's port.
                          format: int32
                          type: integer
                        servicePortName:
                          description: The name of the Service's port. The default
                            is spark-driver-ui-port for the UI, or else driver-ing-PORT.
                          type: string
                        serviceType:
                          description: The Service's type. The default is ClusterIP.
                          type: string
                      type: object
                    type: array
                  driverPodDisruptionBudget:
                    description: If true, a PodDisruptionBudget keeps a node drain
                      from evicting the driver. The default is false.
                    type: boolean
                  dynamicAllocation:
                    description: Lets Spark adjust the number of executors to the
                      load.
                    properties:
                      enabled:
                        description: If true, Spark adds and removes executors. Otherwise
                          the other fields here have no effect.
                        type: boolean
                      initialExecutors:
                        description: The number of executors to start with. The default
                          is minExecutors, or executor.instances if that is larger.
                        format: int32
                        type: integer
                      maxExecutors:
                        description: The most executors that Spark asks for. By default
                          there is no limit.
                        format: int32
                        type: integer
                      minExecutors:
                        description: The fewest executors that Spark keeps. The default
                          is 0.
                        format: int32
                        type: integer
                      shuffleTrackingEnabled:
                        description: Whether Spark keeps an idle executor while it
                          holds shuffle data. The default is true.
                        type: boolean
                      shuffleTrackingTimeout:
                        description: Milliseconds for which an idle executor is kept
                          for its shuffle data.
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
                        description: The CPU limit, such as 2 or 1500m. By default
                          there is none.
                        type: string
                      coreRequest:
                        description: The CPU request, such as 500m. The default is
                          the value of cores.
                        type: string
                      cores:
                        description: The number of cores that Spark uses. It is also
                          the CPU request, unless coreRequest is set. The default
                          is 1.
                        format: int32
                        minimum: 1
                        type: integer
                      deleteOnTermination:
                        description: Whether Spark deletes an executor's pod once
                          it has ended. The default is true.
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
                        description: ConfigMaps and Secrets whose keys all become
                          environment variables.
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
                        description: Environment variables, by name, that each take
                          their value from a key of a Secret.
                        type: object
                      envVars:
                        additionalProperties:
                          type: string
                        description: Environment variables as a map of names to values.
                          Prefer env.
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
                        description: If true, the pod uses its node's network, with
                          the DNS policy ClusterFirstWithHostNet.
                        type: boolean
                      image:
                        description: The image for this role, in place of spec.image.
                        type: string
                      initContainers:
                        description: Containers that run before Spark's container
                          starts.
                        items:
                          type: object
                          x-kubernetes-preserve-unknown-fields: true
                        type: array
                      instances:
                        description: The number of executors. Without dynamic allocation,
                          the default is 1.
                        format: int32
                        minimum: 1
                        type: integer
                      javaOptions:
                        description: Extra options for the JVM, separated by spaces.
                        type: string
                      labels:
                        additionalProperties:
                          type: string
                        description: Labels for the pod. It also gets this object's
                          labels.
                        type: object
                      lifecycle:
                        description: The postStart and preStop hooks of Spark's container.
                        type: object
                        x-kubernetes-preserve-unknown-fields: true
                      memory:
                        description: The JVM's heap size, such as 512m or 4g. The
                          default is 1g.
                        type: string
                      memoryLimit:
                        description: The memory limit, such as 6g. The default is
                          the request. Executors are resized to it, from Kubernetes
                          1.33.
                        type: string
                      memoryOverhead:
                        description: The memory to request beyond the heap, such as
                          1g. By default memoryOverheadFactor sets it, to at least
                          384m.
                        type: string
                      nodeSelector:
                        additionalProperties:
                          type: string
                        description: The labels that a node must have to run this
                          pod, in addition to spec.nodeSelector.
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
                              description: The port's name, by which a Service can
                                refer to it.
                              type: string
                            protocol:
                              description: 'The port''s protocol: TCP, UDP or SCTP.'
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
                        description: The pod's scheduler. batchScheduler overrides
                          it.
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
                              description: Generic only mounts the Secret. GCPServiceAccount
                                also points GOOGLE_APPLICATION_CREDENTIALS at its
                                key.json, and HadoopDelegationToken points HADOOP_TOKEN_FILE_LOCATION
                                at its hadoop.token.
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
                        description: The pod's service account. The driver's must
                          be allowed to create pods.
                        type: string
                      shareProcessNamespace:
                        description: If true, the pod's containers see each other's
                          processes.
                        type: boolean
                      sidecars:
                        description: Containers that run beside Spark's container.
                        items:
                          type: object
                          x-kubernetes-preserve-unknown-fields: true
                        type: array
                      template:
                        description: The pod template to build the pod from. The other
                          fields here override it.
                        type: object
                        x-kubernetes-preserve-unknown-fields: true
                      terminationGracePeriodSeconds:
                        description: Seconds that the pod may take to stop before
                          it is killed.
                        format: int64
                        type: integer
                      tolerations:
                        description: The pod's tolerations.
                        items:
                          type: object
                          x-kubernetes-preserve-unknown-fields: true
                        type: array
                      volumeMounts:
                        description: Volumes to mount in Spark's container. A volume
                          named spark-local-dir-* becomes Spark's scratch space.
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
                    description: The name of a ConfigMap that every pod mounts at
                      /etc/hadoop/conf, as its HADOOP_CONF_DIR.
                    type: string
                  image:
                    description: The image of the driver and the executors.
                    type: string
                  imagePullPolicy:
                    description: 'When images are pulled: Always, IfNotPresent (the
                      default) or Never.'
                    type: string
                  imagePullSecrets:
                    description: The names of the Secrets to pull images with.
                    items:
                      type: string
                    type: array
                  mainApplicationFile:
                    description: The jar or script to run. The driver fetches it.
                      A path with no scheme is a path in the driver's container.
                    type: string
                  mainClass:
                    description: The class whose main method runs a Java or Scala
                      job.
                    type: string
                  memoryOverheadFactor:
                    description: The memory to request beyond the heap, as a fraction
                      of the heap. The default is 0.1, or 0.4 for Python and R.
                    type: string
                  mode:
                    default: cluster
                    description: Where the driver runs. Only cluster, the default,
                      is supported.
                    enum:
                    - cluster
                    - client
                    type: string
                  monitoring:
                    description: Exposes Spark's metrics to Prometheus through the
                      JMX exporter.
                    properties:
                      exposeDriverMetrics:
                        description: If true, the exporter runs in the driver.
                        type: boolean
                      exposeExecutorMetrics:
                        description: If true, the exporter runs in each executor.
                        type: boolean
                      metricsProperties:
                        description: The text of Spark's metrics.properties. The default
                          reports Spark's and the JVM's metrics over JMX.
                        type: string
                      metricsPropertiesFile:
                        description: The path of a metrics.properties in the image.
                          It overrides metricsProperties.
                        type: string
                      prometheus:
                        description: Settings for the JMX exporter. Without them,
                          the other fields of monitoring have no effect.
                        properties:
                          configFile:
                            description: The path of the exporter's configuration
                              in the image. It overrides configuration.
                            type: string
                          configuration:
                            description: The text of the exporter's configuration.
                              The default has rules for the driver's and executors'
                              metrics.
                            type: string
                          jmxExporterJar:
                            description: The path of the exporter's jar in the image.
                            type: string
                          port:
                            description: The port that the exporter listens on. The
                              default is 8090.
                            format: int32
                            maximum: 49151
                            minimum: 1024
                            type: integer
                          portName:
                            description: The name of the exporter's container port.
                              The default is jmx-exporter.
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
                    description: The labels that a node must have to run any pod of
                      the job.
                    type: object
                  proxyUser:
                    description: The Hadoop user on whose behalf the job acts.
                    type: string
                  pythonVersion:
                    description: The major version of Python. Only Spark 3.0 and earlier
                      read it.
                    enum:
                    - "2"
                    - "3"
                    type: string
                  restartPolicy:
                    description: Whether and when the job is restarted after an attempt
                      ends.
                    properties:
                      onFailureRetries:
                        description: With OnFailure, how many times a job that ran
                          and failed is retried. The default is 0.
                        format: int32
                        minimum: 0
                        type: integer
                      onFailureRetryInterval:
                        description: Seconds to wait before a failed job is retried.
                          The default is 5. The wait is multiplied by the number of
                          consecutive failures, but grows no further than 5 minutes.
                        format: int64
                        minimum: 1
                        type: integer
                      onSubmissionFailureRetries:
                        description: With OnFailure, how many times in a row a failed
                          submission is retried. The default is 0.
                        format: int32
                        minimum: 0
                        type: integer
                      onSubmissionFailureRetryInterval:
                        description: Seconds to wait before a failed submission is
                          retried. The default is 5. The wait grows as for onFailureRetryInterval.
                        format: int64
                        minimum: 1
                        type: integer
                      type:
                        description: When to restart the job. The default is Never.
                          Always also restarts a job that succeeded, and has no limit.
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
                    description: Spark settings, as spark-submit's --conf takes them.
                      The fields of driver and executor override them.
                    type: object
                  sparkConfigMap:
                    description: The name of a ConfigMap that every pod mounts at
                      /etc/spark/conf, as its SPARK_CONF_DIR.
                    type: string
                  sparkUIOptions:
                    description: Settings for the Service and Ingress of Spark's UI,
                      which exist while the job runs.
                    properties:
                      ingressAnnotations:
                        additionalProperties:
                          type: string
                        description: Annotations for the Ingress. The default is the
                          operator's --ingress-annotations.
                        type: object
                      ingressTLS:
                        description: The Ingress's TLS entries. The default is the
                          operator's --ingress-tls.
                        items:
                          type: object
                          x-kubernetes-preserve-unknown-fields: true
                        type: array
                      ingressURLFormat:
                        description: The Ingress's URL, which may contain {{$appName}},
                          {{$appNamespace}} and {{$appId}}. For the UI, the default
                          is the operator's --ingress-url-format. With no URL, there
                          is no Ingress.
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
                        description: The Service's port. For the UI, the default is
                          spark.ui.port, or 4040. In driverIngressOptions it is required,
                          and is also the driver's port.
                        format: int32
                        type: integer
                      servicePortName:
                        description: The name of the Service's port. The default is
                          spark-driver-ui-port for the UI, or else driver-ing-PORT.
                        type: string
                      serviceType:
                        description: The Service's type. The default is ClusterIP.
                        type: string
                    type: object
                  sparkVersion:
                    description: The Spark release in the image, such as 4.2.0. It
                      selects that release's rules for building pods.
                    type: string
                  suspend:
                    description: While true, the job does not start, and a running
                      job is stopped. When it is resumed it starts from the beginning.
                      The default is false.
                    type: boolean
                  timeToLiveSeconds:
                    description: Seconds after the job's final attempt ends at which
                      this object is deleted. By default it is kept, unless the operator
                      has --default-time-to-live-seconds.
                    format: int64
                    type: integer
                  type:
                    description: The job's language. As with spark-submit, the extension
                      of mainApplicationFile decides how the job is run.
                    enum:
                    - Java
                    - Python
                    - Scala
                    - R
                    type: string
                  volumes:
                    description: Volumes for the pods. A pod gets only those that
                      one of its containers mounts.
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
                description: The time zone of the schedule, such as Europe/Paris.
                  The default is the operator's time zone.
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
                description: The names of the completed runs that are kept, newest
                  first.
                items:
                  type: string
                type: array
              reason:
                description: What is wrong with the schedule, or what a run that is
                  due is waiting for.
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
    argocd.argoproj.io/sync-options: Prune=false,Delete=false
    helm.sh/resource-policy: keep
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
    - jsonPath: .metadata.creationTimestamp
      name: Age
      type: date
    - jsonPath: .status.state
      name: Status
      type: string
    - jsonPath: .status.server.podName
      name: PodName
      type: string
    name: v1alpha1
    schema:
      openAPIV3Schema:
        description: A Spark Connect server, kept running behind a Service until it
          is deleted.
        properties:
          spec:
            description: The server and its executors. An edit of anything but server.service
              replaces the server's pod, which ends its sessions.
            properties:
              dynamicAllocation:
                description: Lets Spark adjust the number of executors to the load.
                properties:
                  enabled:
                    description: If true, Spark adds and removes executors. Otherwise
                      the other fields here have no effect.
                    type: boolean
                  initialExecutors:
                    description: The number of executors to start with. The default
                      is minExecutors, or executor.instances if that is larger.
                    format: int32
                    type: integer
                  maxExecutors:
                    description: The most executors that Spark asks for. By default
                      there is no limit.
                    format: int32
                    type: integer
                  minExecutors:
                    description: The fewest executors that Spark keeps. The default
                      is 0.
                    format: int32
                    type: integer
                  shuffleTrackingEnabled:
                    description: Whether Spark keeps an idle executor while it holds
                      shuffle data. The default is true.
                    type: boolean
                  shuffleTrackingTimeout:
                    description: Milliseconds for which an idle executor is kept for
                      its shuffle data.
                    format: int64
                    type: integer
                type: object
              executor:
                description: Settings for each executor's pod.
                properties:
                  cores:
                    description: The number of cores for each executor. Spark's default
                      is 1.
                    format: int32
                    minimum: 1
                    type: integer
                  instances:
                    description: The number of executors. Spark's default is 2.
                    format: int32
                    minimum: 0
                    type: integer
                  memory:
                    description: Each executor's heap size, such as 4g. Spark's default
                      is 1g.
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
                description: The image of the server and the executors, unless their
                  template names one.
                type: string
              server:
                description: Settings for the server's pod and Service.
                properties:
                  cores:
                    description: The number of cores that Spark uses. It is also the
                      CPU request, unless the template sets an amount of CPU.
                    format: int32
                    minimum: 1
                    type: integer
                  memory:
                    description: The JVM's heap size, such as 2g. With Spark's overhead
                      it is also the memory request and limit, unless the template
                      sets an amount of memory.
                    type: string
                  service:
                    description: The metadata and spec to build the Service from.
                      Spark's ports are added to those given here.
                    type: object
                    x-kubernetes-preserve-unknown-fields: true
                  serviceAccount:
                    description: The server's service account, which must be allowed
                      to create pods. The default is the template's, or else the operator's
                      --default-service-account.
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
                      description: The status in words. A line that starts with "Note:"
                        says what the server is waiting for.
                      type: string
                    observedGeneration:
                      description: The generation of the spec that was last applied.
                      format: int64
                      type: integer
                    reason:
                      description: 'The reason for the status: ServerPodReady or ServerPodNotReady.'
                      type: string
                    status:
                      description: True if the server's pod is ready, and otherwise
                        False.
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
                description: When the status last recorded a change of the server
                  or its executors.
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
                    description: The name of the Service that clients connect to,
                      on port 15002.
                    type: string
                type: object
              startTime:
                description: When the server's pod was first requested.
                format: date-time
                type: string
              state:
                description: 'The server''s state: Ready, NotReady, Suspended, or
                  Failed if the spec is invalid.'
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
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: "firesteel"
  labels:
    app.kubernetes.io/instance: firesteel
    app.kubernetes.io/name: firesteel
    app.kubernetes.io/version: 0.1.0
rules:
  - apiGroups: [""]
    resources: [pods]
    verbs: [get, list, watch, create, patch, delete]
  - apiGroups: [""]
    resources: [pods/log]
    verbs: [get]
  - apiGroups: [""]
    resources: [events]
    verbs: [get, list, watch, create, patch]
  - apiGroups: [""]
    resources: [namespaces]
    verbs: [get]
  - apiGroups: [""]
    resources: [services]
    verbs: [get, list, watch, create, patch, delete]
  - apiGroups: [""]
    resources: [configmaps, persistentvolumeclaims]
    verbs: [get, list, create, patch, delete]
  - apiGroups: [networking.k8s.io]
    resources: [ingresses, networkpolicies]
    verbs: [get, list, create, patch, delete]
  - apiGroups: [policy]
    resources: [poddisruptionbudgets]
    verbs: [get, list, create, patch, delete]
  - apiGroups: [scheduling.volcano.sh]
    resources: [podgroups]
    verbs: [get, list, create, patch, delete]
  - apiGroups: [spark.apache.org]
    resources: [sparkapplications, sparkclusters]
    verbs: [list, watch, patch, delete]
  - apiGroups: [spark.apache.org]
    resources: [sparkapplications/status, sparkapplications/finalizers, sparkclusters/status, sparkclusters/finalizers]
    verbs: [update]
  - apiGroups: [gateway.networking.k8s.io]
    resources: [httproutes, grpcroutes]
    verbs: [get, list, create, patch, delete]
  - apiGroups: [apps]
    resources: [statefulsets]
    verbs: [get, list, watch, create, patch, delete]
  - apiGroups: [autoscaling]
    resources: [horizontalpodautoscalers]
    verbs: [get, list, watch, create, patch, delete]
  - apiGroups: [networking.k8s.io]
    resources: [networkpolicies]
    verbs: [watch]
  - apiGroups: [policy]
    resources: [poddisruptionbudgets]
    verbs: [watch]
  - apiGroups: [sparkoperator.k8s.io]
    resources: [sparkapplications]
    verbs: [list, watch, create, delete]
  - apiGroups: [sparkoperator.k8s.io]
    resources: [scheduledsparkapplications, sparkconnects]
    verbs: [list, watch]
  - apiGroups: [sparkoperator.k8s.io]
    resources:
      - sparkapplications/status
      - sparkapplications/finalizers
      - scheduledsparkapplications/status
      - scheduledsparkapplications/finalizers
      - sparkconnects/status
      - sparkconnects/finalizers
    verbs: [update]
  - apiGroups: [""]
    resources: [configmaps]
    verbs: [watch]
  - apiGroups: [""]
    resources: [pods/resize]
    verbs: [patch]
  - apiGroups: [scheduling.x-k8s.io]
    resources: [podgroups]
    verbs: [get, list, create, patch, delete]
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRoleBinding
metadata:
  name: "firesteel"
  labels:
    app.kubernetes.io/instance: firesteel
    app.kubernetes.io/name: firesteel
    app.kubernetes.io/version: 0.1.0
roleRef:
  apiGroup: rbac.authorization.k8s.io
  kind: ClusterRole
  name: "firesteel"
subjects:
  - kind: ServiceAccount
    name: "firesteel"
    namespace: "firesteel"
---
apiVersion: rbac.authorization.k8s.io/v1
kind: Role
metadata:
  name: "firesteel-lease"
  namespace: "firesteel"
  labels:
    app.kubernetes.io/instance: firesteel
    app.kubernetes.io/name: firesteel
    app.kubernetes.io/version: 0.1.0
rules:
  - apiGroups: [coordination.k8s.io]
    resources: [leases]
    verbs: [create]
  - apiGroups: [coordination.k8s.io]
    resources: [leases]
    resourceNames: ["firesteel"]
    verbs: [get, list, watch, update]
---
apiVersion: rbac.authorization.k8s.io/v1
kind: Role
metadata:
  name: "firesteel-driver"
  namespace: "default"
  labels:
    app.kubernetes.io/instance: firesteel
    app.kubernetes.io/name: firesteel
    app.kubernetes.io/version: 0.1.0
  annotations:
    argocd.argoproj.io/sync-options: Prune=false,Delete=false
    helm.sh/resource-policy: keep
rules:
  - apiGroups: [""]
    resources: [pods, services, configmaps, persistentvolumeclaims]
    verbs: [get, list, watch, create, update, patch, delete, deletecollection]
  - apiGroups: [apps]
    resources: [statefulsets, deployments, statefulsets/scale, deployments/scale]
    verbs: [get, list, watch, create, update, patch, delete]
---
apiVersion: rbac.authorization.k8s.io/v1
kind: RoleBinding
metadata:
  name: "firesteel-lease"
  namespace: "firesteel"
  labels:
    app.kubernetes.io/instance: firesteel
    app.kubernetes.io/name: firesteel
    app.kubernetes.io/version: 0.1.0
roleRef:
  apiGroup: rbac.authorization.k8s.io
  kind: Role
  name: "firesteel-lease"
subjects:
  - kind: ServiceAccount
    name: "firesteel"
    namespace: "firesteel"
---
apiVersion: rbac.authorization.k8s.io/v1
kind: RoleBinding
metadata:
  name: "firesteel-driver"
  namespace: "default"
  labels:
    app.kubernetes.io/instance: firesteel
    app.kubernetes.io/name: firesteel
    app.kubernetes.io/version: 0.1.0
  annotations:
    argocd.argoproj.io/sync-options: Prune=false,Delete=false
    helm.sh/resource-policy: keep
roleRef:
  apiGroup: rbac.authorization.k8s.io
  kind: Role
  name: "firesteel-driver"
subjects:
  - kind: ServiceAccount
    name: "spark"
    namespace: "default"
---
apiVersion: apps/v1
kind: Deployment
metadata:
  name: "firesteel"
  namespace: "firesteel"
  labels:
    app.kubernetes.io/instance: firesteel
    app.kubernetes.io/name: firesteel
    app.kubernetes.io/version: 0.1.0
  annotations:
    firesteel.dev/scope: '{"apis":["apache","kubeflow"],"namespaces":[]}'
spec:
  replicas: 2
  selector:
    matchLabels:
      app.kubernetes.io/component: operator
      app.kubernetes.io/instance: firesteel
      app.kubernetes.io/name: firesteel
  template:
    metadata:
      labels:
        app.kubernetes.io/component: operator
        app.kubernetes.io/instance: firesteel
        app.kubernetes.io/name: firesteel
        app.kubernetes.io/version: 0.1.0
      annotations:
        firesteel.dev/conf-checksum: 749b75345bf0c819e640cc685f0dd0fe66f4b5842963a1b47fcc77fe41803518
        prometheus.io/port: "19091"
        prometheus.io/scrape: "true"
    spec:
      enableServiceLinks: false
      securityContext:
        runAsNonRoot: true
        seccompProfile:
          type: RuntimeDefault
      serviceAccountName: firesteel
      topologySpreadConstraints:
      - labelSelector:
          matchLabels:
            app.kubernetes.io/component: operator
            app.kubernetes.io/instance: firesteel
            app.kubernetes.io/name: firesteel
        maxSkew: 1
        topologyKey: kubernetes.io/hostname
        whenUnsatisfiable: ScheduleAnyway
      containers:
        - name: operator
          image: "firesteel:0.1.0"
          imagePullPolicy: IfNotPresent
          resources:
            limits:
              memory: 512Mi
            requests:
              cpu: 50m
              memory: 64Mi
          securityContext:
            allowPrivilegeEscalation: false
            capabilities:
              drop:
              - ALL
            readOnlyRootFilesystem: true
          args:
            - operator
            - "--http-address=:19091"
            - "--instance=firesteel/firesteel"
            - "--kueue=false"
            - "--leader-elect=true"
            - "--leader-election-lock-name=firesteel"
            - "--leader-election-lock-namespace=firesteel"
          ports:
            - name: metrics
              containerPort: 19091
          readinessProbe:
            httpGet: {path: /readyz, port: metrics}
            periodSeconds: 5
            timeoutSeconds: 3
          livenessProbe:
            httpGet: {path: /healthz, port: metrics}
            timeoutSeconds: 5
