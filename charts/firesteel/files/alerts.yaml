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
      - alert: FiresteelScheduledRunFailed
        # A failure shows for 15 minutes even if a success follows at once. A suspended schedule has no success due.
        expr: |
          max without (instance, pod) (
            firesteel_schedule_last_failure_timestamp_seconds > time() - 900
              or (firesteel_schedule_last_failure_timestamp_seconds > firesteel_schedule_last_success_timestamp_seconds
                and firesteel_schedule_success_due_timestamp_seconds))
        labels: {severity: warning}
        annotations:
          summary: A run of the schedule {{ $labels.namespace }}/{{ $labels.schedule }} has failed.
          description: "For the cause: firesteel why schedule/{{ $labels.schedule }} -n {{ $labels.namespace }}"
      - alert: FiresteelScheduleHasNoRecentSuccess
        expr: max without (instance, pod) (firesteel_schedule_success_due_timestamp_seconds) < time()
        for: 15m
        labels: {severity: warning}
        annotations:
          summary: The schedule {{ $labels.namespace }}/{{ $labels.schedule }} has gone a whole period with no success.
          description: "For the cause: firesteel why schedule/{{ $labels.schedule }} -n {{ $labels.namespace }}"
      - alert: FiresteelJobIsStuck
        expr: max without (instance, pod) (firesteel_job_stuck_since_timestamp_seconds)
        for: 15m
        labels: {severity: warning}
        annotations:
          summary: The {{ $labels.kind }} {{ $labels.namespace }}/{{ $labels.name }} is stuck at its {{ $labels.stage }}.
          description: "For the cause: firesteel why {{ $labels.name }} -n {{ $labels.namespace }}"
      - alert: FiresteelSchedulesLackMetrics
        expr: max by (namespace, job) (firesteel_omitted_objects{of="schedules"}) > 0
        for: 15m
        labels: {severity: warning}
        annotations:
          summary: "{{ $value }} schedules are past the cap on metrics, so no alert covers them."
          description: Delete schedules that are not needed, or divide the namespaces among several installations.
      - alert: FiresteelProfilesAreRefused
        expr: min by (namespace, job) (firesteel_profiles_valid) == 0
        for: 2m
        labels: {severity: warning}
        annotations:
          summary: firesteel has refused its file of profiles, and keeps to the last good one.
          description: A replica that restarts will not start with this file. The operator's log names the mistake.
