apiVersion: 1

providers:
  # Every file of compose/grafana/dashboards.
  - name: fleetstream
    folder: fleetstream
    type: file
    options:
      path: /etc/grafana/dashboards
