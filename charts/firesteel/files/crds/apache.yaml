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
    deprecated: true
    name: v1beta1
    schema:
      openAPIV3Schema:
        description: A Spark job, run in cluster mode and followed to its end.
        properties:
          spec:
            description: >-
              The job to run, and how to handle its failures. Edits of suspend and
              applicationTolerations apply at once. All other edits apply from the next attempt.
            properties:
              applicationTolerations:
                description: Restarts, timeouts, health thresholds and clean-up.
                properties:
                  applicationTimeoutConfig:
                    description: How long each step of starting and stopping may take.
                    properties:
                      driverReadyTimeoutMillis:
                        description: >-
                          Milliseconds allowed from the start of Spark's container until the driver pod
                          is ready. The default is 300000; 0 sets no limit.
                        format: int64
                        type: integer
                      driverStartTimeoutMillis:
                        description: >-
                          Milliseconds allowed from the creation of the driver pod until Spark's
                          container starts. The default is 300000; 0 sets no limit.
                        format: int64
                        type: integer
                      executorStartTimeoutMillis:
                        description: >-
                          Milliseconds allowed for the first executor to be ready, and again for
                          initExecutors to be ready. The default is 300000; 0 sets no limit.
                        format: int64
                        type: integer
                      forceTerminationGracePeriodMillis:
                        description: >-
                          Milliseconds that a deleted driver may take to terminate before it is
                          force-deleted. By default it never is, because a driver on a lost node may still be
                          writing when the next one starts.
                        format: int64
                        type: integer
                      terminationRequeuePeriodMillis:
                        description: Has no effect, since a driver's end is noticed at once.
                        format: int64
                        type: integer
                    type: object
                  instanceConfig:
                    description: >-
                      How many ready executors count as healthy. These numbers do not change how many
                      Spark asks for.
                    properties:
                      initExecutors:
                        description: >-
                          How many executors must be ready before the job counts as running. With 0, the
                          default, executors are not counted at all.
                        format: int64
                        type: integer
                      maxExecutors:
                        description: >-
                          A running job with fewer ready executors than this is
                          RunningWithPartialCapacity. It needs minExecutors above 0, and is ignored with dynamic allocation. The
                          default is 0.
                        format: int64
                        type: integer
                      minExecutors:
                        description: >-
                          A running job with fewer ready executors than this is
                          RunningWithBelowThresholdExecutors. The default is 0.
                        format: int64
                        type: integer
                    type: object
                  resourceRetainDurationMillis:
                    default: -1
                    description: >-
                      Milliseconds for which retained resources are kept. The default, -1, sets no
                      limit.
                    format: int64
                    type: integer
                  resourceRetainPolicy:
                    description: >-
                      When to keep the driver pod and the objects created for it after the job ends.
                      The default is Never. It applies only when restartPolicy is Never.
                    enum:
                    - Never
                    - OnFailure
                    - Always
                    type: string
                  restartConfig:
                    description: Whether and when the job is restarted after an attempt ends.
                    properties:
                      maxRestartAttempts:
                        description: >-
                          The most restarts that are allowed, whatever their cause. The default is 3,
                          which allows four attempts.
                        format: int64
                        type: integer
                      maxRestartOnFailure:
                        description: >-
                          The most restarts after consecutive failures. By default only
                          maxRestartAttempts applies.
                        format: int64
                        type: integer
                      maxRestartOnSchedulingFailure:
                        description: >-
                          The most restarts after consecutive SchedulingFailure outcomes. By default
                          maxRestartOnFailure applies.
                        format: int64
                        type: integer
                      restartBackoffMillis:
                        description: Milliseconds to wait before a restart. The default is 30000.
                        format: int64
                        type: integer
                      restartBackoffMillisForFailure:
                        description: >-
                          Milliseconds to wait before a restart after a failure. The default is
                          restartBackoffMillis.
                        format: int64
                        type: integer
                      restartBackoffMillisForSchedulingFailure:
                        description: >-
                          Milliseconds to wait before a restart after a SchedulingFailure. The default is
                          the same wait as after any other failure.
                        format: int64
                        type: integer
                      restartCounterResetMillis:
                        default: -1
                        description: >-
                          An attempt that lasts this many milliseconds resets the restart counters. The
                          default, -1, never resets them.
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
                      Milliseconds after the job's end at which this object is deleted. The default,
                      -1, keeps it.
                    format: int64
                    type: integer
                type: object
              configMapSpecs:
                description: >-
                  ConfigMaps that are created with each attempt and deleted with it. Mount them
                  through a pod template.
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
                      description: Labels for the ConfigMap. It also gets the driver's labels.
                      type: object
                    name:
                      description: The ConfigMap's name. The job waits while an unrelated ConfigMap has that name.
                      type: string
                  required:
                  - name
                  type: object
                type: array
              deploymentMode:
                description: >-
                  Where the driver runs. Only ClusterMode, the default, is supported. A job with
                  ClientMode fails.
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
                description: >-
                  Exposes the driver. Each entry creates a Service and a Gateway API GRPCRoute in
                  front of it.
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
                description: >-
                  Exposes the driver. Each entry creates a Service and a Gateway API HTTPRoute in
                  front of it.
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
                description: Exposes the driver. Each entry creates a Service and an Ingress in front of it.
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
                      The metadata and spec that the pod is built from. Spark runs in the first
                      container, unless the Spark setting podTemplateContainerName of this role names
                      another.
                    type: object
                    x-kubernetes-preserve-unknown-fields: true
                type: object
              executorSpec:
                description: Settings for each executor's pod.
                properties:
                  podTemplateSpec:
                    description: >-
                      The metadata and spec that the pod is built from. Spark runs in the first
                      container, unless the Spark setting podTemplateContainerName of this role names
                      another.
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
                  Jars, separated by commas. The first is the job's main jar. Write local:// for
                  a path in the image.
                type: string
              mainClass:
                description: The class whose main method runs the job. Python and R jobs need none.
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
                description: The versions of the software in the image.
                properties:
                  jdkVersion:
                    description: Has no effect, since the image decides the Java version.
                    type: string
                  scalaVersion:
                    description: Has no effect, since the image decides the Scala version.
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
                  Spark settings, as spark-submit's --conf takes them. Set the image, service
                  account, cores and memory here.
                type: object
              sparkRFiles:
                description: >-
                  R files, separated by commas. Unless jars or pyFiles is set, the first is the
                  script to run.
                type: string
              suspend:
                description: >-
                  While true, the job does not start, and a running job is stopped. When it is
                  resumed it starts from the beginning, which does not count as a restart. The
                  default is false.
                type: boolean
            required:
            - runtimeVersions
            type: object
          status:
            description: >-
              The current state and its history. An application moves on from Succeeded or
              Failed to a final state, so read its outcome from the history.
            properties:
              currentAttemptSummary:
                description: The attempt that is running or ran last.
                properties:
                  attemptInfo:
                    description: The attempt's number and the restart counters.
                    properties:
                      failureRestartCounter:
                        description: The number of consecutive failures, which maxRestartOnFailure limits.
                        format: int64
                        type: integer
                      id:
                        description: The attempt's number. The first attempt is 0, and the number is never reset.
                        format: int64
                        type: integer
                      restartCounter:
                        description: The number of restarts so far, which maxRestartAttempts limits.
                        format: int64
                        type: integer
                      schedulingFailureRestartCounter:
                        description: >-
                          The number of consecutive SchedulingFailure outcomes, which
                          maxRestartOnSchedulingFailure limits.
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
                          description: >-
                            Why the state was entered. A line that starts with "Note:" says what the job is
                            waiting for.
                          type: string
                        suspendReason:
                          description: "Why the job is Suspended: SpecSuspend for spec.suspend, or KueueEviction if Kueue took its quota back."
                          enum:
                          - SpecSuspend
                          - KueueEviction
                          type: string
                      type: object
                    description: The attempt's states. Only previousAttemptSummary has this field.
                    type: object
                type: object
              currentState:
                description: The current state, which is also the newest entry of the history.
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
                    description: >-
                      Why the state was entered. A line that starts with "Note:" says what the job is
                      waiting for.
                    type: string
                  suspendReason:
                    description: "Why the job is Suspended: SpecSuspend for spec.suspend, or KueueEviction if Kueue took its quota back."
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
                        description: The number of consecutive failures, which maxRestartOnFailure limits.
                        format: int64
                        type: integer
                      id:
                        description: The attempt's number. The first attempt is 0, and the number is never reset.
                        format: int64
                        type: integer
                      restartCounter:
                        description: The number of restarts so far, which maxRestartAttempts limits.
                        format: int64
                        type: integer
                      schedulingFailureRestartCounter:
                        description: >-
                          The number of consecutive SchedulingFailure outcomes, which
                          maxRestartOnSchedulingFailure limits.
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
                          description: >-
                            Why the state was entered. A line that starts with "Note:" says what the job is
                            waiting for.
                          type: string
                        suspendReason:
                          description: "Why the job is Suspended: SpecSuspend for spec.suspend, or KueueEviction if Kueue took its quota back."
                          enum:
                          - SpecSuspend
                          - KueueEviction
                          type: string
                      type: object
                    description: The attempt's states. Only previousAttemptSummary has this field.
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
                      description: >-
                        Why the state was entered. A line that starts with "Note:" says what the job is
                        waiting for.
                      type: string
                    suspendReason:
                      description: "Why the job is Suspended: SpecSuspend for spec.suspend, or KueueEviction if Kueue took its quota back."
                      enum:
                      - SpecSuspend
                      - KueueEviction
                      type: string
                  type: object
                description: >-
                  The current attempt's states, under keys that count up from "0". Beyond 64
                  entries, those in the middle are dropped.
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
              The job to run, and how to handle its failures. Edits of suspend and
              applicationTolerations apply at once. All other edits apply from the next attempt.
            properties:
              applicationTolerations:
                description: Restarts, timeouts, health thresholds and clean-up.
                properties:
                  applicationTimeoutConfig:
                    description: How long each step of starting and stopping may take.
                    properties:
                      driverReadyTimeoutMillis:
                        description: >-
                          Milliseconds allowed from the start of Spark's container until the driver pod
                          is ready. The default is 300000; 0 sets no limit.
                        format: int64
                        type: integer
                      driverStartTimeoutMillis:
                        description: >-
                          Milliseconds allowed from the creation of the driver pod until Spark's
                          container starts. The default is 300000; 0 sets no limit.
                        format: int64
                        type: integer
                      executorStartTimeoutMillis:
                        description: >-
                          Milliseconds allowed for the first executor to be ready, and again for
                          initExecutors to be ready. The default is 300000; 0 sets no limit.
                        format: int64
                        type: integer
                      forceTerminationGracePeriodMillis:
                        description: >-
                          Milliseconds that a deleted driver may take to terminate before it is
                          force-deleted. By default it never is, because a driver on a lost node may still be
                          writing when the next one starts.
                        format: int64
                        type: integer
                      terminationRequeuePeriodMillis:
                        description: Has no effect, since a driver's end is noticed at once.
                        format: int64
                        type: integer
                    type: object
                  instanceConfig:
                    description: >-
                      How many ready executors count as healthy. These numbers do not change how many
                      Spark asks for.
                    properties:
                      initExecutors:
                        description: >-
                          How many executors must be ready before the job counts as running. With 0, the
                          default, executors are not counted at all.
                        format: int64
                        type: integer
                      maxExecutors:
                        description: >-
                          A running job with fewer ready executors than this is
                          RunningWithPartialCapacity. It needs minExecutors above 0, and is ignored with dynamic allocation. The
                          default is 0.
                        format: int64
                        type: integer
                      minExecutors:
                        description: >-
                          A running job with fewer ready executors than this is
                          RunningWithBelowThresholdExecutors. The default is 0.
                        format: int64
                        type: integer
                    type: object
                  resourceRetainDurationMillis:
                    default: -1
                    description: >-
                      Milliseconds for which retained resources are kept. The default, -1, sets no
                      limit.
                    format: int64
                    type: integer
                  resourceRetainPolicy:
                    description: >-
                      When to keep the driver pod and the objects created for it after the job ends.
                      The default is Never. It applies only when restartPolicy is Never.
                    enum:
                    - Never
                    - OnFailure
                    - Always
                    type: string
                  restartConfig:
                    description: Whether and when the job is restarted after an attempt ends.
                    properties:
                      maxRestartAttempts:
                        description: >-
                          The most restarts that are allowed, whatever their cause. The default is 3,
                          which allows four attempts.
                        format: int64
                        type: integer
                      maxRestartOnFailure:
                        description: >-
                          The most restarts after consecutive failures. By default only
                          maxRestartAttempts applies.
                        format: int64
                        type: integer
                      maxRestartOnSchedulingFailure:
                        description: >-
                          The most restarts after consecutive SchedulingFailure outcomes. By default
                          maxRestartOnFailure applies.
                        format: int64
                        type: integer
                      restartBackoffMillis:
                        description: Milliseconds to wait before a restart. The default is 30000.
                        format: int64
                        type: integer
                      restartBackoffMillisForFailure:
                        description: >-
                          Milliseconds to wait before a restart after a failure. The default is
                          restartBackoffMillis.
                        format: int64
                        type: integer
                      restartBackoffMillisForSchedulingFailure:
                        description: >-
                          Milliseconds to wait before a restart after a SchedulingFailure. The default is
                          the same wait as after any other failure.
                        format: int64
                        type: integer
                      restartCounterResetMillis:
                        default: -1
                        description: >-
                          An attempt that lasts this many milliseconds resets the restart counters. The
                          default, -1, never resets them.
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
                      Milliseconds after the job's end at which this object is deleted. The default,
                      -1, keeps it.
                    format: int64
                    type: integer
                type: object
              configMapSpecs:
                description: >-
                  ConfigMaps that are created with each attempt and deleted with it. Mount them
                  through a pod template.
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
                      description: Labels for the ConfigMap. It also gets the driver's labels.
                      type: object
                    name:
                      description: The ConfigMap's name. The job waits while an unrelated ConfigMap has that name.
                      type: string
                  required:
                  - name
                  type: object
                type: array
              deploymentMode:
                description: >-
                  Where the driver runs. Only ClusterMode, the default, is supported. A job with
                  ClientMode fails.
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
                description: >-
                  Exposes the driver. Each entry creates a Service and a Gateway API GRPCRoute in
                  front of it.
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
                description: >-
                  Exposes the driver. Each entry creates a Service and a Gateway API HTTPRoute in
                  front of it.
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
                description: Exposes the driver. Each entry creates a Service and an Ingress in front of it.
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
                      The metadata and spec that the pod is built from. Spark runs in the first
                      container, unless the Spark setting podTemplateContainerName of this role names
                      another.
                    type: object
                    x-kubernetes-preserve-unknown-fields: true
                type: object
              executorSpec:
                description: Settings for each executor's pod.
                properties:
                  podTemplateSpec:
                    description: >-
                      The metadata and spec that the pod is built from. Spark runs in the first
                      container, unless the Spark setting podTemplateContainerName of this role names
                      another.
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
                  Jars, separated by commas. The first is the job's main jar. Write local:// for
                  a path in the image.
                type: string
              mainClass:
                description: The class whose main method runs the job. Python and R jobs need none.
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
                description: The versions of the software in the image.
                properties:
                  jdkVersion:
                    description: Has no effect, since the image decides the Java version.
                    type: string
                  scalaVersion:
                    description: Has no effect, since the image decides the Scala version.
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
                  Spark settings, as spark-submit's --conf takes them. Set the image, service
                  account, cores and memory here.
                type: object
              sparkRFiles:
                description: >-
                  R files, separated by commas. Unless jars or pyFiles is set, the first is the
                  script to run.
                type: string
              suspend:
                description: >-
                  While true, the job does not start, and a running job is stopped. When it is
                  resumed it starts from the beginning, which does not count as a restart. The
                  default is false.
                type: boolean
            required:
            - runtimeVersions
            type: object
          status:
            description: >-
              The current state and its history. An application moves on from Succeeded or
              Failed to a final state, so read its outcome from the history.
            properties:
              currentAttemptSummary:
                description: The attempt that is running or ran last.
                properties:
                  attemptInfo:
                    description: The attempt's number and the restart counters.
                    properties:
                      failureRestartCounter:
                        description: The number of consecutive failures, which maxRestartOnFailure limits.
                        format: int64
                        type: integer
                      id:
                        description: The attempt's number. The first attempt is 0, and the number is never reset.
                        format: int64
                        type: integer
                      restartCounter:
                        description: The number of restarts so far, which maxRestartAttempts limits.
                        format: int64
                        type: integer
                      schedulingFailureRestartCounter:
                        description: >-
                          The number of consecutive SchedulingFailure outcomes, which
                          maxRestartOnSchedulingFailure limits.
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
                          description: >-
                            Why the state was entered. A line that starts with "Note:" says what the job is
                            waiting for.
                          type: string
                        suspendReason:
                          description: "Why the job is Suspended: SpecSuspend for spec.suspend, or KueueEviction if Kueue took its quota back."
                          enum:
                          - SpecSuspend
                          - KueueEviction
                          type: string
                      type: object
                    description: The attempt's states. Only previousAttemptSummary has this field.
                    type: object
                type: object
              currentState:
                description: The current state, which is also the newest entry of the history.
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
                    description: >-
                      Why the state was entered. A line that starts with "Note:" says what the job is
                      waiting for.
                    type: string
                  suspendReason:
                    description: "Why the job is Suspended: SpecSuspend for spec.suspend, or KueueEviction if Kueue took its quota back."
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
                        description: The number of consecutive failures, which maxRestartOnFailure limits.
                        format: int64
                        type: integer
                      id:
                        description: The attempt's number. The first attempt is 0, and the number is never reset.
                        format: int64
                        type: integer
                      restartCounter:
                        description: The number of restarts so far, which maxRestartAttempts limits.
                        format: int64
                        type: integer
                      schedulingFailureRestartCounter:
                        description: >-
                          The number of consecutive SchedulingFailure outcomes, which
                          maxRestartOnSchedulingFailure limits.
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
                          description: >-
                            Why the state was entered. A line that starts with "Note:" says what the job is
                            waiting for.
                          type: string
                        suspendReason:
                          description: "Why the job is Suspended: SpecSuspend for spec.suspend, or KueueEviction if Kueue took its quota back."
                          enum:
                          - SpecSuspend
                          - KueueEviction
                          type: string
                      type: object
                    description: The attempt's states. Only previousAttemptSummary has this field.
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
                      description: >-
                        Why the state was entered. A line that starts with "Note:" says what the job is
                        waiting for.
                      type: string
                    suspendReason:
                      description: "Why the job is Suspended: SpecSuspend for spec.suspend, or KueueEviction if Kueue took its quota back."
                      enum:
                      - SpecSuspend
                      - KueueEviction
                      type: string
                  type: object
                description: >-
                  The current attempt's states, under keys that count up from "0". Beyond 64
                  entries, those in the middle are dropped.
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
    deprecated: true
    name: v1beta1
    schema:
      openAPIV3Schema:
        description: >-
          A standalone Spark master and its workers, kept running until they are
          suspended or deleted.
        properties:
          spec:
            description: >-
              The cluster to run. An edit is rolled out, and replaces the pods that it
              changes.
            properties:
              clusterTolerations:
                description: The cluster's size.
                properties:
                  instanceConfig:
                    description: >-
                      The number of workers. If minWorkers is below maxWorkers, a
                      HorizontalPodAutoscaler adjusts it.
                    properties:
                      initWorkers:
                        description: The number of workers or, with an autoscaler, the number to start with.
                        format: int64
                        type: integer
                      maxWorkers:
                        description: The most workers that the autoscaler asks for.
                        format: int64
                        type: integer
                      minWorkers:
                        description: >-
                          The fewest workers that the autoscaler keeps. Above 0, a PodDisruptionBudget
                          also keeps one available.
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
                    description: >-
                      Any fields of a headless Service's spec. Spark's ports are added to those given
                      here.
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
                description: The versions of the software in the image.
                properties:
                  jdkVersion:
                    description: Has no effect, since the image decides the Java version.
                    type: string
                  scalaVersion:
                    description: Has no effect, since the image decides the Scala version.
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
                  Spark settings for the master and the workers. Set the image with
                  spark.kubernetes.container.image. The default image is apache/spark, tagged with sparkVersion.
                type: object
              suspend:
                description: While true, the cluster has no pods. Its Services stay. The default is false.
                type: boolean
              workerSpec:
                description: Settings for the workers' StatefulSet, Service, autoscaler and NetworkPolicy.
                properties:
                  horizontalPodAutoscalerSpec:
                    description: >-
                      The autoscaler's metrics and behavior. By default it aims at 30% of the
                      workers' CPU request.
                    type: object
                    x-kubernetes-preserve-unknown-fields: true
                  networkPolicy:
                    description: >-
                      Opens one port of the workers to those who collect their metrics. Otherwise
                      only the cluster's own pods and drivers can reach the workers.
                    properties:
                      metricsIngress:
                        description: Who may reach that port, as in the from list of a NetworkPolicy's rule.
                        items:
                          type: object
                          x-kubernetes-preserve-unknown-fields: true
                        minItems: 1
                        type: array
                      metricsPort:
                        description: >-
                          The TCP port on which an exporter in the workers listens. The port of the
                          workers' UI would open that whole UI.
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
                    description: >-
                      Any fields of a headless Service's spec. Spark's port is added to those given
                      here.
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
              The current state and its history. An application moves on from Succeeded or
              Failed to a final state, so read its outcome from the history.
            properties:
              currentAttemptSummary:
                description: The attempt that is running or ran last.
                properties:
                  attemptInfo:
                    description: The attempt's number and the restart counters.
                    properties:
                      id:
                        description: The attempt's number. The first attempt is 0, and the number is never reset.
                        format: int64
                        type: integer
                      restartCounter:
                        description: The number of restarts so far, which maxRestartAttempts limits.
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
                          description: >-
                            Why the state was entered. A line that starts with "Note:" says what the job is
                            waiting for.
                          type: string
                        suspendReason:
                          description: "Why the job is Suspended: SpecSuspend for spec.suspend, or KueueEviction if Kueue took its quota back."
                          enum:
                          - SpecSuspend
                          - KueueEviction
                          type: string
                      type: object
                    description: The attempt's states. Only previousAttemptSummary has this field.
                    type: object
                type: object
              currentState:
                description: The current state, which is also the newest entry of the history.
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
                    description: >-
                      Why the state was entered. A line that starts with "Note:" says what the job is
                      waiting for.
                    type: string
                  suspendReason:
                    description: "Why the job is Suspended: SpecSuspend for spec.suspend, or KueueEviction if Kueue took its quota back."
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
                        description: The attempt's number. The first attempt is 0, and the number is never reset.
                        format: int64
                        type: integer
                      restartCounter:
                        description: The number of restarts so far, which maxRestartAttempts limits.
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
                          description: >-
                            Why the state was entered. A line that starts with "Note:" says what the job is
                            waiting for.
                          type: string
                        suspendReason:
                          description: "Why the job is Suspended: SpecSuspend for spec.suspend, or KueueEviction if Kueue took its quota back."
                          enum:
                          - SpecSuspend
                          - KueueEviction
                          type: string
                      type: object
                    description: The attempt's states. Only previousAttemptSummary has this field.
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
                      description: >-
                        Why the state was entered. A line that starts with "Note:" says what the job is
                        waiting for.
                      type: string
                    suspendReason:
                      description: "Why the job is Suspended: SpecSuspend for spec.suspend, or KueueEviction if Kueue took its quota back."
                      enum:
                      - SpecSuspend
                      - KueueEviction
                      type: string
                  type: object
                description: >-
                  The current attempt's states, under keys that count up from "0". Beyond 64
                  entries, those in the middle are dropped.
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
              The cluster to run. An edit is rolled out, and replaces the pods that it
              changes.
            properties:
              clusterTolerations:
                description: The cluster's size.
                properties:
                  instanceConfig:
                    description: >-
                      The number of workers. If minWorkers is below maxWorkers, a
                      HorizontalPodAutoscaler adjusts it.
                    properties:
                      initWorkers:
                        description: The number of workers or, with an autoscaler, the number to start with.
                        format: int64
                        type: integer
                      maxWorkers:
                        description: The most workers that the autoscaler asks for.
                        format: int64
                        type: integer
                      minWorkers:
                        description: >-
                          The fewest workers that the autoscaler keeps. Above 0, a PodDisruptionBudget
                          also keeps one available.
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
                    description: >-
                      Any fields of a headless Service's spec. Spark's ports are added to those given
                      here.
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
                description: The versions of the software in the image.
                properties:
                  jdkVersion:
                    description: Has no effect, since the image decides the Java version.
                    type: string
                  scalaVersion:
                    description: Has no effect, since the image decides the Scala version.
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
                  Spark settings for the master and the workers. Set the image with
                  spark.kubernetes.container.image. The default image is apache/spark, tagged with sparkVersion.
                type: object
              suspend:
                description: While true, the cluster has no pods. Its Services stay. The default is false.
                type: boolean
              workerSpec:
                description: Settings for the workers' StatefulSet, Service, autoscaler and NetworkPolicy.
                properties:
                  horizontalPodAutoscalerSpec:
                    description: >-
                      The autoscaler's metrics and behavior. By default it aims at 30% of the
                      workers' CPU request.
                    type: object
                    x-kubernetes-preserve-unknown-fields: true
                  networkPolicy:
                    description: >-
                      Opens one port of the workers to those who collect their metrics. Otherwise
                      only the cluster's own pods and drivers can reach the workers.
                    properties:
                      metricsIngress:
                        description: Who may reach that port, as in the from list of a NetworkPolicy's rule.
                        items:
                          type: object
                          x-kubernetes-preserve-unknown-fields: true
                        minItems: 1
                        type: array
                      metricsPort:
                        description: >-
                          The TCP port on which an exporter in the workers listens. The port of the
                          workers' UI would open that whole UI.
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
                    description: >-
                      Any fields of a headless Service's spec. Spark's port is added to those given
                      here.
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
              The current state and its history. An application moves on from Succeeded or
              Failed to a final state, so read its outcome from the history.
            properties:
              currentAttemptSummary:
                description: The attempt that is running or ran last.
                properties:
                  attemptInfo:
                    description: The attempt's number and the restart counters.
                    properties:
                      id:
                        description: The attempt's number. The first attempt is 0, and the number is never reset.
                        format: int64
                        type: integer
                      restartCounter:
                        description: The number of restarts so far, which maxRestartAttempts limits.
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
                          description: >-
                            Why the state was entered. A line that starts with "Note:" says what the job is
                            waiting for.
                          type: string
                        suspendReason:
                          description: "Why the job is Suspended: SpecSuspend for spec.suspend, or KueueEviction if Kueue took its quota back."
                          enum:
                          - SpecSuspend
                          - KueueEviction
                          type: string
                      type: object
                    description: The attempt's states. Only previousAttemptSummary has this field.
                    type: object
                type: object
              currentState:
                description: The current state, which is also the newest entry of the history.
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
                    description: >-
                      Why the state was entered. A line that starts with "Note:" says what the job is
                      waiting for.
                    type: string
                  suspendReason:
                    description: "Why the job is Suspended: SpecSuspend for spec.suspend, or KueueEviction if Kueue took its quota back."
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
                        description: The attempt's number. The first attempt is 0, and the number is never reset.
                        format: int64
                        type: integer
                      restartCounter:
                        description: The number of restarts so far, which maxRestartAttempts limits.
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
                          description: >-
                            Why the state was entered. A line that starts with "Note:" says what the job is
                            waiting for.
                          type: string
                        suspendReason:
                          description: "Why the job is Suspended: SpecSuspend for spec.suspend, or KueueEviction if Kueue took its quota back."
                          enum:
                          - SpecSuspend
                          - KueueEviction
                          type: string
                      type: object
                    description: The attempt's states. Only previousAttemptSummary has this field.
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
                      description: >-
                        Why the state was entered. A line that starts with "Note:" says what the job is
                        waiting for.
                      type: string
                    suspendReason:
                      description: "Why the job is Suspended: SpecSuspend for spec.suspend, or KueueEviction if Kueue took its quota back."
                      enum:
                      - SpecSuspend
                      - KueueEviction
                      type: string
                  type: object
                description: >-
                  The current attempt's states, under keys that count up from "0". Beyond 64
                  entries, those in the middle are dropped.
                type: object
            type: object
        type: object
    served: true
    storage: true
    subresources:
      status: {}
