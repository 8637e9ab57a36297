from grpc_health.v1 import health_pb2, health_pb2_grpc

from fishbot.channel import Target


def serving(arena):
    with Target(arena.address).channel() as channel:
        answer = health_pb2_grpc.HealthStub(channel).Check(health_pb2.HealthCheckRequest())
    return answer.status == answer.SERVING
