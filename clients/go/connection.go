// Keeps a stream open to the arena: one after another, for as long as the bot runs.

package main

import (
	"cmp"
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"log"
	"net"
	"os"
	"os/signal"
	"strconv"
	"strings"
	"sync"
	"syscall"
	"time"

	"google.golang.org/grpc"
	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/credentials"
	"google.golang.org/grpc/credentials/insecure"
	"google.golang.org/grpc/keepalive"
	"google.golang.org/grpc/metadata"
	"google.golang.org/grpc/status"

	"bot/pb"
)

// Clocks run on while the bot is away, so the first retries come quickly.
const (
	firstPause   = 50 * time.Millisecond
	longestPause = 2 * time.Second
)

// A proxy answers pings itself, and may report a stream's end only at the bot's next frame.
const heartbeat = 3 * time.Second

// grpc-go pings no more often than every 10 seconds.
var pings = keepalive.ClientParameters{Time: 10 * time.Second, Timeout: 5 * time.Second}

type connection struct {
	address, token string
	security       credentials.TransportCredentials
	hello          *pb.Hello
	receive        func(*pb.PlayResponse) []*pb.Reply
	pause          time.Duration
	welcomed       bool
}

// play hands each frame to receive until a signal stops the bot, or the arena refuses it.
func play(receive func(*pb.PlayResponse) []*pb.Reply) error {
	token := setting("ARENA_TOKEN")
	if token == "" {
		return errors.New("set ARENA_TOKEN to the token from `arena bot register NAME`")
	}
	address := cmp.Or(setting("ARENA_ADDR"), "localhost:50051")
	_, port, _ := net.SplitHostPort(address)
	if _, err := strconv.ParseUint(port, 10, 16); err != nil && !strings.HasPrefix(address, "unix:") {
		return errors.New("write ARENA_ADDR like localhost:50051")
	}
	security, err := transportSecurity()
	if err != nil {
		return fmt.Errorf("cannot read ARENA_TLS_CA: %w", err)
	}
	c := connection{
		address:  address,
		token:    token,
		security: security,
		hello: &pb.Hello{
			Version:    cmp.Or(setting("ARENA_VERSION"), "dev"),
			Capacity:   1,
			InstanceId: rand.Text(),
		},
		receive: receive,
		pause:   firstPause,
	}
	stopping := watchSignals()
	for stopping.Err() == nil {
		ending := status.Convert(c.converse(stopping))
		if c.isFinal(ending) {
			return errors.New(ending.Message())
		}
		if c.pause == firstPause && stopping.Err() == nil {
			log.Printf("No arena at %s (%s). Trying again.", c.address, ending.Message())
		}
		time.Sleep(c.pause)
		c.pause = min(longestPause, c.pause*6/5)
	}
	return nil
}

// isFinal says whether trying again would not help.
func (c *connection) isFinal(ending *status.Status) bool {
	fromProxy := ending.Code() == codes.Unimplemented ||
		strings.Contains(ending.Message(), "HTTP status code")
	switch ending.Code() {
	case codes.Unauthenticated, codes.PermissionDenied, codes.InvalidArgument,
		codes.Unimplemented, codes.Aborted:
		// After a welcome the address is known to be right, so a proxy's error will pass.
		return !(c.welcomed && fromProxy)
	}
	return false
}

// converse plays on one stream until it ends, and says why it did.
func (c *connection) converse(stopping context.Context) error {
	// A new channel dials at once. An old one would first wait out its own back-off.
	channel, err := grpc.NewClient(c.address, grpc.WithTransportCredentials(c.security),
		grpc.WithKeepaliveParams(pings), grpc.WithDisableServiceConfig())
	if err != nil {
		return err
	}
	defer channel.Close()
	ctx := metadata.AppendToOutgoingContext(context.Background(), "authorization", "Bearer "+c.token)
	stream, err := pb.NewRefereeServiceClient(channel).Play(ctx)
	if err != nil {
		return err
	}

	var sending sync.Mutex
	send := func(frame *pb.PlayRequest) {
		sending.Lock()
		defer sending.Unlock()
		_ = stream.Send(frame) // If the stream is broken, Recv will say why.
	}
	send(&pb.PlayRequest{Hello: c.hello})
	cancelDrain := context.AfterFunc(stopping, func() { send(&pb.PlayRequest{Drain: true}) })
	defer cancelDrain()
	// No proxy stands before a socket, and a runner's counts empty frames against its bot.
	if !strings.HasPrefix(c.address, "unix:") {
		go repeat(stream.Context(), heartbeat, func() { send(&pb.PlayRequest{}) })
	}
	for {
		frame, err := stream.Recv()
		if err != nil {
			return err
		}
		if frame.Welcome != nil {
			c.pause, c.welcomed = firstPause, true
			fmt.Printf("Connected as %s. Waiting for games.\n", frame.Welcome.Bot)
		}
		if replies := c.receive(frame); len(replies) > 0 {
			send(&pb.PlayRequest{Replies: replies})
		}
	}
}

// repeat calls action after each interval, until ctx is done.
func repeat(ctx context.Context, interval time.Duration, action func()) {
	for {
		select {
		case <-ctx.Done():
			return
		case <-time.After(interval):
			action()
		}
	}
}

func transportSecurity() (credentials.TransportCredentials, error) {
	if path := setting("ARENA_TLS_CA"); path != "" {
		return credentials.NewClientTLSFromFile(path, "")
	}
	if setting("ARENA_TLS") == "1" {
		return credentials.NewTLS(nil), nil
	}
	return insecure.NewCredentials(), nil
}

// watchSignals gives a context that is done at the first signal. The second ends the process.
func watchSignals() context.Context {
	stopping, restore := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	context.AfterFunc(stopping, func() {
		restore()
		log.Print("Stopping after any running game. Press Ctrl-C to quit now.")
	})
	return stopping
}

func setting(name string) string {
	return strings.TrimSpace(os.Getenv(name))
}
