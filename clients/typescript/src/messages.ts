// Short names for the types that the build generates from the protos.

export type { GameEnd__Output as GameEnd } from "../generated/arena/v1/GameEnd.js";
export type { GameStart__Output as GameStart } from "../generated/arena/v1/GameStart.js";
export type { PlayResponse__Output as PlayResponse } from "../generated/arena/v1/PlayResponse.js";
export type { Reply } from "../generated/arena/v1/Reply.js";
export type { Turn__Output as Turn } from "../generated/arena/v1/Turn.js";
export type { ProtoGrpcType as Protos } from "../generated/referee.js";
