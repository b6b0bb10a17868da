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
    name: v1beta1
    schema:
      openAPIV3Schema:
        description: A Spark job, run in cluster mode and followed to its end.
        properties:
          spec:
            description: What to run, and how to treat its failures. Edits of suspend
              and applicationTolerations apply at once, and all others from the next
              attempt.
            properties:
              applicationTolerations:
                description: Restarts, timeouts, health thresholds and clean-up.
                properties:
                  applicationTimeoutConfig:
                    description: How long each step of starting and stopping may take.
                    properties:
                      driverReadyTimeoutMillis:
                        description: The time from then until the whole pod is ready.
                          The default is 300000; 0 sets no limit.
                        format: int64
                        type: integer
                      driverStartTimeoutMillis:
                        description: The time from creating the driver until Spark's
                          container has started. The default is 300000; 0 sets no
                          limit.
                        format: int64
                        type: integer
                      executorStartTimeoutMillis:
                        description: The time until the first executor is ready, and
                          again until initExecutors are. The default is 300000; 0
                          sets no limit.
                        format: int64
                        type: integer
                      forceTerminationGracePeriodMillis:
                        description: 'How long a deleted driver may take to terminate
                          before it is forced away. Unset, it never is: on a lost
                          node it may still be writing when its successor starts.'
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
                      never set how many Spark asks for.
                    properties:
                      initExecutors:
                        description: Ready executors needed before the job counts
                          as running. With 0, the default, executors are not counted
                          at all.
                        format: int64
                        type: integer
                      maxExecutors:
                        description: With fewer ready executors and no dynamic allocation,
                          it is RunningWithPartialCapacity.
                        format: int64
                        type: integer
                      minExecutors:
                        description: With fewer ready executors, a running job is
                          RunningWithBelowThresholdExecutors.
                        format: int64
                        type: integer
                    type: object
                  resourceRetainDurationMillis:
                    default: -1
                    description: How long kept resources stay. A negative value sets
                      no limit.
                    format: int64
                    type: integer
                  resourceRetainPolicy:
                    description: After which outcomes the driver and its companions
                      are kept. The default is Never. It applies only with the restart
                      policy Never.
                    enum:
                    - Never
                    - OnFailure
                    - Always
                    type: string
                  restartConfig:
                    description: Whether and when an attempt that has ended is followed
                      by another.
                    properties:
                      maxRestartAttempts:
                        description: The most restarts, whatever their cause. The
                          default is 3, which allows four runs.
                        format: int64
                        type: integer
                      maxRestartOnFailure:
                        description: The most restarts after failures in a row.
                        format: int64
                        type: integer
                      maxRestartOnSchedulingFailure:
                        description: The most restarts after SchedulingFailure in
                          a row, in place of maxRestartOnFailure.
                        format: int64
                        type: integer
                      restartBackoffMillis:
                        description: The pause before a restart. The default is 30000.
                        format: int64
                        type: integer
                      restartBackoffMillisForFailure:
                        description: The pause after a failure, in place of restartBackoffMillis.
                        format: int64
                        type: integer
                      restartBackoffMillisForSchedulingFailure:
                        description: The pause after SchedulingFailure, in place of
                          the other two.
                        format: int64
                        type: integer
                      restartCounterResetMillis:
                        default: -1
                        description: An attempt that lasts this long starts the counting
                          of restarts afresh. A negative value never does.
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
                    description: How long after its end the application itself is
                      deleted. A negative value keeps it.
                    format: int64
                    type: integer
                type: object
              configMapSpecs:
                description: ConfigMaps that exist for as long as an attempt does.
                  Mount them through a pod template.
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
                      description: Labels, in addition to the driver's.
                      type: object
                    name:
                      description: The ConfigMap's name. While an unrelated one has
                        that name, the job waits.
                      type: string
                  required:
                  - name
                  type: object
                type: array
              deploymentMode:
                description: Where the driver runs. Only ClusterMode, the default,
                  can run; ClientMode fails.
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
                description: Ways into the driver, each a Service with a Gateway API
                  GRPCRoute in front.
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
                description: Ways into the driver, each a Service with a Gateway API
                  HTTPRoute in front.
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
                description: Ways into the driver, each a Service with an Ingress
                  in front.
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
                    description: The metadata and spec that the pod starts from, with
                      any field that a pod may have. Spark runs in the container that
                      the setting podTemplateContainerName names, or else the first.
                    type: object
                    x-kubernetes-preserve-unknown-fields: true
                type: object
              executorSpec:
                description: Settings for each executor's pod.
                properties:
                  podTemplateSpec:
                    description: The metadata and spec that the pod starts from, with
                      any field that a pod may have. Spark runs in the container that
                      the setting podTemplateContainerName names, or else the first.
                    type: object
                    x-kubernetes-preserve-unknown-fields: true
                type: object
              files:
                description: Files for the working folder of the driver and each executor,
                  separated by commas.
                type: string
              jars:
                description: Jars, separated by commas. The first is the job's own.
                  Write local:// for one in the image.
                type: string
              mainClass:
                description: The class whose main method is the job. Python and R
                  jobs need none.
                type: string
              proxyUser:
                description: The Hadoop user on whose behalf the job acts.
                type: string
              pyFiles:
                description: Python files, separated by commas. Unless jars is set,
                  the first is the script to run.
                type: string
              runtimeVersions:
                description: The versions inside the image.
                properties:
                  jdkVersion:
                    description: Has no effect.
                    type: string
                  scalaVersion:
                    description: Has no effect.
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
                description: Spark settings, as spark-submit takes them. The image,
                  service account, cores and memory are set here.
                type: object
              sparkRFiles:
                description: R files, separated by commas. Unless jars or pyFiles
                  is set, the first is the script to run.
                type: string
              suspend:
                description: 'While true, the job has no pods: it is held before its
                  start, or stopped if it runs. It then starts afresh, with no restart
                  spent.'
                type: boolean
            required:
            - runtimeVersions
            type: object
          status:
            description: Where it stands and how it got there. An application's Succeeded
              and Failed soon give way to a final state, so read the outcome from
              the history.
            properties:
              currentAttemptSummary:
                description: The attempt that is running or ran last.
                properties:
                  attemptInfo:
                    description: The attempt's number, and what the restart limits
                      count.
                    properties:
                      failureRestartCounter:
                        description: Failures in a row.
                        format: int64
                        type: integer
                      id:
                        description: Counts attempts from 0, and never goes back.
                        format: int64
                        type: integer
                      restartCounter:
                        description: Restarts so far, which maxRestartAttempts limits.
                        format: int64
                        type: integer
                      schedulingFailureRestartCounter:
                        description: Outcomes of SchedulingFailure in a row.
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
                          description: Why. A line that starts with "Note:" says what
                            it is waiting for.
                          type: string
                        suspendReason:
                          description: 'On Suspended: whether spec.suspend stopped
                            it, or the loss of its quota.'
                          enum:
                          - SpecSuspend
                          - KueueEviction
                          type: string
                      type: object
                    description: The states of an earlier attempt.
                    type: object
                type: object
              currentState:
                description: The history's newest entry.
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
                    description: Why. A line that starts with "Note:" says what it
                      is waiting for.
                    type: string
                  suspendReason:
                    description: 'On Suspended: whether spec.suspend stopped it, or
                      the loss of its quota.'
                    enum:
                    - SpecSuspend
                    - KueueEviction
                    type: string
                type: object
              previousAttemptSummary:
                description: The attempt before that, with its history.
                properties:
                  attemptInfo:
                    description: The attempt's number, and what the restart limits
                      count.
                    properties:
                      failureRestartCounter:
                        description: Failures in a row.
                        format: int64
                        type: integer
                      id:
                        description: Counts attempts from 0, and never goes back.
                        format: int64
                        type: integer
                      restartCounter:
                        description: Restarts so far, which maxRestartAttempts limits.
                        format: int64
                        type: integer
                      schedulingFailureRestartCounter:
                        description: Outcomes of SchedulingFailure in a row.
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
                          description: Why. A line that starts with "Note:" says what
                            it is waiting for.
                          type: string
                        suspendReason:
                          description: 'On Suspended: whether spec.suspend stopped
                            it, or the loss of its quota.'
                          enum:
                          - SpecSuspend
                          - KueueEviction
                          type: string
                      type: object
                    description: The states of an earlier attempt.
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
                      description: Why. A line that starts with "Note:" says what
                        it is waiting for.
                      type: string
                    suspendReason:
                      description: 'On Suspended: whether spec.suspend stopped it,
                        or the loss of its quota.'
                      enum:
                      - SpecSuspend
                      - KueueEviction
                      type: string
                  type: object
                description: The current attempt's states, under keys that count up
                  from "0". Past 64 entries, ones in the middle are dropped.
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
            description: What to run, and how to treat its failures. Edits of suspend
              and applicationTolerations apply at once, and all others from the next
              attempt.
            properties:
              applicationTolerations:
                description: Restarts, timeouts, health thresholds and clean-up.
                properties:
                  applicationTimeoutConfig:
                    description: How long each step of starting and stopping may take.
                    properties:
                      driverReadyTimeoutMillis:
                        description: The time from then until the whole pod is ready.
                          The default is 300000; 0 sets no limit.
                        format: int64
                        type: integer
                      driverStartTimeoutMillis:
                        description: The time from creating the driver until Spark's
                          container has started. The default is 300000; 0 sets no
                          limit.
                        format: int64
                        type: integer
                      executorStartTimeoutMillis:
                        description: The time until the first executor is ready, and
                          again until initExecutors are. The default is 300000; 0
                          sets no limit.
                        format: int64
                        type: integer
                      forceTerminationGracePeriodMillis:
                        description: 'How long a deleted driver may take to terminate
                          before it is forced away. Unset, it never is: on a lost
                          node it may still be writing when its successor starts.'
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
                      never set how many Spark asks for.
                    properties:
                      initExecutors:
                        description: Ready executors needed before the job counts
                          as running. With 0, the default, executors are not counted
                          at all.
                        format: int64
                        type: integer
                      maxExecutors:
                        description: With fewer ready executors and no dynamic allocation,
                          it is RunningWithPartialCapacity.
                        format: int64
                        type: integer
                      minExecutors:
                        description: With fewer ready executors, a running job is
                          RunningWithBelowThresholdExecutors.
                        format: int64
                        type: integer
                    type: object
                  resourceRetainDurationMillis:
                    default: -1
                    description: How long kept resources stay. A negative value sets
                      no limit.
                    format: int64
                    type: integer
                  resourceRetainPolicy:
                    description: After which outcomes the driver and its companions
                      are kept. The default is Never. It applies only with the restart
                      policy Never.
                    enum:
                    - Never
                    - OnFailure
                    - Always
                    type: string
                  restartConfig:
                    description: Whether and when an attempt that has ended is followed
                      by another.
                    properties:
                      maxRestartAttempts:
                        description: The most restarts, whatever their cause. The
                          default is 3, which allows four runs.
                        format: int64
                        type: integer
                      maxRestartOnFailure:
                        description: The most restarts after failures in a row.
                        format: int64
                        type: integer
                      maxRestartOnSchedulingFailure:
                        description: The most restarts after SchedulingFailure in
                          a row, in place of maxRestartOnFailure.
                        format: int64
                        type: integer
                      restartBackoffMillis:
                        description: The pause before a restart. The default is 30000.
                        format: int64
                        type: integer
                      restartBackoffMillisForFailure:
                        description: The pause after a failure, in place of restartBackoffMillis.
                        format: int64
                        type: integer
                      restartBackoffMillisForSchedulingFailure:
                        description: The pause after SchedulingFailure, in place of
                          the other two.
                        format: int64
                        type: integer
                      restartCounterResetMillis:
                        default: -1
                        description: An attempt that lasts this long starts the counting
                          of restarts afresh. A negative value never does.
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
                    description: How long after its end the application itself is
                      deleted. A negative value keeps it.
                    format: int64
                    type: integer
                type: object
              configMapSpecs:
                description: ConfigMaps that exist for as long as an attempt does.
                  Mount them through a pod template.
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
                      description: Labels, in addition to the driver's.
                      type: object
                    name:
                      description: The ConfigMap's name. While an unrelated one has
                        that name, the job waits.
                      type: string
                  required:
                  - name
                  type: object
                type: array
              deploymentMode:
                description: Where the driver runs. Only ClusterMode, the default,
                  can run; ClientMode fails.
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
                description: Ways into the driver, each a Service with a Gateway API
                  GRPCRoute in front.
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
                description: Ways into the driver, each a Service with a Gateway API
                  HTTPRoute in front.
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
                description: Ways into the driver, each a Service with an Ingress
                  in front.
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
                    description: The metadata and spec that the pod starts from, with
                      any field that a pod may have. Spark runs in the container that
                      the setting podTemplateContainerName names, or else the first.
                    type: object
                    x-kubernetes-preserve-unknown-fields: true
                type: object
              executorSpec:
                description: Settings for each executor's pod.
                properties:
                  podTemplateSpec:
                    description: The metadata and spec that the pod starts from, with
                      any field that a pod may have. Spark runs in the container that
                      the setting podTemplateContainerName names, or else the first.
                    type: object
                    x-kubernetes-preserve-unknown-fields: true
                type: object
              files:
                description: Files for the working folder of the driver and each executor,
                  separated by commas.
                type: string
              jars:
                description: Jars, separated by commas. The first is the job's own.
                  Write local:// for one in the image.
                type: string
              mainClass:
                description: The class whose main method is the job. Python and R
                  jobs need none.
                type: string
              proxyUser:
                description: The Hadoop user on whose behalf the job acts.
                type: string
              pyFiles:
                description: Python files, separated by commas. Unless jars is set,
                  the first is the script to run.
                type: string
              runtimeVersions:
                description: The versions inside the image.
                properties:
                  jdkVersion:
                    description: Has no effect.
                    type: string
                  scalaVersion:
                    description: Has no effect.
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
                description: Spark settings, as spark-submit takes them. The image,
                  service account, cores and memory are set here.
                type: object
              sparkRFiles:
                description: R files, separated by commas. Unless jars or pyFiles
                  is set, the first is the script to run.
                type: string
              suspend:
                description: 'While true, the job has no pods: it is held before its
                  start, or stopped if it runs. It then starts afresh, with no restart
                  spent.'
                type: boolean
            required:
            - runtimeVersions
            type: object
          status:
            description: Where it stands and how it got there. An application's Succeeded
              and Failed soon give way to a final state, so read the outcome from
              the history.
            properties:
              currentAttemptSummary:
                description: The attempt that is running or ran last.
                properties:
                  attemptInfo:
                    description: The attempt's number, and what the restart limits
                      count.
                    properties:
                      failureRestartCounter:
                        description: Failures in a row.
                        format: int64
                        type: integer
                      id:
                        description: Counts attempts from 0, and never goes back.
                        format: int64
                        type: integer
                      restartCounter:
                        description: Restarts so far, which maxRestartAttempts limits.
                        format: int64
                        type: integer
                      schedulingFailureRestartCounter:
                        description: Outcomes of SchedulingFailure in a row.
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
                          description: Why. A line that starts with "Note:" says what
                            it is waiting for.
                          type: string
                        suspendReason:
                          description: 'On Suspended: whether spec.suspend stopped
                            it, or the loss of its quota.'
                          enum:
                          - SpecSuspend
                          - KueueEviction
                          type: string
                      type: object
                    description: The states of an earlier attempt.
                    type: object
                type: object
              currentState:
                description: The history's newest entry.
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
                    description: Why. A line that starts with "Note:" says what it
                      is waiting for.
                    type: string
                  suspendReason:
                    description: 'On Suspended: whether spec.suspend stopped it, or
                      the loss of its quota.'
                    enum:
                    - SpecSuspend
                    - KueueEviction
                    type: string
                type: object
              previousAttemptSummary:
                description: The attempt before that, with its history.
                properties:
                  attemptInfo:
                    description: The attempt's number, and what the restart limits
                      count.
                    properties:
                      failureRestartCounter:
                        description: Failures in a row.
                        format: int64
                        type: integer
                      id:
                        description: Counts attempts from 0, and never goes back.
                        format: int64
                        type: integer
                      restartCounter:
                        description: Restarts so far, which maxRestartAttempts limits.
                        format: int64
                        type: integer
                      schedulingFailureRestartCounter:
                        description: Outcomes of SchedulingFailure in a row.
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
                          description: Why. A line that starts with "Note:" says what
                            it is waiting for.
                          type: string
                        suspendReason:
                          description: 'On Suspended: whether spec.suspend stopped
                            it, or the loss of its quota.'
                          enum:
                          - SpecSuspend
                          - KueueEviction
                          type: string
                      type: object
                    description: The states of an earlier attempt.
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
                      description: Why. A line that starts with "Note:" says what
                        it is waiting for.
                      type: string
                    suspendReason:
                      description: 'On Suspended: whether spec.suspend stopped it,
                        or the loss of its quota.'
                      enum:
                      - SpecSuspend
                      - KueueEviction
                      type: string
                  type: object
                description: The current attempt's states, under keys that count up
                  from "0". Past 64 entries, ones in the middle are dropped.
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
    name: v1beta1
    schema:
      openAPIV3Schema:
        description: A standalone Spark master and its workers, kept running until
          they are suspended or deleted.
        properties:
          spec:
            description: What the cluster consists of. An edit is rolled out, and
              replaces the pods that it changes.
            properties:
              clusterTolerations:
                description: The cluster's size.
                properties:
                  instanceConfig:
                    description: How many workers there are. With minWorkers below
                      maxWorkers, an autoscaler decides.
                    properties:
                      initWorkers:
                        description: The number of workers or, with an autoscaler,
                          the number to start with.
                        format: int64
                        type: integer
                      maxWorkers:
                        description: The most that the autoscaler asks for.
                        format: int64
                        type: integer
                      minWorkers:
                        description: The fewest that the autoscaler leaves. Above
                          zero, a disruption budget keeps one available.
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
                description: What the master's StatefulSet and Service start from.
                properties:
                  serviceMetadata:
                    description: Labels and annotations for the Service.
                    type: object
                    x-kubernetes-preserve-unknown-fields: true
                  serviceSpec:
                    description: Any fields of a headless Service's spec. Spark's
                      ports are added to its own.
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
                description: The versions inside the image.
                properties:
                  jdkVersion:
                    description: Has no effect.
                    type: string
                  scalaVersion:
                    description: Has no effect.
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
                description: Spark settings for the master and the workers. The image
                  is set here.
                type: object
              suspend:
                description: While true, the cluster has no pods. Its Services stay.
                type: boolean
              workerSpec:
                description: What the workers' StatefulSet, Service and autoscaler
                  start from.
                properties:
                  horizontalPodAutoscalerSpec:
                    description: The autoscaler's metrics and behavior. The default
                      aims at 30% of the workers' CPU request.
                    type: object
                    x-kubernetes-preserve-unknown-fields: true
                  serviceMetadata:
                    description: Labels and annotations for the Service.
                    type: object
                    x-kubernetes-preserve-unknown-fields: true
                  serviceSpec:
                    description: Any fields of a headless Service's spec. Spark's
                      port is added to its own.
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
            description: Where it stands and how it got there. An application's Succeeded
              and Failed soon give way to a final state, so read the outcome from
              the history.
            properties:
              currentAttemptSummary:
                description: The attempt that is running or ran last.
                properties:
                  attemptInfo:
                    description: The attempt's number, and what the restart limits
                      count.
                    properties:
                      id:
                        description: Counts attempts from 0, and never goes back.
                        format: int64
                        type: integer
                      restartCounter:
                        description: Restarts so far, which maxRestartAttempts limits.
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
                          description: Why. A line that starts with "Note:" says what
                            it is waiting for.
                          type: string
                        suspendReason:
                          description: 'On Suspended: whether spec.suspend stopped
                            it, or the loss of its quota.'
                          enum:
                          - SpecSuspend
                          - KueueEviction
                          type: string
                      type: object
                    description: The states of an earlier attempt.
                    type: object
                type: object
              currentState:
                description: The history's newest entry.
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
                    description: Why. A line that starts with "Note:" says what it
                      is waiting for.
                    type: string
                  suspendReason:
                    description: 'On Suspended: whether spec.suspend stopped it, or
                      the loss of its quota.'
                    enum:
                    - SpecSuspend
                    - KueueEviction
                    type: string
                type: object
              previousAttemptSummary:
                description: The attempt before that, with its history.
                properties:
                  attemptInfo:
                    description: The attempt's number, and what the restart limits
                      count.
                    properties:
                      id:
                        description: Counts attempts from 0, and never goes back.
                        format: int64
                        type: integer
                      restartCounter:
                        description: Restarts so far, which maxRestartAttempts limits.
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
                          description: Why. A line that starts with "Note:" says what
                            it is waiting for.
                          type: string
                        suspendReason:
                          description: 'On Suspended: whether spec.suspend stopped
                            it, or the loss of its quota.'
                          enum:
                          - SpecSuspend
                          - KueueEviction
                          type: string
                      type: object
                    description: The states of an earlier attempt.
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
                      description: Why. A line that starts with "Note:" says what
                        it is waiting for.
                      type: string
                    suspendReason:
                      description: 'On Suspended: whether spec.suspend stopped it,
                        or the loss of its quota.'
                      enum:
                      - SpecSuspend
                      - KueueEviction
                      type: string
                  type: object
                description: The current attempt's states, under keys that count up
                  from "0". Past 64 entries, ones in the middle are dropped.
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
            description: What the cluster consists of. An edit is rolled out, and
              replaces the pods that it changes.
            properties:
              clusterTolerations:
                description: The cluster's size.
                properties:
                  instanceConfig:
                    description: How many workers there are. With minWorkers below
                      maxWorkers, an autoscaler decides.
                    properties:
                      initWorkers:
                        description: The number of workers or, with an autoscaler,
                          the number to start with.
                        format: int64
                        type: integer
                      maxWorkers:
                        description: The most that the autoscaler asks for.
                        format: int64
                        type: integer
                      minWorkers:
                        description: The fewest that the autoscaler leaves. Above
                          zero, a disruption budget keeps one available.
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
                description: What the master's StatefulSet and Service start from.
                properties:
                  serviceMetadata:
                    description: Labels and annotations for the Service.
                    type: object
                    x-kubernetes-preserve-unknown-fields: true
                  serviceSpec:
                    description: Any fields of a headless Service's spec. Spark's
                      ports are added to its own.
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
                description: The versions inside the image.
                properties:
                  jdkVersion:
                    description: Has no effect.
                    type: string
                  scalaVersion:
                    description: Has no effect.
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
                description: Spark settings for the master and the workers. The image
                  is set here.
                type: object
              suspend:
                description: While true, the cluster has no pods. Its Services stay.
                type: boolean
              workerSpec:
                description: What the workers' StatefulSet, Service and autoscaler
                  start from.
                properties:
                  horizontalPodAutoscalerSpec:
                    description: The autoscaler's metrics and behavior. The default
                      aims at 30% of the workers' CPU request.
                    type: object
                    x-kubernetes-preserve-unknown-fields: true
                  serviceMetadata:
                    description: Labels and annotations for the Service.
                    type: object
                    x-kubernetes-preserve-unknown-fields: true
                  serviceSpec:
                    description: Any fields of a headless Service's spec. Spark's
                      port is added to its own.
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
            description: Where it stands and how it got there. An application's Succeeded
              and Failed soon give way to a final state, so read the outcome from
              the history.
            properties:
              currentAttemptSummary:
                description: The attempt that is running or ran last.
                properties:
                  attemptInfo:
                    description: The attempt's number, and what the restart limits
                      count.
                    properties:
                      id:
                        description: Counts attempts from 0, and never goes back.
                        format: int64
                        type: integer
                      restartCounter:
                        description: Restarts so far, which maxRestartAttempts limits.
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
                          description: Why. A line that starts with "Note:" says what
                            it is waiting for.
                          type: string
                        suspendReason:
                          description: 'On Suspended: whether spec.suspend stopped
                            it, or the loss of its quota.'
                          enum:
                          - SpecSuspend
                          - KueueEviction
                          type: string
                      type: object
                    description: The states of an earlier attempt.
                    type: object
                type: object
              currentState:
                description: The history's newest entry.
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
                    description: Why. A line that starts with "Note:" says what it
                      is waiting for.
                    type: string
                  suspendReason:
                    description: 'On Suspended: whether spec.suspend stopped it, or
                      the loss of its quota.'
                    enum:
                    - SpecSuspend
                    - KueueEviction
                    type: string
                type: object
              previousAttemptSummary:
                description: The attempt before that, with its history.
                properties:
                  attemptInfo:
                    description: The attempt's number, and what the restart limits
                      count.
                    properties:
                      id:
                        description: Counts attempts from 0, and never goes back.
                        format: int64
                        type: integer
                      restartCounter:
                        description: Restarts so far, which maxRestartAttempts limits.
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
                          description: Why. A line that starts with "Note:" says what
                            it is waiting for.
                          type: string
                        suspendReason:
                          description: 'On Suspended: whether spec.suspend stopped
                            it, or the loss of its quota.'
                          enum:
                          - SpecSuspend
                          - KueueEviction
                          type: string
                      type: object
                    description: The states of an earlier attempt.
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
                      description: Why. A line that starts with "Note:" says what
                        it is waiting for.
                      type: string
                    suspendReason:
                      description: 'On Suspended: whether spec.suspend stopped it,
                        or the loss of its quota.'
                      enum:
                      - SpecSuspend
                      - KueueEviction
                      type: string
                  type: object
                description: The current attempt's states, under keys that count up
                  from "0". Past 64 entries, ones in the middle are dropped.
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
            description: What to run. Any edit but one of suspend or timeToLiveSeconds
              stops the job and runs it again, even if it has ended.
            properties:
              arguments:
                description: The job's own command line.
                items:
                  type: string
                type: array
              batchScheduler:
                description: The scheduler of every pod. Volcano, YuniKorn and the
                  scheduler plugins also get a gang.
                type: string
              batchSchedulerOptions:
                description: The gang's queue, priority and size.
                properties:
                  priorityClassName:
                    description: The priority class of Volcano's PodGroup.
                    type: string
                  queue:
                    description: The queue of Volcano or YuniKorn.
                    type: string
                  resources:
                    additionalProperties:
                      x-kubernetes-int-or-string: true
                    description: What a PodGroup waits for. The default is what the
                      driver and the first executors request.
                    type: object
                type: object
              deps:
                description: What the driver fetches and hands to its executors.
                properties:
                  archives:
                    description: Archives to unpack in each executor's working folder.
                    items:
                      type: string
                    type: array
                  excludePackages:
                    description: Packages to leave out, each as group:artifact.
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
                    description: Further Maven repositories.
                    items:
                      type: string
                    type: array
                type: object
              driver:
                description: The driver's pod.
                properties:
                  affinity:
                    description: The pod's affinity.
                    type: object
                    x-kubernetes-preserve-unknown-fields: true
                  annotations:
                    additionalProperties:
                      type: string
                    description: Pod annotations.
                    type: object
                  configMaps:
                    description: ConfigMaps to mount.
                    items:
                      properties:
                        name:
                          description: The ConfigMap's name.
                          type: string
                        path:
                          description: The folder that shows its keys.
                          type: string
                      required:
                      - name
                      - path
                      type: object
                    type: array
                  coreLimit:
                    description: The CPU limit.
                    type: string
                  coreRequest:
                    description: The CPU request, such as 500m.
                    type: string
                  cores:
                    description: The cores that Spark uses, and unless coreRequest
                      is set also requests. The default is 1.
                    format: int32
                    minimum: 1
                    type: integer
                  dnsConfig:
                    description: The pod's DNS settings.
                    type: object
                    x-kubernetes-preserve-unknown-fields: true
                  env:
                    description: Variables for Spark's container.
                    items:
                      type: object
                      x-kubernetes-preserve-unknown-fields: true
                    type: array
                  envFrom:
                    description: ConfigMaps and Secrets whose keys all become variables.
                    items:
                      type: object
                      x-kubernetes-preserve-unknown-fields: true
                    type: array
                  envSecretKeyRefs:
                    additionalProperties:
                      properties:
                        key:
                          description: The key in it.
                          type: string
                        name:
                          description: The Secret's name.
                          type: string
                      required:
                      - name
                      - key
                      type: object
                    description: Variables that each come from a key of a Secret.
                    type: object
                  envVars:
                    additionalProperties:
                      type: string
                    description: An older way to give env.
                    type: object
                  gpu:
                    description: A device for each pod.
                    properties:
                      name:
                        description: The resource's name, such as nvidia.com/gpu.
                        type: string
                      quantity:
                        description: How many.
                        format: int64
                        type: integer
                    required:
                    - name
                    - quantity
                    type: object
                  hostAliases:
                    description: Lines for the pod's hosts file.
                    items:
                      type: object
                      x-kubernetes-preserve-unknown-fields: true
                    type: array
                  hostNetwork:
                    description: Puts the pod on its node's network.
                    type: boolean
                  image:
                    description: An image for this role alone.
                    type: string
                  initContainers:
                    description: Containers that run before Spark's.
                    items:
                      type: object
                      x-kubernetes-preserve-unknown-fields: true
                    type: array
                  javaOptions:
                    description: Options for the JVM.
                    type: string
                  kubernetesMaster:
                    description: The API server that the driver asks for executors.
                    type: string
                  labels:
                    additionalProperties:
                      type: string
                    description: Pod labels, beside this object's own.
                    type: object
                  lifecycle:
                    description: Hooks of Spark's container.
                    type: object
                    x-kubernetes-preserve-unknown-fields: true
                  memory:
                    description: The heap, in Spark's units, such as 512m or 4g. The
                      default is 1g.
                    type: string
                  memoryLimit:
                    description: The memory limit, which otherwise equals the request.
                      Spark allows none on executors.
                    type: string
                  memoryOverhead:
                    description: The memory that is requested beyond the heap.
                    type: string
                  nodeSelector:
                    additionalProperties:
                      type: string
                    description: The node labels that this role needs.
                    type: object
                  podName:
                    description: The driver pod's name. The default is this object's,
                      followed by -driver.
                    type: string
                  podSecurityContext:
                    description: The pod's security context.
                    type: object
                    x-kubernetes-preserve-unknown-fields: true
                  ports:
                    description: Further ports of Spark's container.
                    items:
                      properties:
                        containerPort:
                          description: Its number.
                          format: int32
                          type: integer
                        name:
                          description: What Services call it.
                          type: string
                        protocol:
                          description: TCP, UDP or SCTP.
                          type: string
                      required:
                      - name
                      - protocol
                      - containerPort
                      type: object
                    type: array
                  priorityClassName:
                    description: The pod's priority class.
                    type: string
                  schedulerName:
                    description: The pod's scheduler, unless batchScheduler names
                      one.
                    type: string
                  secrets:
                    description: Secrets to mount.
                    items:
                      properties:
                        name:
                          description: The Secret's name.
                          type: string
                        path:
                          description: The folder that shows its keys.
                          type: string
                        secretType:
                          description: Generic, or GCPServiceAccount or HadoopDelegationToken
                            to also set the variable that finds it.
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
                    description: Annotations of the driver's own Service.
                    type: object
                  serviceLabels:
                    additionalProperties:
                      type: string
                    description: Labels of the driver's own Service.
                    type: object
                  shareProcessNamespace:
                    description: Lets the pod's containers see each other's processes.
                    type: boolean
                  sidecars:
                    description: Containers that run beside Spark's.
                    items:
                      type: object
                      x-kubernetes-preserve-unknown-fields: true
                    type: array
                  template:
                    description: What the pod starts from. The other fields here win
                      over it.
                    type: object
                    x-kubernetes-preserve-unknown-fields: true
                  terminationGracePeriodSeconds:
                    description: How long the pod may take to stop.
                    format: int64
                    type: integer
                  tolerations:
                    description: The pod's tolerations.
                    items:
                      type: object
                      x-kubernetes-preserve-unknown-fields: true
                    type: array
                  volumeMounts:
                    description: Where Spark's container sees volumes. One named spark-local-dir-*
                      is Spark's scratch space.
                    items:
                      type: object
                      x-kubernetes-preserve-unknown-fields: true
                    type: array
                type: object
              driverIngressOptions:
                description: A Service and an Ingress for each further port of the
                  driver.
                items:
                  properties:
                    ingressAnnotations:
                      additionalProperties:
                        type: string
                      description: Annotations of the Ingress.
                      type: object
                    ingressTLS:
                      description: The Ingress's TLS entries.
                      items:
                        type: object
                        x-kubernetes-preserve-unknown-fields: true
                      type: array
                    ingressURLFormat:
                      description: The Ingress's address, which may hold {{$appName}},
                        {{$appNamespace}} and {{$appId}}. For the UI, the default
                        is the operator's --ingress-url-format.
                      type: string
                    serviceAnnotations:
                      additionalProperties:
                        type: string
                      description: Annotations of the Service.
                      type: object
                    serviceLabels:
                      additionalProperties:
                        type: string
                      description: Labels of the Service.
                      type: object
                    servicePort:
                      description: The Service's port. For the UI, the default is
                        the driver's own.
                      format: int32
                      type: integer
                    servicePortName:
                      description: That port's name.
                      type: string
                    serviceType:
                      description: The default is ClusterIP.
                      type: string
                  type: object
                type: array
              driverPodDisruptionBudget:
                description: Keeps a drain from evicting the driver.
                type: boolean
              dynamicAllocation:
                description: Lets the number of executors follow the load.
                properties:
                  enabled:
                    description: Lets Spark add and remove executors. Without it,
                      the other fields here have no effect.
                    type: boolean
                  initialExecutors:
                    description: How many executors to start with.
                    format: int32
                    type: integer
                  maxExecutors:
                    description: The most that Spark asks for.
                    format: int32
                    type: integer
                  minExecutors:
                    description: The fewest that Spark keeps.
                    format: int32
                    type: integer
                  shuffleTrackingEnabled:
                    description: Keeps an executor while it holds shuffle data. The
                      default is true.
                    type: boolean
                  shuffleTrackingTimeout:
                    description: For how many milliseconds such an idle executor is
                      kept.
                    format: int64
                    type: integer
                type: object
              executor:
                description: The executors' pods.
                properties:
                  affinity:
                    description: The pod's affinity.
                    type: object
                    x-kubernetes-preserve-unknown-fields: true
                  annotations:
                    additionalProperties:
                      type: string
                    description: Pod annotations.
                    type: object
                  configMaps:
                    description: ConfigMaps to mount.
                    items:
                      properties:
                        name:
                          description: The ConfigMap's name.
                          type: string
                        path:
                          description: The folder that shows its keys.
                          type: string
                      required:
                      - name
                      - path
                      type: object
                    type: array
                  coreLimit:
                    description: The CPU limit.
                    type: string
                  coreRequest:
                    description: The CPU request, such as 500m.
                    type: string
                  cores:
                    description: The cores that Spark uses, and unless coreRequest
                      is set also requests. The default is 1.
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
                    description: Variables for Spark's container.
                    items:
                      type: object
                      x-kubernetes-preserve-unknown-fields: true
                    type: array
                  envFrom:
                    description: ConfigMaps and Secrets whose keys all become variables.
                    items:
                      type: object
                      x-kubernetes-preserve-unknown-fields: true
                    type: array
                  envSecretKeyRefs:
                    additionalProperties:
                      properties:
                        key:
                          description: The key in it.
                          type: string
                        name:
                          description: The Secret's name.
                          type: string
                      required:
                      - name
                      - key
                      type: object
                    description: Variables that each come from a key of a Secret.
                    type: object
                  envVars:
                    additionalProperties:
                      type: string
                    description: An older way to give env.
                    type: object
                  gpu:
                    description: A device for each pod.
                    properties:
                      name:
                        description: The resource's name, such as nvidia.com/gpu.
                        type: string
                      quantity:
                        description: How many.
                        format: int64
                        type: integer
                    required:
                    - name
                    - quantity
                    type: object
                  hostAliases:
                    description: Lines for the pod's hosts file.
                    items:
                      type: object
                      x-kubernetes-preserve-unknown-fields: true
                    type: array
                  hostNetwork:
                    description: Puts the pod on its node's network.
                    type: boolean
                  image:
                    description: An image for this role alone.
                    type: string
                  initContainers:
                    description: Containers that run before Spark's.
                    items:
                      type: object
                      x-kubernetes-preserve-unknown-fields: true
                    type: array
                  instances:
                    description: How many executors there are. The default is 1.
                    format: int32
                    minimum: 1
                    type: integer
                  javaOptions:
                    description: Options for the JVM.
                    type: string
                  labels:
                    additionalProperties:
                      type: string
                    description: Pod labels, beside this object's own.
                    type: object
                  lifecycle:
                    description: Hooks of Spark's container.
                    type: object
                    x-kubernetes-preserve-unknown-fields: true
                  memory:
                    description: The heap, in Spark's units, such as 512m or 4g. The
                      default is 1g.
                    type: string
                  memoryLimit:
                    description: The memory limit, which otherwise equals the request.
                      Spark allows none on executors.
                    type: string
                  memoryOverhead:
                    description: The memory that is requested beyond the heap.
                    type: string
                  nodeSelector:
                    additionalProperties:
                      type: string
                    description: The node labels that this role needs.
                    type: object
                  podSecurityContext:
                    description: The pod's security context.
                    type: object
                    x-kubernetes-preserve-unknown-fields: true
                  ports:
                    description: Further ports of Spark's container.
                    items:
                      properties:
                        containerPort:
                          description: Its number.
                          format: int32
                          type: integer
                        name:
                          description: What Services call it.
                          type: string
                        protocol:
                          description: TCP, UDP or SCTP.
                          type: string
                      required:
                      - name
                      - protocol
                      - containerPort
                      type: object
                    type: array
                  priorityClassName:
                    description: The pod's priority class.
                    type: string
                  schedulerName:
                    description: The pod's scheduler, unless batchScheduler names
                      one.
                    type: string
                  secrets:
                    description: Secrets to mount.
                    items:
                      properties:
                        name:
                          description: The Secret's name.
                          type: string
                        path:
                          description: The folder that shows its keys.
                          type: string
                        secretType:
                          description: Generic, or GCPServiceAccount or HadoopDelegationToken
                            to also set the variable that finds it.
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
                    description: Lets the pod's containers see each other's processes.
                    type: boolean
                  sidecars:
                    description: Containers that run beside Spark's.
                    items:
                      type: object
                      x-kubernetes-preserve-unknown-fields: true
                    type: array
                  template:
                    description: What the pod starts from. The other fields here win
                      over it.
                    type: object
                    x-kubernetes-preserve-unknown-fields: true
                  terminationGracePeriodSeconds:
                    description: How long the pod may take to stop.
                    format: int64
                    type: integer
                  tolerations:
                    description: The pod's tolerations.
                    items:
                      type: object
                      x-kubernetes-preserve-unknown-fields: true
                    type: array
                  volumeMounts:
                    description: Where Spark's container sees volumes. One named spark-local-dir-*
                      is Spark's scratch space.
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
                description: A ConfigMap that becomes HADOOP_CONF_DIR on every pod.
                type: string
              image:
                description: The image of the driver and the executors.
                type: string
              imagePullPolicy:
                description: Always, IfNotPresent or Never.
                type: string
              imagePullSecrets:
                description: The Secrets to pull images with.
                items:
                  type: string
                type: array
              mainApplicationFile:
                description: The jar or script to run. The driver fetches it, and
                  a bare path is one in its container.
                type: string
              mainClass:
                description: The class that a JVM job starts from.
                type: string
              memoryOverheadFactor:
                description: Memory beyond the heap, as a fraction of it. The default
                  is 0.1, or 0.4 for Python and R.
                type: string
              mode:
                default: cluster
                description: Only cluster is supported.
                enum:
                - cluster
                - client
                type: string
              monitoring:
                description: Metrics for Prometheus, through its JMX exporter.
                properties:
                  exposeDriverMetrics:
                    description: Runs the exporter in the driver.
                    type: boolean
                  exposeExecutorMetrics:
                    description: Runs the exporter in each executor.
                    type: boolean
                  metricsProperties:
                    description: The text of Spark's metrics.properties.
                    type: string
                  metricsPropertiesFile:
                    description: The path of such a file in the image.
                    type: string
                  prometheus:
                    description: The exporter. Without it, the other fields here have
                      no effect.
                    properties:
                      configFile:
                        description: The path of the exporter's configuration in the
                          image.
                        type: string
                      configuration:
                        description: The text of that configuration.
                        type: string
                      jmxExporterJar:
                        description: The path of the exporter's jar in the image.
                        type: string
                      port:
                        description: Where it listens. The default is 8090.
                        format: int32
                        maximum: 49151
                        minimum: 1024
                        type: integer
                      portName:
                        description: The default is jmx-exporter.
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
                description: The node labels that every pod needs.
                type: object
              proxyUser:
                description: The user whom the job acts as towards Hadoop.
                type: string
              pythonVersion:
                description: The major version of Python, which only Spark 3.0 and
                  earlier read.
                enum:
                - "2"
                - "3"
                type: string
              restartPolicy:
                description: Whether and when the job is tried again.
                properties:
                  onFailureRetries:
                    description: How often a failed run is retried under OnFailure.
                      The default is 0.
                    format: int32
                    minimum: 0
                    type: integer
                  onFailureRetryInterval:
                    description: The seconds from a failure to its retry, times the
                      failures in a row. The default is 5.
                    format: int64
                    minimum: 1
                    type: integer
                  onSubmissionFailureRetries:
                    description: How often in a row a failed submission is retried
                      under OnFailure. The default is 0.
                    format: int32
                    minimum: 0
                    type: integer
                  onSubmissionFailureRetryInterval:
                    description: Like onFailureRetryInterval, for submissions.
                    format: int64
                    minimum: 1
                    type: integer
                  type:
                    description: The default is Never. Always also restarts a job
                      that succeeded, and has no limit.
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
                description: Spark settings. The fields of driver and executor win
                  over them.
                type: object
              sparkConfigMap:
                description: A ConfigMap that becomes SPARK_CONF_DIR on every pod.
                type: string
              sparkUIOptions:
                description: The Service and Ingress of Spark's UI, which exist while
                  the job runs.
                properties:
                  ingressAnnotations:
                    additionalProperties:
                      type: string
                    description: Annotations of the Ingress.
                    type: object
                  ingressTLS:
                    description: The Ingress's TLS entries.
                    items:
                      type: object
                      x-kubernetes-preserve-unknown-fields: true
                    type: array
                  ingressURLFormat:
                    description: The Ingress's address, which may hold {{$appName}},
                      {{$appNamespace}} and {{$appId}}. For the UI, the default is
                      the operator's --ingress-url-format.
                    type: string
                  serviceAnnotations:
                    additionalProperties:
                      type: string
                    description: Annotations of the Service.
                    type: object
                  serviceLabels:
                    additionalProperties:
                      type: string
                    description: Labels of the Service.
                    type: object
                  servicePort:
                    description: The Service's port. For the UI, the default is the
                      driver's own.
                    format: int32
                    type: integer
                  servicePortName:
                    description: That port's name.
                    type: string
                  serviceType:
                    description: The default is ClusterIP.
                    type: string
                type: object
              sparkVersion:
                description: The Spark release in the image, such as 4.2.0. It selects
                  that release's rules for pods.
                type: string
              suspend:
                description: While true, the job has no pods. A running one is stopped,
                  and later starts afresh.
                type: boolean
              timeToLiveSeconds:
                description: Deletes this object so long after the job has ended for
                  good.
                format: int64
                type: integer
              type:
                description: The job's language. As with spark-submit, the ending
                  of mainApplicationFile decides.
                enum:
                - Java
                - Python
                - Scala
                - R
                type: string
              volumes:
                description: Pod volumes. Each goes to the pods in which some container
                  mounts it.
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
            description: Where the job stands.
            properties:
              applicationState:
                description: The state, and anything that is wrong.
                properties:
                  errorMessage:
                    description: Why it failed. A line that starts with "Note:" says
                      what it is waiting for.
                    type: string
                  state:
                    description: COMPLETED and FAILED are final, until the spec is
                      edited.
                    type: string
                type: object
              driverInfo:
                description: The driver, and how to reach its UI while it runs.
                properties:
                  podName:
                    description: The driver pod's name.
                    type: string
                  webUIAddress:
                    description: Its cluster IP and port.
                    type: string
                  webUIIngressAddress:
                    description: Its URL.
                    type: string
                  webUIIngressName:
                    description: The UI's Ingress.
                    type: string
                  webUIPort:
                    description: That Service's port.
                    format: int32
                    type: integer
                  webUIServiceName:
                    description: The UI's Service.
                    type: string
                type: object
              executionAttempts:
                description: How many of those had a driver.
                format: int32
                type: integer
              executorState:
                additionalProperties:
                  type: string
                description: 'By pod name: PENDING, RUNNING, COMPLETED or FAILED.
                  Those that ended are dropped first.'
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
                description: Differs for each attempt, and is a label on its pods.
                  The operator keeps its counters in it.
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
        description: Creates a SparkApplication at each tick of a schedule.
        properties:
          spec:
            description: When to run what. An edit takes effect at once, and leaves
              the runs that exist as they are.
            properties:
              concurrencyPolicy:
                description: 'What a tick does about a run that has not ended: Allow
                  (the default), Forbid or Replace.'
                type: string
              failedRunHistoryLimit:
                description: How many failed runs are kept. The default is 1.
                format: int32
                type: integer
              schedule:
                description: Five cron fields, a form such as @daily, or @every and
                  an interval. It may start with CRON_TZ= and a zone.
                type: string
              successfulRunHistoryLimit:
                description: How many completed runs are kept. The default is 1.
                format: int32
                type: integer
              suspend:
                description: While true, nothing is started or deleted. A run that
                  is overdue starts on resuming.
                type: boolean
              template:
                description: The spec of each run.
                properties:
                  arguments:
                    description: The job's own command line.
                    items:
                      type: string
                    type: array
                  batchScheduler:
                    description: The scheduler of every pod. Volcano, YuniKorn and
                      the scheduler plugins also get a gang.
                    type: string
                  batchSchedulerOptions:
                    description: The gang's queue, priority and size.
                    properties:
                      priorityClassName:
                        description: The priority class of Volcano's PodGroup.
                        type: string
                      queue:
                        description: The queue of Volcano or YuniKorn.
                        type: string
                      resources:
                        additionalProperties:
                          x-kubernetes-int-or-string: true
                        description: What a PodGroup waits for. The default is what
                          the driver and the first executors request.
                        type: object
                    type: object
                  deps:
                    description: What the driver fetches and hands to its executors.
                    properties:
                      archives:
                        description: Archives to unpack in each executor's working
                          folder.
                        items:
                          type: string
                        type: array
                      excludePackages:
                        description: Packages to leave out, each as group:artifact.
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
                        description: Further Maven repositories.
                        items:
                          type: string
                        type: array
                    type: object
                  driver:
                    description: The driver's pod.
                    properties:
                      affinity:
                        description: The pod's affinity.
                        type: object
                        x-kubernetes-preserve-unknown-fields: true
                      annotations:
                        additionalProperties:
                          type: string
                        description: Pod annotations.
                        type: object
                      configMaps:
                        description: ConfigMaps to mount.
                        items:
                          properties:
                            name:
                              description: The ConfigMap's name.
                              type: string
                            path:
                              description: The folder that shows its keys.
                              type: string
                          required:
                          - name
                          - path
                          type: object
                        type: array
                      coreLimit:
                        description: The CPU limit.
                        type: string
                      coreRequest:
                        description: The CPU request, such as 500m.
                        type: string
                      cores:
                        description: The cores that Spark uses, and unless coreRequest
                          is set also requests. The default is 1.
                        format: int32
                        minimum: 1
                        type: integer
                      dnsConfig:
                        description: The pod's DNS settings.
                        type: object
                        x-kubernetes-preserve-unknown-fields: true
                      env:
                        description: Variables for Spark's container.
                        items:
                          type: object
                          x-kubernetes-preserve-unknown-fields: true
                        type: array
                      envFrom:
                        description: ConfigMaps and Secrets whose keys all become
                          variables.
                        items:
                          type: object
                          x-kubernetes-preserve-unknown-fields: true
                        type: array
                      envSecretKeyRefs:
                        additionalProperties:
                          properties:
                            key:
                              description: The key in it.
                              type: string
                            name:
                              description: The Secret's name.
                              type: string
                          required:
                          - name
                          - key
                          type: object
                        description: Variables that each come from a key of a Secret.
                        type: object
                      envVars:
                        additionalProperties:
                          type: string
                        description: An older way to give env.
                        type: object
                      gpu:
                        description: A device for each pod.
                        properties:
                          name:
                            description: The resource's name, such as nvidia.com/gpu.
                            type: string
                          quantity:
                            description: How many.
                            format: int64
                            type: integer
                        required:
                        - name
                        - quantity
                        type: object
                      hostAliases:
                        description: Lines for the pod's hosts file.
                        items:
                          type: object
                          x-kubernetes-preserve-unknown-fields: true
                        type: array
                      hostNetwork:
                        description: Puts the pod on its node's network.
                        type: boolean
                      image:
                        description: An image for this role alone.
                        type: string
                      initContainers:
                        description: Containers that run before Spark's.
                        items:
                          type: object
                          x-kubernetes-preserve-unknown-fields: true
                        type: array
                      javaOptions:
                        description: Options for the JVM.
                        type: string
                      kubernetesMaster:
                        description: The API server that the driver asks for executors.
                        type: string
                      labels:
                        additionalProperties:
                          type: string
                        description: Pod labels, beside this object's own.
                        type: object
                      lifecycle:
                        description: Hooks of Spark's container.
                        type: object
                        x-kubernetes-preserve-unknown-fields: true
                      memory:
                        description: The heap, in Spark's units, such as 512m or 4g.
                          The default is 1g.
                        type: string
                      memoryLimit:
                        description: The memory limit, which otherwise equals the
                          request. Spark allows none on executors.
                        type: string
                      memoryOverhead:
                        description: The memory that is requested beyond the heap.
                        type: string
                      nodeSelector:
                        additionalProperties:
                          type: string
                        description: The node labels that this role needs.
                        type: object
                      podName:
                        description: The driver pod's name. The default is this object's,
                          followed by -driver.
                        type: string
                      podSecurityContext:
                        description: The pod's security context.
                        type: object
                        x-kubernetes-preserve-unknown-fields: true
                      ports:
                        description: Further ports of Spark's container.
                        items:
                          properties:
                            containerPort:
                              description: Its number.
                              format: int32
                              type: integer
                            name:
                              description: What Services call it.
                              type: string
                            protocol:
                              description: TCP, UDP or SCTP.
                              type: string
                          required:
                          - name
                          - protocol
                          - containerPort
                          type: object
                        type: array
                      priorityClassName:
                        description: The pod's priority class.
                        type: string
                      schedulerName:
                        description: The pod's scheduler, unless batchScheduler names
                          one.
                        type: string
                      secrets:
                        description: Secrets to mount.
                        items:
                          properties:
                            name:
                              description: The Secret's name.
                              type: string
                            path:
                              description: The folder that shows its keys.
                              type: string
                            secretType:
                              description: Generic, or GCPServiceAccount or HadoopDelegationToken
                                to also set the variable that finds it.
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
                        description: Annotations of the driver's own Service.
                        type: object
                      serviceLabels:
                        additionalProperties:
                          type: string
                        description: Labels of the driver's own Service.
                        type: object
                      shareProcessNamespace:
                        description: Lets the pod's containers see each other's processes.
                        type: boolean
                      sidecars:
                        description: Containers that run beside Spark's.
                        items:
                          type: object
                          x-kubernetes-preserve-unknown-fields: true
                        type: array
                      template:
                        description: What the pod starts from. The other fields here
                          win over it.
                        type: object
                        x-kubernetes-preserve-unknown-fields: true
                      terminationGracePeriodSeconds:
                        description: How long the pod may take to stop.
                        format: int64
                        type: integer
                      tolerations:
                        description: The pod's tolerations.
                        items:
                          type: object
                          x-kubernetes-preserve-unknown-fields: true
                        type: array
                      volumeMounts:
                        description: Where Spark's container sees volumes. One named
                          spark-local-dir-* is Spark's scratch space.
                        items:
                          type: object
                          x-kubernetes-preserve-unknown-fields: true
                        type: array
                    type: object
                  driverIngressOptions:
                    description: A Service and an Ingress for each further port of
                      the driver.
                    items:
                      properties:
                        ingressAnnotations:
                          additionalProperties:
                            type: string
                          description: Annotations of the Ingress.
                          type: object
                        ingressTLS:
                          description: The Ingress's TLS entries.
                          items:
                            type: object
                            x-kubernetes-preserve-unknown-fields: true
                          type: array
                        ingressURLFormat:
                          description: The Ingress's address, which may hold {{$appName}},
                            {{$appNamespace}} and {{$appId}}. For the UI, the default
                            is the operator's --ingress-url-format.
                          type: string
                        serviceAnnotations:
                          additionalProperties:
                            type: string
                          description: Annotations of the Service.
                          type: object
                        serviceLabels:
                          additionalProperties:
                            type: string
                          description: Labels of the Service.
                          type: object
                        servicePort:
                          description: The Service's port. For the UI, the default
                            is the driver's own.
                          format: int32
                          type: integer
                        servicePortName:
                          description: That port's name.
                          type: string
                        serviceType:
                          description: The default is ClusterIP.
                          type: string
                      type: object
                    type: array
                  driverPodDisruptionBudget:
                    description: Keeps a drain from evicting the driver.
                    type: boolean
                  dynamicAllocation:
                    description: Lets the number of executors follow the load.
                    properties:
                      enabled:
                        description: Lets Spark add and remove executors. Without
                          it, the other fields here have no effect.
                        type: boolean
                      initialExecutors:
                        description: How many executors to start with.
                        format: int32
                        type: integer
                      maxExecutors:
                        description: The most that Spark asks for.
                        format: int32
                        type: integer
                      minExecutors:
                        description: The fewest that Spark keeps.
                        format: int32
                        type: integer
                      shuffleTrackingEnabled:
                        description: Keeps an executor while it holds shuffle data.
                          The default is true.
                        type: boolean
                      shuffleTrackingTimeout:
                        description: For how many milliseconds such an idle executor
                          is kept.
                        format: int64
                        type: integer
                    type: object
                  executor:
                    description: The executors' pods.
                    properties:
                      affinity:
                        description: The pod's affinity.
                        type: object
                        x-kubernetes-preserve-unknown-fields: true
                      annotations:
                        additionalProperties:
                          type: string
                        description: Pod annotations.
                        type: object
                      configMaps:
                        description: ConfigMaps to mount.
                        items:
                          properties:
                            name:
                              description: The ConfigMap's name.
                              type: string
                            path:
                              description: The folder that shows its keys.
                              type: string
                          required:
                          - name
                          - path
                          type: object
                        type: array
                      coreLimit:
                        description: The CPU limit.
                        type: string
                      coreRequest:
                        description: The CPU request, such as 500m.
                        type: string
                      cores:
                        description: The cores that Spark uses, and unless coreRequest
                          is set also requests. The default is 1.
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
                        description: Variables for Spark's container.
                        items:
                          type: object
                          x-kubernetes-preserve-unknown-fields: true
                        type: array
                      envFrom:
                        description: ConfigMaps and Secrets whose keys all become
                          variables.
                        items:
                          type: object
                          x-kubernetes-preserve-unknown-fields: true
                        type: array
                      envSecretKeyRefs:
                        additionalProperties:
                          properties:
                            key:
                              description: The key in it.
                              type: string
                            name:
                              description: The Secret's name.
                              type: string
                          required:
                          - name
                          - key
                          type: object
                        description: Variables that each come from a key of a Secret.
                        type: object
                      envVars:
                        additionalProperties:
                          type: string
                        description: An older way to give env.
                        type: object
                      gpu:
                        description: A device for each pod.
                        properties:
                          name:
                            description: The resource's name, such as nvidia.com/gpu.
                            type: string
                          quantity:
                            description: How many.
                            format: int64
                            type: integer
                        required:
                        - name
                        - quantity
                        type: object
                      hostAliases:
                        description: Lines for the pod's hosts file.
                        items:
                          type: object
                          x-kubernetes-preserve-unknown-fields: true
                        type: array
                      hostNetwork:
                        description: Puts the pod on its node's network.
                        type: boolean
                      image:
                        description: An image for this role alone.
                        type: string
                      initContainers:
                        description: Containers that run before Spark's.
                        items:
                          type: object
                          x-kubernetes-preserve-unknown-fields: true
                        type: array
                      instances:
                        description: How many executors there are. The default is
                          1.
                        format: int32
                        minimum: 1
                        type: integer
                      javaOptions:
                        description: Options for the JVM.
                        type: string
                      labels:
                        additionalProperties:
                          type: string
                        description: Pod labels, beside this object's own.
                        type: object
                      lifecycle:
                        description: Hooks of Spark's container.
                        type: object
                        x-kubernetes-preserve-unknown-fields: true
                      memory:
                        description: The heap, in Spark's units, such as 512m or 4g.
                          The default is 1g.
                        type: string
                      memoryLimit:
                        description: The memory limit, which otherwise equals the
                          request. Spark allows none on executors.
                        type: string
                      memoryOverhead:
                        description: The memory that is requested beyond the heap.
                        type: string
                      nodeSelector:
                        additionalProperties:
                          type: string
                        description: The node labels that this role needs.
                        type: object
                      podSecurityContext:
                        description: The pod's security context.
                        type: object
                        x-kubernetes-preserve-unknown-fields: true
                      ports:
                        description: Further ports of Spark's container.
                        items:
                          properties:
                            containerPort:
                              description: Its number.
                              format: int32
                              type: integer
                            name:
                              description: What Services call it.
                              type: string
                            protocol:
                              description: TCP, UDP or SCTP.
                              type: string
                          required:
                          - name
                          - protocol
                          - containerPort
                          type: object
                        type: array
                      priorityClassName:
                        description: The pod's priority class.
                        type: string
                      schedulerName:
                        description: The pod's scheduler, unless batchScheduler names
                          one.
                        type: string
                      secrets:
                        description: Secrets to mount.
                        items:
                          properties:
                            name:
                              description: The Secret's name.
                              type: string
                            path:
                              description: The folder that shows its keys.
                              type: string
                            secretType:
                              description: Generic, or GCPServiceAccount or HadoopDelegationToken
                                to also set the variable that finds it.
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
                        description: Lets the pod's containers see each other's processes.
                        type: boolean
                      sidecars:
                        description: Containers that run beside Spark's.
                        items:
                          type: object
                          x-kubernetes-preserve-unknown-fields: true
                        type: array
                      template:
                        description: What the pod starts from. The other fields here
                          win over it.
                        type: object
                        x-kubernetes-preserve-unknown-fields: true
                      terminationGracePeriodSeconds:
                        description: How long the pod may take to stop.
                        format: int64
                        type: integer
                      tolerations:
                        description: The pod's tolerations.
                        items:
                          type: object
                          x-kubernetes-preserve-unknown-fields: true
                        type: array
                      volumeMounts:
                        description: Where Spark's container sees volumes. One named
                          spark-local-dir-* is Spark's scratch space.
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
                    description: A ConfigMap that becomes HADOOP_CONF_DIR on every
                      pod.
                    type: string
                  image:
                    description: The image of the driver and the executors.
                    type: string
                  imagePullPolicy:
                    description: Always, IfNotPresent or Never.
                    type: string
                  imagePullSecrets:
                    description: The Secrets to pull images with.
                    items:
                      type: string
                    type: array
                  mainApplicationFile:
                    description: The jar or script to run. The driver fetches it,
                      and a bare path is one in its container.
                    type: string
                  mainClass:
                    description: The class that a JVM job starts from.
                    type: string
                  memoryOverheadFactor:
                    description: Memory beyond the heap, as a fraction of it. The
                      default is 0.1, or 0.4 for Python and R.
                    type: string
                  mode:
                    default: cluster
                    description: Only cluster is supported.
                    enum:
                    - cluster
                    - client
                    type: string
                  monitoring:
                    description: Metrics for Prometheus, through its JMX exporter.
                    properties:
                      exposeDriverMetrics:
                        description: Runs the exporter in the driver.
                        type: boolean
                      exposeExecutorMetrics:
                        description: Runs the exporter in each executor.
                        type: boolean
                      metricsProperties:
                        description: The text of Spark's metrics.properties.
                        type: string
                      metricsPropertiesFile:
                        description: The path of such a file in the image.
                        type: string
                      prometheus:
                        description: The exporter. Without it, the other fields here
                          have no effect.
                        properties:
                          configFile:
                            description: The path of the exporter's configuration
                              in the image.
                            type: string
                          configuration:
                            description: The text of that configuration.
                            type: string
                          jmxExporterJar:
                            description: The path of the exporter's jar in the image.
                            type: string
                          port:
                            description: Where it listens. The default is 8090.
                            format: int32
                            maximum: 49151
                            minimum: 1024
                            type: integer
                          portName:
                            description: The default is jmx-exporter.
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
                    description: The node labels that every pod needs.
                    type: object
                  proxyUser:
                    description: The user whom the job acts as towards Hadoop.
                    type: string
                  pythonVersion:
                    description: The major version of Python, which only Spark 3.0
                      and earlier read.
                    enum:
                    - "2"
                    - "3"
                    type: string
                  restartPolicy:
                    description: Whether and when the job is tried again.
                    properties:
                      onFailureRetries:
                        description: How often a failed run is retried under OnFailure.
                          The default is 0.
                        format: int32
                        minimum: 0
                        type: integer
                      onFailureRetryInterval:
                        description: The seconds from a failure to its retry, times
                          the failures in a row. The default is 5.
                        format: int64
                        minimum: 1
                        type: integer
                      onSubmissionFailureRetries:
                        description: How often in a row a failed submission is retried
                          under OnFailure. The default is 0.
                        format: int32
                        minimum: 0
                        type: integer
                      onSubmissionFailureRetryInterval:
                        description: Like onFailureRetryInterval, for submissions.
                        format: int64
                        minimum: 1
                        type: integer
                      type:
                        description: The default is Never. Always also restarts a
                          job that succeeded, and has no limit.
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
                    description: Spark settings. The fields of driver and executor
                      win over them.
                    type: object
                  sparkConfigMap:
                    description: A ConfigMap that becomes SPARK_CONF_DIR on every
                      pod.
                    type: string
                  sparkUIOptions:
                    description: The Service and Ingress of Spark's UI, which exist
                      while the job runs.
                    properties:
                      ingressAnnotations:
                        additionalProperties:
                          type: string
                        description: Annotations of the Ingress.
                        type: object
                      ingressTLS:
                        description: The Ingress's TLS entries.
                        items:
                          type: object
                          x-kubernetes-preserve-unknown-fields: true
                        type: array
                      ingressURLFormat:
                        description: The Ingress's address, which may hold {{$appName}},
                          {{$appNamespace}} and {{$appId}}. For the UI, the default
                          is the operator's --ingress-url-format.
                        type: string
                      serviceAnnotations:
                        additionalProperties:
                          type: string
                        description: Annotations of the Service.
                        type: object
                      serviceLabels:
                        additionalProperties:
                          type: string
                        description: Labels of the Service.
                        type: object
                      servicePort:
                        description: The Service's port. For the UI, the default is
                          the driver's own.
                        format: int32
                        type: integer
                      servicePortName:
                        description: That port's name.
                        type: string
                      serviceType:
                        description: The default is ClusterIP.
                        type: string
                    type: object
                  sparkVersion:
                    description: The Spark release in the image, such as 4.2.0. It
                      selects that release's rules for pods.
                    type: string
                  suspend:
                    description: While true, the job has no pods. A running one is
                      stopped, and later starts afresh.
                    type: boolean
                  timeToLiveSeconds:
                    description: Deletes this object so long after the job has ended
                      for good.
                    format: int64
                    type: integer
                  type:
                    description: The job's language. As with spark-submit, the ending
                      of mainApplicationFile decides.
                    enum:
                    - Java
                    - Python
                    - Scala
                    - R
                    type: string
                  volumes:
                    description: Pod volumes. Each goes to the pods in which some
                      container mounts it.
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
                description: A zone such as Europe/Paris. The default is the operator's
                  own.
                type: string
            required:
            - schedule
            - template
            type: object
          status:
            description: What has run, and what is next.
            properties:
              lastRun:
                description: When the latest run was started.
                format: date-time
                type: string
              lastRunName:
                description: Its name.
                type: string
              nextRun:
                description: When the next one is due.
                format: date-time
                type: string
              pastFailedRunNames:
                description: The failed runs that are kept, newest first.
                items:
                  type: string
                type: array
              pastSuccessfulRunNames:
                description: The completed runs that are kept, newest first.
                items:
                  type: string
                type: array
              reason:
                description: What is wrong, or what a run that is due waits for.
                type: string
              scheduleState:
                description: Scheduled or FailedValidation.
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
            description: The server and its executors. An edit of anything but the
              Service replaces the server's pod, which ends its sessions.
            properties:
              dynamicAllocation:
                description: Lets the number of executors follow the load.
                properties:
                  enabled:
                    description: Lets Spark add and remove executors. Without it,
                      the other fields here have no effect.
                    type: boolean
                  initialExecutors:
                    description: How many executors to start with.
                    format: int32
                    type: integer
                  maxExecutors:
                    description: The most that Spark asks for.
                    format: int32
                    type: integer
                  minExecutors:
                    description: The fewest that Spark keeps.
                    format: int32
                    type: integer
                  shuffleTrackingEnabled:
                    description: Keeps an executor while it holds shuffle data. The
                      default is true.
                    type: boolean
                  shuffleTrackingTimeout:
                    description: For how many milliseconds such an idle executor is
                      kept.
                    format: int64
                    type: integer
                type: object
              executor:
                description: The executors' pods.
                properties:
                  cores:
                    description: The cores of each.
                    format: int32
                    minimum: 1
                    type: integer
                  instances:
                    description: How many there are. Spark's default is 2.
                    format: int32
                    minimum: 0
                    type: integer
                  memory:
                    description: The heap of each, such as 4g.
                    type: string
                  template:
                    description: What each pod starts from.
                    type: object
                    x-kubernetes-preserve-unknown-fields: true
                type: object
              hadoopConf:
                additionalProperties:
                  type: string
                description: Hadoop settings, with or without the prefix spark.hadoop.
                type: object
              image:
                description: The image of each role whose template names none.
                type: string
              server:
                description: The server's pod and Service.
                properties:
                  cores:
                    description: The cores that Spark uses, and requests unless the
                      template does.
                    format: int32
                    minimum: 1
                    type: integer
                  memory:
                    description: The heap, such as 2g. It is requested with Spark's
                      overhead, unless the template has an amount.
                    type: string
                  service:
                    description: What the Service starts from. Spark's ports are added
                      to its own.
                    type: object
                    x-kubernetes-preserve-unknown-fields: true
                  template:
                    description: What the pod starts from. Its service account must
                      be allowed to create pods.
                    type: object
                    x-kubernetes-preserve-unknown-fields: true
                type: object
              sparkConf:
                additionalProperties:
                  type: string
                description: Spark settings.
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
            description: Whether the server takes connections, and where.
            properties:
              conditions:
                description: One, of the type ServerPodReady.
                items:
                  properties:
                    lastTransitionTime:
                      description: When its status last changed.
                      format: date-time
                      type: string
                    message:
                      description: A line that starts with "Note:" says what it is
                        waiting for.
                      type: string
                    observedGeneration:
                      description: The generation of the spec that was last applied.
                      format: int64
                      type: integer
                    reason:
                      description: ServerPodReady or ServerPodNotReady.
                      type: string
                    status:
                      description: True or False.
                      type: string
                    type:
                      description: What it is about.
                      type: string
                  type: object
                type: array
              executors:
                additionalProperties:
                  format: int32
                  type: integer
                description: How many executors are in each phase.
                type: object
              lastUpdateTime:
                description: When its pods last changed.
                format: date-time
                type: string
              server:
                description: Where the server is.
                properties:
                  podIp:
                    description: That pod's address.
                    type: string
                  podName:
                    description: Its pod.
                    type: string
                  serviceName:
                    description: Its Service, which has the port 15002.
                    type: string
                type: object
              startTime:
                description: When its pod was first requested.
                format: date-time
                type: string
              state:
                description: Ready or NotReady, or Failed for a spec that is invalid.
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
    resources: [events]
    verbs: [get, list, create, patch]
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
