// Keeps a stream open to the arena: one after another, for as long as the bot runs.

import { randomUUID } from "node:crypto";
import { readFileSync } from "node:fs";
import { setTimeout as sleep } from "node:timers/promises";
import { fileURLToPath } from "node:url";
import * as grpc from "@grpc/grpc-js";
import { loadSync } from "@grpc/proto-loader";
import type { PlayResponse, Protos, Reply } from "./messages.js";

// Clocks run on while the bot is away, so the first retries come quickly.
const FIRST_PAUSE_MS = 50;
const LONGEST_PAUSE_MS = 2000;
// A proxy answers pings itself, and may report a stream's end only at the bot's next frame.
const HEARTBEAT_MS = 3000;

/** Trying again would not help with these, if they come from the arena. */
const FINAL = [
  grpc.status.UNAUTHENTICATED,
  grpc.status.PERMISSION_DENIED,
  grpc.status.INVALID_ARGUMENT,
  grpc.status.UNIMPLEMENTED,
  grpc.status.ABORTED,
];

// These options have to match those that package.json generates the types with.
const definition = loadSync("arena/v1/referee.proto", {
  includeDirs: [fileURLToPath(new URL("../../proto", import.meta.url))],
  longs: Number,
  enums: String,
  defaults: true,
});
const { RefereeService } = (grpc.loadPackageDefinition(definition) as unknown as Protos).arena.v1;

/** Hands each frame to `receive` until a signal stops the bot. Throws if the arena refuses it. */
export async function play(receive: (frame: PlayResponse) => Reply[]): Promise<void> {
  const token = setting("ARENA_TOKEN");
  if (!token) throw new Error("Set ARENA_TOKEN to the token from `arena bot register NAME`.");
  const metadata = new grpc.Metadata();
  metadata.set("authorization", `Bearer ${token}`);
  const address = setting("ARENA_ADDR") ?? "localhost:50051";
  const hasPort = Number(/:(\d+)$/.exec(address)?.[1]) < 65536;
  if (!hasPort && !address.startsWith("unix:")) {
    throw new Error("Write ARENA_ADDR like localhost:50051.");
  }
  const security = credentials();
  const version = setting("ARENA_VERSION") ?? "dev";
  const hello = { version, capacity: 1, instanceId: randomUUID() };
  const stopping = watchSignals();
  let pause = FIRST_PAUSE_MS;
  let welcomed = false;

  /** Plays on one stream until it ends, and says why it did. */
  async function converse(): Promise<grpc.StatusObject> {
    const client = new RefereeService(address, security, channelOptions(address));
    const stream = client.play(metadata);
    stream.write({ hello });
    stopping.onabort = () => stream.write({ drain: true });
    // No proxy stands before a socket, and a runner's counts empty frames against its bot.
    const heartbeat = address.startsWith("unix:")
      ? undefined
      : setInterval(() => stream.write({}), HEARTBEAT_MS);
    stream.on("data", (frame: PlayResponse) => {
      if (frame.welcome) {
        pause = FIRST_PAUSE_MS;
        welcomed = true;
        console.log(`Connected as ${frame.welcome.bot}. Waiting for games.`);
      }
      const replies = receive(frame);
      if (replies.length > 0) stream.write({ replies });
    });
    stream.on("error", () => {}); // The status says the same, and always comes.
    const ending = await new Promise<grpc.StatusObject>((done) => stream.on("status", done));
    stopping.onabort = null;
    clearInterval(heartbeat);
    client.close();
    return ending;
  }

  while (!stopping.aborted) {
    const { code, details } = await converse();
    const fromProxy = code === grpc.status.UNIMPLEMENTED || details.includes("HTTP status code");
    // After a welcome the address is known to be right, so a proxy's error will pass.
    if (FINAL.includes(code) && !(welcomed && fromProxy)) throw new Error(details);
    if (pause === FIRST_PAUSE_MS && !stopping.aborted) {
      console.error(`No arena at ${address} (${details}). Trying again.`);
    }
    await sleep(pause);
    pause = Math.min(LONGEST_PAUSE_MS, pause * 1.2);
  }
}

function credentials(): grpc.ChannelCredentials {
  const authority = setting("ARENA_TLS_CA");
  if (authority) return grpc.credentials.createSsl(readFileSync(authority));
  if (setting("ARENA_TLS") === "1") return grpc.credentials.createSsl();
  return grpc.credentials.createInsecure();
}

function channelOptions(address: string): grpc.ChannelOptions {
  const isLocal = /^(unix|localhost|127(\.\d+){3}|\[::1\]):/i.test(address);
  return {
    "grpc.keepalive_time_ms": 5000,
    "grpc.keepalive_timeout_ms": 5000,
    // A new channel then dials at once, instead of sharing an old one's back-off.
    "grpc.use_local_subchannel_pool": 1,
    "grpc.service_config_disable_resolution": 1,
    // gRPC would send even localhost through http_proxy.
    "grpc.enable_http_proxy": isLocal ? 0 : 1,
  };
}

/** Aborts at the first signal. The second ends the process. */
function watchSignals(): AbortSignal {
  const stopping = new AbortController();
  function stop(): void {
    process.off("SIGINT", stop).off("SIGTERM", stop);
    console.error("Stopping after any running game. Press Ctrl-C to quit now.");
    stopping.abort();
  }
  process.on("SIGINT", stop).on("SIGTERM", stop);
  return stopping.signal;
}

function setting(name: string): string | undefined {
  return process.env[name]?.trim() || undefined;
}
