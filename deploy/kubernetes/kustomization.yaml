# An arena with two servers. See docs/operators/containers.md.
apiVersion: kustomize.config.k8s.io/v1beta1
kind: Kustomization
namespace: fish-arena

resources:
  - namespace.yaml
  - redis.yaml
  - server.yaml
  - web.yaml
  - runner.yaml
  - network.yaml

# Made by `deploy/new-secrets deploy/kubernetes/.env`. Each pod gets only the keys that it needs.
secretGenerator:
  - name: secrets
    envs: [.env]

# Set newName to where you have pushed them.
images:
  - {name: fish-arena, newName: fish-arena, newTag: latest}
  - {name: fish-arena-runner, newName: fish-arena-runner, newTag: latest}
