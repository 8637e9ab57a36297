# `buf generate` writes the stubs in pb/ from the protos.
version: v2
clean: true
inputs:
  - directory: proto
    paths: [proto/arena/v1/game.proto, proto/arena/v1/referee.proto]
managed:
  enabled: true
  override:
    - file_option: go_package
      value: bot/pb
plugins:
  - local: [go, run, google.golang.org/protobuf/cmd/protoc-gen-go@v1.36.12]
    out: pb
    opt: module=bot/pb
  - local: [go, run, google.golang.org/grpc/cmd/protoc-gen-go-grpc@v1.6.2]
    out: pb
    opt: module=bot/pb
