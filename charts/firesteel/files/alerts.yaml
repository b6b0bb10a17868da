groups:
  - name: firesteel
    rules:
      - alert: FiresteelAbsent
        expr: absent(firesteel_leader)
        for: 5m
        labels: {severity: critical}
        annotations:
          summary: No replica of firesteel answers.
          description: No job starts or ends, and deleted drivers linger. Check the Deployment, and that it is scraped.
      - alert: FiresteelHasNoLeader
        expr: max by (namespace, job) (firesteel_leader) == 0
        for: 2m
        labels: {severity: critical}
        annotations:
          summary: Every replica of firesteel stands by.
          description: None holds the Lease. Their logs and /readyz say why.
      - alert: FiresteelLeaderKeepsChanging
        expr: sum by (namespace, job) (increase(firesteel_leader_terms_total[30m])) > 5
        labels: {severity: warning}
        annotations:
          summary: firesteel keeps losing its Lease.
          description: The API server answers too slowly, or the operator is starved of CPU.
      - alert: FiresteelWatchIsSilent
        expr: firesteel_watch_silence_seconds > 90
        for: 1m
        labels: {severity: critical}
        annotations:
          summary: A watch of firesteel hears nothing from the API server.
          description: Changes go unnoticed. Its log names the watch and the cause.
      - alert: FiresteelCallsFail
        expr: |
          sum by (namespace, job) (rate(firesteel_api_errors_total{class="passing"}[5m]))
            / sum by (namespace, job) (rate(firesteel_api_requests_total[5m])) > 0.1
        for: 10m
        labels: {severity: warning}
        annotations:
          summary: Over a tenth of firesteel's calls time out or meet a server error.
          description: They are retried. Check the API server and its admission webhooks.
      - alert: FiresteelJobsAreBlocked
        expr: sum by (namespace, job, api, kind) (firesteel_blocked_jobs) > 0
        for: 10m
        labels: {severity: warning}
        annotations:
          summary: "{{ $value }} objects of the kind {{ $labels.kind }} wait for someone to act."
          description: A right is missing or a name is taken. Each one's status and Warning event say which.
      - alert: FiresteelQueueIsLong
        expr: sum by (namespace, job, lane) (firesteel_queue_depth) > 100
        for: 10m
        labels: {severity: warning}
        annotations:
          summary: firesteel is behind with its {{ $labels.lane }}.
          description: Jobs come faster than the API server takes their objects.
      - alert: FiresteelDriversAreLate
        expr: |
          histogram_quantile(0.9,
            sum by (namespace, job, le) (rate(firesteel_time_to_driver_seconds_bucket{held="false"}[10m]))) > 30
        for: 10m
        labels: {severity: warning}
        annotations:
          summary: One job in ten waits over 30 s for its driver pod to be created.
          description: Jobs that were queued or suspended are not counted.
      - alert: FiresteelArchiveIsBehind
        expr: max by (namespace, job) (firesteel_archive_oldest_wait_seconds) > 120
        for: 1m
        labels: {severity: warning}
        annotations:
          summary: The archive does not take firesteel's records.
          description: They wait in memory, so do not restart the operator. Its log has the store's answer.
      - alert: FiresteelArchiveLosesRecords
        expr: sum by (namespace, job) (increase(firesteel_archive_records_total{result="dropped"}[30m])) > 0
        labels: {severity: critical}
        annotations:
          summary: Attempts are ending with no record in the archive.
          description: The queue of records is full. The operator's log names each attempt.
      - alert: FiresteelArchiveIsUntidy
        expr: |
          max by (namespace, job) (firesteel_archive_damaged_files) > 0
            or sum by (namespace, job) (increase(firesteel_archive_errors_total{work="upkeep"}[15m])) > 5
        labels: {severity: warning}
        annotations:
          summary: The archive has a damaged file, or cannot be merged and pruned.
          description: The operator's log names the file, or has the store's answer.
