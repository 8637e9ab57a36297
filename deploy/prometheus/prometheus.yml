global:
  scrape_interval: 5s
  evaluation_interval: 15s

rule_files: [alerts.yml]

scrape_configs:
  # List every server, also those that stand by. They export their runners' metrics too.
  - job_name: fish-arena
    static_configs:
      - targets: ["server:9464"]
