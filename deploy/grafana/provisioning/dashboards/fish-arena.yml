apiVersion: 1

providers:
  - name: fish-arena
    type: file
    options:
      path: /etc/grafana/dashboards
