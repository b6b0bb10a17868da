---
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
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
    - jsonPath: ".status.currentState.currentStateSummary"
      name: Current State
      type: string
    - jsonPath: ".metadata.creationTimestamp"
      name: Age
      type: date
    name: v1beta1
    schema:
      openAPIV3Schema:
        description: A Spark job, run in cluster mode and followed to its end.
        properties:
          spec:
            description: >-
              What to run, and how to treat its failures. Edits of suspend and
              applicationTolerations apply at once, and all others from the next attempt.
            properties:
              applicationTolerations:
                description: Restarts, timeouts, health thresholds and clean-up.
                properties:
                  applicationTimeoutConfig:
                    description: How long each step of starting and stopping may take.
                    properties:
                      driverReadyTimeoutMillis:
                        description: >-
                          The time from then until the whole pod is ready. The default is 300000; 0 sets
                          no limit.
                        format: int64
                        type: integer
                      driverStartTimeoutMillis:
                        description: >-
                          The time from creating the driver until Spark's container has started. The
                          default is 300000; 0 sets no limit.
                        format: int64
                        type: integer
                      executorStartTimeoutMillis:
                        description: >-
                          The time until the first executor is ready, and again until initExecutors are.
                          The default is 300000; 0 sets no limit.
                        format: int64
                        type: integer
                      forceTerminationGracePeriodMillis:
                        description: "How long a deleted driver may take to terminate before it is forced away. Unset, it never is: on a lost node it may still be writing when its successor starts."
                        format: int64
                        type: integer
                      terminationRequeuePeriodMillis:
                        description: Has no effect, since a driver's end is noticed at once.
                        format: int64
                        type: integer
                    type: object
                  instanceConfig:
                    description: >-
                      How many ready executors count as healthy. These never set how many Spark asks
                      for.
                    properties:
                      initExecutors:
                        description: >-
                          Ready executors needed before the job counts as running. With 0, the default,
                          executors are not counted at all.
                        format: int64
                        type: integer
                      maxExecutors:
                        description: >-
                          With fewer ready executors and no dynamic allocation, it is
                          RunningWithPartialCapacity.
                        format: int64
                        type: integer
                      minExecutors:
                        description: With fewer ready executors, a running job is RunningWithBelowThresholdExecutors.
                        format: int64
                        type: integer
                    type: object
                  resourceRetainDurationMillis:
                    default: -1
                    description: How long kept resources stay. A negative value sets no limit.
                    format: int64
                    type: integer
                  resourceRetainPolicy:
                    description: >-
                      After which outcomes the driver and its companions are kept. The default is
                      Never. It applies only with the restart policy Never.
                    enum:
                    - Never
                    - OnFailure
                    - Always
                    type: string
                  restartConfig:
                    description: Whether and when an attempt that has ended is followed by another.
                    properties:
                      maxRestartAttempts:
                        description: >-
                          The most restarts, whatever their cause. The default is 3, which allows four
                          runs.
                        format: int64
                        type: integer
                      maxRestartOnFailure:
                        description: The most restarts after failures in a row.
                        format: int64
                        type: integer
                      maxRestartOnSchedulingFailure:
                        description: >-
                          The most restarts after SchedulingFailure in a row, in place of
                          maxRestartOnFailure.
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
                        description: The pause after SchedulingFailure, in place of the other two.
                        format: int64
                        type: integer
                      restartCounterResetMillis:
                        default: -1
                        description: >-
                          An attempt that lasts this long starts the counting of restarts afresh. A
                          negative value never does.
                        format: int64
                        type: integer
                      restartPolicy:
                        description: >-
                          Which outcomes lead to a restart. The default is Never. Infrastructure failures
                          are SchedulingFailure, DriverStartTimedOut and ExecutorsStartTimedOut.
                        enum:
                        - Never
                        - Always
                        - OnFailure
                        - OnInfrastructureFailure
                        type: string
                    type: object
                  ttlAfterStopMillis:
                    default: -1
                    description: >-
                      How long after its end the application itself is deleted. A negative value
                      keeps it.
                    format: int64
                    type: integer
                type: object
              configMapSpecs:
                description: >-
                  ConfigMaps that exist for as long as an attempt does. Mount them through a pod
                  template.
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
                      description: The ConfigMap's name. While an unrelated one has that name, the job waits.
                      type: string
                  required:
                  - name
                  type: object
                type: array
              deploymentMode:
                description: Where the driver runs. Only ClusterMode, the default, can run; ClientMode fails.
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
                description: Ways into the driver, each a Service with a Gateway API GRPCRoute in front.
                items:
                  properties:
                    grpcRouteMetadata:
                      description: The route's name, labels and annotations.
                      type: object
                      x-kubernetes-preserve-unknown-fields: true
                    grpcRouteSpec:
                      description: >-
                        The route's spec, which needs parentRefs. With no rules, every call goes to the
                        Service's first port.
                      type: object
                      x-kubernetes-preserve-unknown-fields: true
                    serviceMetadata:
                      description: The Service's name, labels and annotations.
                      type: object
                      x-kubernetes-preserve-unknown-fields: true
                    serviceSpec:
                      description: The Service's spec. With no selector, it selects the driver.
                      type: object
                      x-kubernetes-preserve-unknown-fields: true
                  required:
                  - serviceMetadata
                  - serviceSpec
                  - grpcRouteMetadata
                  type: object
                type: array
              driverHttpRouteList:
                description: Ways into the driver, each a Service with a Gateway API HTTPRoute in front.
                items:
                  properties:
                    httpRouteMetadata:
                      description: The route's name, labels and annotations.
                      type: object
                      x-kubernetes-preserve-unknown-fields: true
                    httpRouteSpec:
                      description: >-
                        The route's spec, which needs parentRefs. With no rules, every path leads to
                        the Service's first port.
                      type: object
                      x-kubernetes-preserve-unknown-fields: true
                    serviceMetadata:
                      description: The Service's name, labels and annotations.
                      type: object
                      x-kubernetes-preserve-unknown-fields: true
                    serviceSpec:
                      description: The Service's spec. With no selector, it selects the driver.
                      type: object
                      x-kubernetes-preserve-unknown-fields: true
                  required:
                  - serviceMetadata
                  - serviceSpec
                  - httpRouteMetadata
                  type: object
                type: array
              driverServiceIngressList:
                description: Ways into the driver, each a Service with an Ingress in front.
                items:
                  properties:
                    ingressMetadata:
                      description: The Ingress's name, labels and annotations.
                      type: object
                      x-kubernetes-preserve-unknown-fields: true
                    ingressSpec:
                      description: The Ingress's spec. With no rules, every path leads to the Service's first port.
                      type: object
                      x-kubernetes-preserve-unknown-fields: true
                    serviceMetadata:
                      description: The Service's name, labels and annotations.
                      type: object
                      x-kubernetes-preserve-unknown-fields: true
                    serviceSpec:
                      description: The Service's spec. With no selector, it selects the driver.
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
                    description: >-
                      The metadata and spec that the pod starts from, with any field that a pod may
                      have. Spark runs in the container that the setting podTemplateContainerName names,
                      or else the first.
                    type: object
                    x-kubernetes-preserve-unknown-fields: true
                type: object
              executorSpec:
                description: Settings for each executor's pod.
                properties:
                  podTemplateSpec:
                    description: >-
                      The metadata and spec that the pod starts from, with any field that a pod may
                      have. Spark runs in the container that the setting podTemplateContainerName names,
                      or else the first.
                    type: object
                    x-kubernetes-preserve-unknown-fields: true
                type: object
              files:
                description: >-
                  Files for the working folder of the driver and each executor, separated by
                  commas.
                type: string
              jars:
                description: >-
                  Jars, separated by commas. The first is the job's own. Write local:// for one
                  in the image.
                type: string
              mainClass:
                description: The class whose main method is the job. Python and R jobs need none.
                type: string
              proxyUser:
                description: The Hadoop user on whose behalf the job acts.
                type: string
              pyFiles:
                description: >-
                  Python files, separated by commas. Unless jars is set, the first is the script
                  to run.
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
                    description: >-
                      The Spark release, such as 4.2.0. It selects that release's rules for building
                      pods, and replaces {{SPARK_VERSION}} in image names.
                    type: string
                required:
                - sparkVersion
                type: object
              sparkConf:
                additionalProperties:
                  type: string
                description: >-
                  Spark settings, as spark-submit takes them. The image, service account, cores
                  and memory are set here.
                type: object
              sparkRFiles:
                description: >-
                  R files, separated by commas. Unless jars or pyFiles is set, the first is the
                  script to run.
                type: string
              suspend:
                description: "While true, the job has no pods: it is held before its start, or stopped if it runs. It then starts afresh, with no restart spent."
                type: boolean
            required:
            - runtimeVersions
            type: object
          status:
            description: >-
              Where it stands and how it got there. An application's Succeeded and Failed
              soon give way to a final state, so read the outcome from the history.
            properties:
              currentAttemptSummary:
                description: The attempt that is running or ran last.
                properties:
                  attemptInfo:
                    description: The attempt's number, and what the restart limits count.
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
                          description: Why. A line that starts with "Note:" says what it is waiting for.
                          type: string
                        suspendReason:
                          description: "On Suspended: whether spec.suspend stopped it, or the loss of its quota."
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
                    description: Why. A line that starts with "Note:" says what it is waiting for.
                    type: string
                  suspendReason:
                    description: "On Suspended: whether spec.suspend stopped it, or the loss of its quota."
                    enum:
                    - SpecSuspend
                    - KueueEviction
                    type: string
                type: object
              previousAttemptSummary:
                description: The attempt before that, with its history.
                properties:
                  attemptInfo:
                    description: The attempt's number, and what the restart limits count.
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
                          description: Why. A line that starts with "Note:" says what it is waiting for.
                          type: string
                        suspendReason:
                          description: "On Suspended: whether spec.suspend stopped it, or the loss of its quota."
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
                      description: Why. A line that starts with "Note:" says what it is waiting for.
                      type: string
                    suspendReason:
                      description: "On Suspended: whether spec.suspend stopped it, or the loss of its quota."
                      enum:
                      - SpecSuspend
                      - KueueEviction
                      type: string
                  type: object
                description: >-
                  The current attempt's states, under keys that count up from "0". Past 64
                  entries, ones in the middle are dropped.
                type: object
            type: object
        type: object
    served: true
    storage: false
    subresources:
      status: {}
  - additionalPrinterColumns:
    - jsonPath: ".metadata.creationTimestamp"
      name: Age
      type: date
    - jsonPath: ".status.currentState.currentStateSummary"
      name: Current State
      type: string
    name: v1
    schema:
      openAPIV3Schema:
        description: A Spark job, run in cluster mode and followed to its end.
        properties:
          spec:
            description: >-
              What to run, and how to treat its failures. Edits of suspend and
              applicationTolerations apply at once, and all others from the next attempt.
            properties:
              applicationTolerations:
                description: Restarts, timeouts, health thresholds and clean-up.
                properties:
                  applicationTimeoutConfig:
                    description: How long each step of starting and stopping may take.
                    properties:
                      driverReadyTimeoutMillis:
                        description: >-
                          The time from then until the whole pod is ready. The default is 300000; 0 sets
                          no limit.
                        format: int64
                        type: integer
                      driverStartTimeoutMillis:
                        description: >-
                          The time from creating the driver until Spark's container has started. The
                          default is 300000; 0 sets no limit.
                        format: int64
                        type: integer
                      executorStartTimeoutMillis:
                        description: >-
                          The time until the first executor is ready, and again until initExecutors are.
                          The default is 300000; 0 sets no limit.
                        format: int64
                        type: integer
                      forceTerminationGracePeriodMillis:
                        description: "How long a deleted driver may take to terminate before it is forced away. Unset, it never is: on a lost node it may still be writing when its successor starts."
                        format: int64
                        type: integer
                      terminationRequeuePeriodMillis:
                        description: Has no effect, since a driver's end is noticed at once.
                        format: int64
                        type: integer
                    type: object
                  instanceConfig:
                    description: >-
                      How many ready executors count as healthy. These never set how many Spark asks
                      for.
                    properties:
                      initExecutors:
                        description: >-
                          Ready executors needed before the job counts as running. With 0, the default,
                          executors are not counted at all.
                        format: int64
                        type: integer
                      maxExecutors:
                        description: >-
                          With fewer ready executors and no dynamic allocation, it is
                          RunningWithPartialCapacity.
                        format: int64
                        type: integer
                      minExecutors:
                        description: With fewer ready executors, a running job is RunningWithBelowThresholdExecutors.
                        format: int64
                        type: integer
                    type: object
                  resourceRetainDurationMillis:
                    default: -1
                    description: How long kept resources stay. A negative value sets no limit.
                    format: int64
                    type: integer
                  resourceRetainPolicy:
                    description: >-
                      After which outcomes the driver and its companions are kept. The default is
                      Never. It applies only with the restart policy Never.
                    enum:
                    - Never
                    - OnFailure
                    - Always
                    type: string
                  restartConfig:
                    description: Whether and when an attempt that has ended is followed by another.
                    properties:
                      maxRestartAttempts:
                        description: >-
                          The most restarts, whatever their cause. The default is 3, which allows four
                          runs.
                        format: int64
                        type: integer
                      maxRestartOnFailure:
                        description: The most restarts after failures in a row.
                        format: int64
                        type: integer
                      maxRestartOnSchedulingFailure:
                        description: >-
                          The most restarts after SchedulingFailure in a row, in place of
                          maxRestartOnFailure.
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
                        description: The pause after SchedulingFailure, in place of the other two.
                        format: int64
                        type: integer
                      restartCounterResetMillis:
                        default: -1
                        description: >-
                          An attempt that lasts this long starts the counting of restarts afresh. A
                          negative value never does.
                        format: int64
                        type: integer
                      restartPolicy:
                        description: >-
                          Which outcomes lead to a restart. The default is Never. Infrastructure failures
                          are SchedulingFailure, DriverStartTimedOut and ExecutorsStartTimedOut.
                        enum:
                        - Never
                        - Always
                        - OnFailure
                        - OnInfrastructureFailure
                        type: string
                    type: object
                  ttlAfterStopMillis:
                    default: -1
                    description: >-
                      How long after its end the application itself is deleted. A negative value
                      keeps it.
                    format: int64
                    type: integer
                type: object
              configMapSpecs:
                description: >-
                  ConfigMaps that exist for as long as an attempt does. Mount them through a pod
                  template.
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
                      description: The ConfigMap's name. While an unrelated one has that name, the job waits.
                      type: string
                  required:
                  - name
                  type: object
                type: array
              deploymentMode:
                description: Where the driver runs. Only ClusterMode, the default, can run; ClientMode fails.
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
                description: Ways into the driver, each a Service with a Gateway API GRPCRoute in front.
                items:
                  properties:
                    grpcRouteMetadata:
                      description: The route's name, labels and annotations.
                      type: object
                      x-kubernetes-preserve-unknown-fields: true
                    grpcRouteSpec:
                      description: >-
                        The route's spec, which needs parentRefs. With no rules, every call goes to the
                        Service's first port.
                      type: object
                      x-kubernetes-preserve-unknown-fields: true
                    serviceMetadata:
                      description: The Service's name, labels and annotations.
                      type: object
                      x-kubernetes-preserve-unknown-fields: true
                    serviceSpec:
                      description: The Service's spec. With no selector, it selects the driver.
                      type: object
                      x-kubernetes-preserve-unknown-fields: true
                  required:
                  - serviceMetadata
                  - serviceSpec
                  - grpcRouteMetadata
                  type: object
                type: array
              driverHttpRouteList:
                description: Ways into the driver, each a Service with a Gateway API HTTPRoute in front.
                items:
                  properties:
                    httpRouteMetadata:
                      description: The route's name, labels and annotations.
                      type: object
                      x-kubernetes-preserve-unknown-fields: true
                    httpRouteSpec:
                      description: >-
                        The route's spec, which needs parentRefs. With no rules, every path leads to
                        the Service's first port.
                      type: object
                      x-kubernetes-preserve-unknown-fields: true
                    serviceMetadata:
                      description: The Service's name, labels and annotations.
                      type: object
                      x-kubernetes-preserve-unknown-fields: true
                    serviceSpec:
                      description: The Service's spec. With no selector, it selects the driver.
                      type: object
                      x-kubernetes-preserve-unknown-fields: true
                  required:
                  - serviceMetadata
                  - serviceSpec
                  - httpRouteMetadata
                  type: object
                type: array
              driverServiceIngressList:
                description: Ways into the driver, each a Service with an Ingress in front.
                items:
                  properties:
                    ingressMetadata:
                      description: The Ingress's name, labels and annotations.
                      type: object
                      x-kubernetes-preserve-unknown-fields: true
                    ingressSpec:
                      description: The Ingress's spec. With no rules, every path leads to the Service's first port.
                      type: object
                      x-kubernetes-preserve-unknown-fields: true
                    serviceMetadata:
                      description: The Service's name, labels and annotations.
                      type: object
                      x-kubernetes-preserve-unknown-fields: true
                    serviceSpec:
                      description: The Service's spec. With no selector, it selects the driver.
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
                    description: >-
                      The metadata and spec that the pod starts from, with any field that a pod may
                      have. Spark runs in the container that the setting podTemplateContainerName names,
                      or else the first.
                    type: object
                    x-kubernetes-preserve-unknown-fields: true
                type: object
              executorSpec:
                description: Settings for each executor's pod.
                properties:
                  podTemplateSpec:
                    description: >-
                      The metadata and spec that the pod starts from, with any field that a pod may
                      have. Spark runs in the container that the setting podTemplateContainerName names,
                      or else the first.
                    type: object
                    x-kubernetes-preserve-unknown-fields: true
                type: object
              files:
                description: >-
                  Files for the working folder of the driver and each executor, separated by
                  commas.
                type: string
              jars:
                description: >-
                  Jars, separated by commas. The first is the job's own. Write local:// for one
                  in the image.
                type: string
              mainClass:
                description: The class whose main method is the job. Python and R jobs need none.
                type: string
              proxyUser:
                description: The Hadoop user on whose behalf the job acts.
                type: string
              pyFiles:
                description: >-
                  Python files, separated by commas. Unless jars is set, the first is the script
                  to run.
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
                    description: >-
                      The Spark release, such as 4.2.0. It selects that release's rules for building
                      pods, and replaces {{SPARK_VERSION}} in image names.
                    type: string
                required:
                - sparkVersion
                type: object
              sparkConf:
                additionalProperties:
                  type: string
                description: >-
                  Spark settings, as spark-submit takes them. The image, service account, cores
                  and memory are set here.
                type: object
              sparkRFiles:
                description: >-
                  R files, separated by commas. Unless jars or pyFiles is set, the first is the
                  script to run.
                type: string
              suspend:
                description: "While true, the job has no pods: it is held before its start, or stopped if it runs. It then starts afresh, with no restart spent."
                type: boolean
            required:
            - runtimeVersions
            type: object
          status:
            description: >-
              Where it stands and how it got there. An application's Succeeded and Failed
              soon give way to a final state, so read the outcome from the history.
            properties:
              currentAttemptSummary:
                description: The attempt that is running or ran last.
                properties:
                  attemptInfo:
                    description: The attempt's number, and what the restart limits count.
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
                          description: Why. A line that starts with "Note:" says what it is waiting for.
                          type: string
                        suspendReason:
                          description: "On Suspended: whether spec.suspend stopped it, or the loss of its quota."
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
                    description: Why. A line that starts with "Note:" says what it is waiting for.
                    type: string
                  suspendReason:
                    description: "On Suspended: whether spec.suspend stopped it, or the loss of its quota."
                    enum:
                    - SpecSuspend
                    - KueueEviction
                    type: string
                type: object
              previousAttemptSummary:
                description: The attempt before that, with its history.
                properties:
                  attemptInfo:
                    description: The attempt's number, and what the restart limits count.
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
                          description: Why. A line that starts with "Note:" says what it is waiting for.
                          type: string
                        suspendReason:
                          description: "On Suspended: whether spec.suspend stopped it, or the loss of its quota."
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
                      description: Why. A line that starts with "Note:" says what it is waiting for.
                      type: string
                    suspendReason:
                      description: "On Suspended: whether spec.suspend stopped it, or the loss of its quota."
                      enum:
                      - SpecSuspend
                      - KueueEviction
                      type: string
                  type: object
                description: >-
                  The current attempt's states, under keys that count up from "0". Past 64
                  entries, ones in the middle are dropped.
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
    - jsonPath: ".status.currentState.currentStateSummary"
      name: Current State
      type: string
    - jsonPath: ".metadata.creationTimestamp"
      name: Age
      type: date
    name: v1beta1
    schema:
      openAPIV3Schema:
        description: >-
          A standalone Spark master and its workers, kept running until they are
          suspended or deleted.
        properties:
          spec:
            description: >-
              What the cluster consists of. An edit is rolled out, and replaces the pods that
              it changes.
            properties:
              clusterTolerations:
                description: The cluster's size.
                properties:
                  instanceConfig:
                    description: >-
                      How many workers there are. With minWorkers below maxWorkers, an autoscaler
                      decides.
                    properties:
                      initWorkers:
                        description: The number of workers or, with an autoscaler, the number to start with.
                        format: int64
                        type: integer
                      maxWorkers:
                        description: The most that the autoscaler asks for.
                        format: int64
                        type: integer
                      minWorkers:
                        description: >-
                          The fewest that the autoscaler leaves. Above zero, a disruption budget keeps
                          one available.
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
                    description: Any fields of a headless Service's spec. Spark's ports are added to its own.
                    type: object
                    x-kubernetes-preserve-unknown-fields: true
                  statefulSetMetadata:
                    description: Labels and annotations for the StatefulSet.
                    type: object
                    x-kubernetes-preserve-unknown-fields: true
                  statefulSetSpec:
                    description: Any fields of a StatefulSet's spec. Spark runs in the container named master.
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
                    description: >-
                      The Spark release, such as 4.2.0. It selects that release's rules for building
                      pods, and replaces {{SPARK_VERSION}} in image names.
                    type: string
                required:
                - sparkVersion
                type: object
              sparkConf:
                additionalProperties:
                  type: string
                description: Spark settings for the master and the workers. The image is set here.
                type: object
              suspend:
                description: While true, the cluster has no pods. Its Services stay.
                type: boolean
              workerSpec:
                description: What the workers' StatefulSet, Service and autoscaler start from.
                properties:
                  horizontalPodAutoscalerSpec:
                    description: >-
                      The autoscaler's metrics and behavior. The default aims at 30% of the workers'
                      CPU request.
                    type: object
                    x-kubernetes-preserve-unknown-fields: true
                  serviceMetadata:
                    description: Labels and annotations for the Service.
                    type: object
                    x-kubernetes-preserve-unknown-fields: true
                  serviceSpec:
                    description: Any fields of a headless Service's spec. Spark's port is added to its own.
                    type: object
                    x-kubernetes-preserve-unknown-fields: true
                  statefulSetMetadata:
                    description: Labels and annotations for the StatefulSet.
                    type: object
                    x-kubernetes-preserve-unknown-fields: true
                  statefulSetSpec:
                    description: Any fields of a StatefulSet's spec. Spark runs in the container named worker.
                    type: object
                    x-kubernetes-preserve-unknown-fields: true
                type: object
            required:
            - runtimeVersions
            - clusterTolerations
            type: object
          status:
            description: >-
              Where it stands and how it got there. An application's Succeeded and Failed
              soon give way to a final state, so read the outcome from the history.
            properties:
              currentAttemptSummary:
                description: The attempt that is running or ran last.
                properties:
                  attemptInfo:
                    description: The attempt's number, and what the restart limits count.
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
                          description: Why. A line that starts with "Note:" says what it is waiting for.
                          type: string
                        suspendReason:
                          description: "On Suspended: whether spec.suspend stopped it, or the loss of its quota."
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
                    description: Why. A line that starts with "Note:" says what it is waiting for.
                    type: string
                  suspendReason:
                    description: "On Suspended: whether spec.suspend stopped it, or the loss of its quota."
                    enum:
                    - SpecSuspend
                    - KueueEviction
                    type: string
                type: object
              previousAttemptSummary:
                description: The attempt before that, with its history.
                properties:
                  attemptInfo:
                    description: The attempt's number, and what the restart limits count.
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
                          description: Why. A line that starts with "Note:" says what it is waiting for.
                          type: string
                        suspendReason:
                          description: "On Suspended: whether spec.suspend stopped it, or the loss of its quota."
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
                      description: Why. A line that starts with "Note:" says what it is waiting for.
                      type: string
                    suspendReason:
                      description: "On Suspended: whether spec.suspend stopped it, or the loss of its quota."
                      enum:
                      - SpecSuspend
                      - KueueEviction
                      type: string
                  type: object
                description: >-
                  The current attempt's states, under keys that count up from "0". Past 64
                  entries, ones in the middle are dropped.
                type: object
            type: object
        type: object
    served: true
    storage: false
    subresources:
      status: {}
  - additionalPrinterColumns:
    - jsonPath: ".metadata.creationTimestamp"
      name: Age
      type: date
    - jsonPath: ".status.currentState.currentStateSummary"
      name: Current State
      type: string
    name: v1
    schema:
      openAPIV3Schema:
        description: >-
          A standalone Spark master and its workers, kept running until they are
          suspended or deleted.
        properties:
          spec:
            description: >-
              What the cluster consists of. An edit is rolled out, and replaces the pods that
              it changes.
            properties:
              clusterTolerations:
                description: The cluster's size.
                properties:
                  instanceConfig:
                    description: >-
                      How many workers there are. With minWorkers below maxWorkers, an autoscaler
                      decides.
                    properties:
                      initWorkers:
                        description: The number of workers or, with an autoscaler, the number to start with.
                        format: int64
                        type: integer
                      maxWorkers:
                        description: The most that the autoscaler asks for.
                        format: int64
                        type: integer
                      minWorkers:
                        description: >-
                          The fewest that the autoscaler leaves. Above zero, a disruption budget keeps
                          one available.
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
                    description: Any fields of a headless Service's spec. Spark's ports are added to its own.
                    type: object
                    x-kubernetes-preserve-unknown-fields: true
                  statefulSetMetadata:
                    description: Labels and annotations for the StatefulSet.
                    type: object
                    x-kubernetes-preserve-unknown-fields: true
                  statefulSetSpec:
                    description: Any fields of a StatefulSet's spec. Spark runs in the container named master.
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
                    description: >-
                      The Spark release, such as 4.2.0. It selects that release's rules for building
                      pods, and replaces {{SPARK_VERSION}} in image names.
                    type: string
                required:
                - sparkVersion
                type: object
              sparkConf:
                additionalProperties:
                  type: string
                description: Spark settings for the master and the workers. The image is set here.
                type: object
              suspend:
                description: While true, the cluster has no pods. Its Services stay.
                type: boolean
              workerSpec:
                description: What the workers' StatefulSet, Service and autoscaler start from.
                properties:
                  horizontalPodAutoscalerSpec:
                    description: >-
                      The autoscaler's metrics and behavior. The default aims at 30% of the workers'
                      CPU request.
                    type: object
                    x-kubernetes-preserve-unknown-fields: true
                  serviceMetadata:
                    description: Labels and annotations for the Service.
                    type: object
                    x-kubernetes-preserve-unknown-fields: true
                  serviceSpec:
                    description: Any fields of a headless Service's spec. Spark's port is added to its own.
                    type: object
                    x-kubernetes-preserve-unknown-fields: true
                  statefulSetMetadata:
                    description: Labels and annotations for the StatefulSet.
                    type: object
                    x-kubernetes-preserve-unknown-fields: true
                  statefulSetSpec:
                    description: Any fields of a StatefulSet's spec. Spark runs in the container named worker.
                    type: object
                    x-kubernetes-preserve-unknown-fields: true
                type: object
            required:
            - runtimeVersions
            - clusterTolerations
            type: object
          status:
            description: >-
              Where it stands and how it got there. An application's Succeeded and Failed
              soon give way to a final state, so read the outcome from the history.
            properties:
              currentAttemptSummary:
                description: The attempt that is running or ran last.
                properties:
                  attemptInfo:
                    description: The attempt's number, and what the restart limits count.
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
                          description: Why. A line that starts with "Note:" says what it is waiting for.
                          type: string
                        suspendReason:
                          description: "On Suspended: whether spec.suspend stopped it, or the loss of its quota."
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
                    description: Why. A line that starts with "Note:" says what it is waiting for.
                    type: string
                  suspendReason:
                    description: "On Suspended: whether spec.suspend stopped it, or the loss of its quota."
                    enum:
                    - SpecSuspend
                    - KueueEviction
                    type: string
                type: object
              previousAttemptSummary:
                description: The attempt before that, with its history.
                properties:
                  attemptInfo:
                    description: The attempt's number, and what the restart limits count.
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
                          description: Why. A line that starts with "Note:" says what it is waiting for.
                          type: string
                        suspendReason:
                          description: "On Suspended: whether spec.suspend stopped it, or the loss of its quota."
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
                      description: Why. A line that starts with "Note:" says what it is waiting for.
                      type: string
                    suspendReason:
                      description: "On Suspended: whether spec.suspend stopped it, or the loss of its quota."
                      enum:
                      - SpecSuspend
                      - KueueEviction
                      type: string
                  type: object
                description: >-
                  The current attempt's states, under keys that count up from "0". Past 64
                  entries, ones in the middle are dropped.
                type: object
            type: object
        type: object
    served: true
    storage: true
    subresources:
      status: {}
