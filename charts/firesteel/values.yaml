image:
  repository: firesteel
  tag: ""  # The chart's version, if empty.
  digest: ""
  pullPolicy: IfNotPresent
imagePullSecrets: []

# spark.apache.org and sparkoperator.k8s.io.
apis:
  apache: true
  kubeflow: true
# CRDs that something else installed are left alone, and all are kept on uninstall.
crds:
  install: true

# The namespaces to serve; all, if empty. With a list, the operator has rights only there.
namespaces: []
# Adds the namespaces with such labels, as in spark=on. This needs rights in all.
namespaceSelector: ""
# Serves only jobs with such labels, so that several releases can share a namespace.
selector: ""

# The accounts under which drivers make their executors. They are kept on uninstall.
sparkAccounts:
  create: true
  bind: true  # To a Role with the rights that drivers need.
  names: [spark]
  default: ""  # For jobs of the Kubeflow API that name no account, such as those of Kubeflow's SDK.
  namespaces: []  # If empty, those above, or else the release's.
  annotations: {}

kueue:
  enabled: false

# The Kubernetes Events about jobs.
events:
  enabled: true
  excludedReasons: []  # Regular expressions, such as Running.*

# A Gateway, as NAMESPACE/NAME or NAMESPACE/NAME/LISTENER. Jobs of the Kubeflow API then get HTTPRoutes, not Ingresses.
ingressGateway: ""

# Where every attempt's record and log are kept.
archive:
  url: ""  # Such as s3://bucket/path. A folder must be among volumeMounts, and shared by all replicas.
  retention: ""  # Such as 90d. If empty, nothing is removed.
  # A Secret whose keys become variables, such as AWS_ACCESS_KEY_ID. For workload identity, annotate serviceAccount.
  credentialsSecret: ""

# The page, for a whole team: behind oauth2-proxy, and showing each visitor what RBAC lets them see.
ui:
  enabled: false
  url: ""  # Where people open it, such as https://spark.example.com. It needs a host of its own.
  # The Secret with the keys client-secret, from your OpenID provider, and cookie-secret, of 32 random characters.
  secret: ""
  oidc:
    issuerUrl: ""
    clientId: ""
    scope: ""  # If empty, `openid email profile`. Some providers also need groups or offline_access.
    caConfigMap: ""  # A ConfigMap whose ca.crt has signed the provider's certificate, if no public authority has.
    # Give these as the API server's --oidc-* flags have them, so that your RoleBindings apply.
    usernameClaim: ""  # If empty, sub.
    usernamePrefix: ""  # If empty, the issuer and #, or nothing before an email. `-` means none.
    groupsClaim: ""  # If empty, groups are not read.
    groupsPrefix: ""
    requiredClaims: {}
  ingress: {enabled: false, className: "", tlsSecret: "", annotations: {}}
  gateway: ""  # For an HTTPRoute: a Gateway, as NAMESPACE/NAME or NAMESPACE/NAME/LISTENER.
  # Like archive.credentialsSecret, with keys that need only read. For workload identity, annotate its serviceAccount.
  archiveCredentialsSecret: ""
  historyUrl: ""  # A Spark History Server to link to.
  # The folder or URL of Spark's event logs, for advice on a job's size. It is read with the archive's credentials.
  eventLogDir: ""
  serviceAccount: {annotations: {}}
  replicas: 1
  resources:
    requests: {cpu: 50m, memory: 128Mi}
    limits: {memory: 512Mi}
  env: []  # The operator's env and envFrom are not passed on, since they may hold its credentials.
  podLabels: {}
  podAnnotations: {}
  proxy:
    image: ""  # If empty, the release of oauth2-proxy that the page is tested with.
    args: []  # More flags of oauth2-proxy, such as --cookie-expire=12h.
    env: []
    resources:
      requests: {cpu: 10m, memory: 32Mi}
      limits: {memory: 128Mi}

# Files for every job, by name, such as spark-defaults.conf, log4j2.properties or core-site.xml.
sparkConf: {}
hadoopConf: {}
# Defaults, enforced conf and maxima by namespace, as in the file for --profiles. A change needs no restart.
profiles: []
# Any other flag of the operator, as in `log-level: debug`.
settings: {}
# The text of the Apache operator's spark-operator.properties.
apacheProperties: ""

metrics:
  port: 19091
  podMonitor: {enabled: false, interval: 30s, labels: {}}
  prometheusRule: {enabled: false, labels: {}}
  dashboard: {enabled: false, labels: {grafana_dashboard: "1"}}
# Admits only these peers to that port.
networkPolicy: {enabled: false, from: []}

rbac:
  create: true
  clusterWide: false  # Even where namespaces are listed.
  secrets: false  # Only for jobs that set spark.kubernetes.authenticate.driver.oauthToken.
serviceAccount: {create: true, name: "", annotations: {}}

replicas: 2
resources:
  requests: {cpu: 50m, memory: 64Mi}
  limits: {memory: 512Mi}
podSecurityContext:
  runAsNonRoot: true
  seccompProfile: {type: RuntimeDefault}
securityContext:
  allowPrivilegeEscalation: false
  readOnlyRootFilesystem: true
  capabilities: {drop: [ALL]}
nodeSelector: {}
affinity: {}
tolerations: []
topologySpreadConstraints: []
priorityClassName: ""
env: []
envFrom: []
volumes: []
volumeMounts: []
sidecars: []
podSpec: {}  # Any other field of the pod's spec.
podLabels: {}
podAnnotations: {}
deploymentAnnotations: {}
commonLabels: {}
fullnameOverride: ""
