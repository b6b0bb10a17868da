# A Kueue queue of 4 CPUs and 16 GiB, and a job that waits in it. The operator must run with --kueue.
apiVersion: kueue.x-k8s.io/v1beta2
kind: ResourceFlavor
metadata:
  name: any-node
---
apiVersion: kueue.x-k8s.io/v1beta2
kind: ClusterQueue
metadata:
  name: spark
spec:
  namespaceSelector: {}
  resourceGroups:
    - coveredResources: [cpu, memory]
      flavors:
        - name: any-node
          resources:
            - name: cpu
              nominalQuota: 4
            - name: memory
              nominalQuota: 16Gi
---
apiVersion: kueue.x-k8s.io/v1beta2
kind: LocalQueue
metadata:
  name: team
spec:
  clusterQueue: spark
---
apiVersion: sparkoperator.k8s.io/v1beta2
kind: SparkApplication
metadata:
  name: queued-pi
  labels:
    kueue.x-k8s.io/queue-name: team
spec:
  type: Python
  sparkVersion: "4.2.0"
  image: apache/spark:4.2.0
  mainApplicationFile: local:///opt/spark/examples/src/main/python/pi.py
  driver:
    serviceAccount: spark
    coreRequest: 200m
  executor:
    instances: 2
    coreRequest: 200m
