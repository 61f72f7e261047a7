# The Prometheus of docker-compose.yml. To be notified of its alerts, name your Alertmanager under `alerting`.
global:
  scrape_interval: 15s
  # A process whose database hangs takes up to four seconds to say so.
  scrape_timeout: 10s
  evaluation_interval: 15s

rule_files: [alerts.yml]

scrape_configs:
  - job_name: statelayer-api
    static_configs:
      - targets: ["api:9700"]

  # The service's name has an address for each replica. As a static target it would reach a different one each time.
  - job_name: statelayer-worker
    dns_sd_configs:
      - names: [worker]
        type: A
        port: 9700
        refresh_interval: 15s
