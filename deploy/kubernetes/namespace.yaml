apiVersion: v1
kind: Namespace
metadata:
  name: fish-arena
  labels:
    # No stricter standard admits the runners. All other pods meet the restricted one.
    pod-security.kubernetes.io/enforce: privileged
