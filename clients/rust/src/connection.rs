//! Keeps a stream open to the arena: one after another, for as long as the bot runs.

use std::error::Error;
use std::time::Duration;
use std::{env, fs, process};

use tokio::signal::unix::{SignalKind, signal};
use tokio::sync::{mpsc, watch};
use tokio_stream::wrappers::UnboundedReceiverStream;
use tonic::metadata::AsciiMetadataValue;
use tonic::transport::{Certificate, ClientTlsConfig, Endpoint};
use tonic::{Code, Request, Status};

use crate::Games;
use crate::pb::referee_service_client::RefereeServiceClient;
use crate::pb::{Hello, PlayRequest};

const KEEPALIVE: Duration = Duration::from_secs(5);
// Clocks run on while the bot is away, so the first retries come quickly.
const FIRST_PAUSE: Duration = Duration::from_millis(50);
const LONGEST_PAUSE: Duration = Duration::from_secs(2);
/// A proxy answers pings itself, and may report a stream's end only at the bot's next frame.
const HEARTBEAT: Duration = Duration::from_secs(3);
/// Trying again would not help with these, if they come from the arena.
const FINAL: [Code; 5] = [
    Code::Unauthenticated,
    Code::PermissionDenied,
    Code::InvalidArgument,
    Code::Unimplemented,
    Code::Aborted,
];

/// Plays until a signal stops the bot, or the arena refuses it.
pub async fn play(games: &mut Games) -> Result<(), Box<dyn Error>> {
    let token = setting("ARENA_TOKEN")
        .ok_or("Set ARENA_TOKEN to the token from `arena bot register NAME`.")?;
    let address = setting("ARENA_ADDR").unwrap_or("localhost:50051".into());
    let mut connection = Connection {
        endpoint: endpoint(&address)?,
        authorization: format!("Bearer {token}")
            .parse()
            .map_err(|_| "ARENA_TOKEN has characters that no token has. Copy it again.")?,
        hello: Hello {
            version: setting("ARENA_VERSION").unwrap_or("dev".into()),
            capacity: 1,
            instance_id: format!("{:032x}", fastrand::u128(..)),
            ..Hello::default()
        },
        stopping: watch_signals()?,
        pause: FIRST_PAUSE,
        welcomed: false,
        is_socket: address.starts_with("unix:"),
    };
    while !*connection.stopping.borrow() {
        let reason = match connection.converse(games).await {
            Err(status) if connection.is_final(&status) => return Err(status.message().into()),
            _ if *connection.stopping.borrow() => break,
            Err(status) => status.message().to_owned(),
            Ok(()) => "it closed the stream".to_owned(),
        };
        if connection.pause == FIRST_PAUSE {
            eprintln!("No arena at {address} ({reason}). Trying again.");
        }
        tokio::time::sleep(connection.pause).await;
        connection.pause = LONGEST_PAUSE.min(connection.pause.mul_f32(1.2));
    }
    Ok(())
}

struct Connection {
    endpoint: Endpoint,
    authorization: AsciiMetadataValue,
    hello: Hello,
    stopping: watch::Receiver<bool>,
    pause: Duration,
    welcomed: bool,
    is_socket: bool,
}

impl Connection {
    /// Says whether trying again would not help.
    fn is_final(&self, status: &Status) -> bool {
        let from_proxy =
            status.code() == Code::Unimplemented || status.message().contains("HTTP status code");
        // After a welcome the address is known to be right, so a proxy's error will pass.
        FINAL.contains(&status.code()) && !(self.welcomed && from_proxy)
    }

    /// Plays on one stream until it ends.
    async fn converse(&mut self, games: &mut Games) -> Result<(), Status> {
        let (outbox, frames) = mpsc::unbounded_channel();
        // If the stream is broken, reading it will say why.
        let send = |frame| _ = outbox.send(frame);
        send(PlayRequest {
            hello: Some(self.hello.clone()),
            ..PlayRequest::default()
        });
        // No proxy stands before a socket, and a runner's counts empty frames against its bot.
        if !self.is_socket {
            tokio::spawn(send_heartbeats(outbox.downgrade()));
        }
        let mut request = Request::new(UnboundedReceiverStream::new(frames));
        let metadata = request.metadata_mut();
        metadata.insert("authorization", self.authorization.clone());
        let mut client = RefereeServiceClient::new(self.endpoint.connect_lazy());
        let mut stream = client.play(request).await?.into_inner();
        loop {
            let frame = tokio::select! {
                frame = stream.message() => frame?,
                Ok(()) = self.stopping.changed() => {
                    send(PlayRequest { drain: true, ..PlayRequest::default() });
                    continue;
                }
            };
            let Some(frame) = frame else { return Ok(()) };
            if let Some(welcome) = &frame.welcome {
                self.pause = FIRST_PAUSE;
                self.welcomed = true;
                println!("Connected as {}. Waiting for games.", welcome.bot);
            }
            let replies = games.receive(frame).await;
            if !replies.is_empty() {
                send(PlayRequest {
                    replies,
                    ..PlayRequest::default()
                });
            }
        }
    }
}

/// Sends an empty frame every few seconds, until the stream's outbox is dropped.
async fn send_heartbeats(outbox: mpsc::WeakUnboundedSender<PlayRequest>) {
    loop {
        tokio::time::sleep(HEARTBEAT).await;
        match outbox.upgrade() {
            Some(outbox) => _ = outbox.send(PlayRequest::default()),
            None => return,
        }
    }
}

fn endpoint(address: &str) -> Result<Endpoint, Box<dyn Error>> {
    let port = address.rsplit_once(':').map_or("", |(_, port)| port);
    if !address.starts_with("unix:") && port.parse::<u16>().is_err() {
        return Err("Write ARENA_ADDR like localhost:50051.".into());
    }
    let tls = match setting("ARENA_TLS_CA") {
        Some(path) => {
            let pem = fs::read(path).map_err(|e| format!("Cannot read ARENA_TLS_CA: {e}"))?;
            Some(ClientTlsConfig::new().ca_certificate(Certificate::from_pem(pem)))
        }
        None => setting("ARENA_TLS")
            .filter(|value| value == "1")
            .map(|_| ClientTlsConfig::new().with_native_roots()),
    };
    let url = match tls {
        _ if address.starts_with("unix:") => address.to_owned(),
        Some(_) => format!("https://{address}"),
        None => format!("http://{address}"),
    };
    let endpoint = Endpoint::from_shared(url)
        .map_err(|e| format!("Cannot use ARENA_ADDR: {e}"))?
        .connect_timeout(KEEPALIVE)
        .http2_keep_alive_interval(KEEPALIVE)
        .keep_alive_timeout(KEEPALIVE);
    Ok(match tls {
        Some(tls) => endpoint
            .tls_config(tls)
            .map_err(|e| format!("Cannot use TLS: {e:?}"))?,
        None => endpoint,
    })
}

/// Turns true at the first signal. The second ends the process.
fn watch_signals() -> std::io::Result<watch::Receiver<bool>> {
    let (stop, stopping) = watch::channel(false);
    for kind in [SignalKind::interrupt(), SignalKind::terminate()] {
        let (mut signals, stop) = (signal(kind)?, stop.clone());
        tokio::spawn(async move {
            while signals.recv().await.is_some() {
                if stop.send_replace(true) {
                    process::exit(1);
                }
                eprintln!("Stopping after any running game. Press Ctrl-C to quit now.");
            }
        });
    }
    Ok(stopping)
}

fn setting(name: &str) -> Option<String> {
    let value = env::var(name).ok()?.trim().to_owned();
    (!value.is_empty()).then_some(value)
}
