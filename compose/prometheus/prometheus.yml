global:
  scrape_interval: 15s
  evaluation_interval: 15s

rule_files: [alerts.yml]

scrape_configs:
  - job_name: fleetstream
    # Docker's DNS answers with every replica of a service.
    dns_sd_configs:
      - names: [bridge, process, sink]
        type: A
        port: 9464
        refresh_interval: 10s
