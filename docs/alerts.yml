# Example alerts for Prometheus. Scrape every node, under the job name "colonnade".
groups:
  - name: colonnade
    rules:
      - alert: ColonnadeNodeDown
        expr: up{job="colonnade"} == 0
        for: 2m
        annotations: {summary: "{{ $labels.instance }} does not answer."}
      - alert: ColonnadeNoLeader
        expr: colonnade_raft_has_leader == 0
        for: 1m
        annotations: {summary: "{{ $labels.instance }} has no leader, and serves only stale reads."}
      - alert: ColonnadeFrequentElections
        expr: delta(colonnade_raft_term[15m]) > 5
        annotations: {summary: "Leaders keep changing. Look at the network and at sync times."}
      - alert: ColonnadeCatalogsDiffer
        expr: colonnade_members_diverged > 0
        annotations: {summary: "Two nodes disagree about the catalog. See system.nodes."}
      - alert: ColonnadeTrouble
        expr: max(colonnade_alerts) > 0
        for: 5m
        annotations: {summary: "The cluster reports a trouble that has not ended. See system.events."}
      - alert: ColonnadeReplicaBehind
        expr: colonnade_replication_missing_parts > 0 and rate(colonnade_fetched_bytes_total[5m]) == 0
        for: 10m
        annotations: {summary: "{{ $labels.instance }} lacks data and is fetching none."}
      - alert: ColonnadeSlowSyncs
        expr: histogram_quantile(0.99, rate(colonnade_raft_sync_seconds_bucket[5m])) > 0.25
        for: 10m
        annotations: {summary: "The disk of {{ $labels.instance }} holds up commits."}
      - alert: ColonnadeMergesBehind
        expr: colonnade_most_parts_in_tablet > 1000 and rate(colonnade_merges_total[10m]) == 0
        for: 30m
        annotations: {summary: "A tablet on {{ $labels.instance }} has many parts, and nothing merges."}
      - alert: ColonnadeDiskFilling
        expr: predict_linear(colonnade_disk_free_bytes[6h], 24 * 3600) < 0
        for: 30m
        annotations: {summary: "The disk of {{ $labels.instance }} will be full within a day."}
      - alert: ColonnadeMemoryNearLimit
        expr: colonnade_request_memory_bytes / colonnade_request_memory_limit_bytes > 0.9
        for: 15m
        annotations: {summary: "Queries on {{ $labels.instance }} spill or wait for memory."}
      - alert: ColonnadeServerErrors
        expr: rate(colonnade_request_errors_total{fault="server"}[5m]) > 0
        for: 5m
        annotations: {summary: "Requests fail on {{ $labels.instance }}. See its log."}
      - alert: ColonnadeFailedLogins
        expr: rate(colonnade_failed_logins_total[10m]) > 0.2
        for: 10m
        annotations: {summary: "Somebody keeps failing to log in. The log says from where."}
