package cluster

import (
	"context"
	"crypto/tls"
	"errors"
	"fmt"
	"io/fs"
	"net"
	"net/url"
	"slices"
	"sync"
	"time"

	"github.com/hashicorp/go-hclog"
	"github.com/nats-io/nats.go"
	"github.com/nats-io/nats.go/jetstream"

	"github.com/tunerd/tunerd/core"
	"github.com/tunerd/tunerd/sdk/store"
)

const (
	retryWait = 200 * time.Millisecond
	pingEvery = 5 * time.Second
	// unavailable is JetStream's code for a server that is starting, or choosing a leader.
	unavailable jetstream.ErrorCode = 10008
)

// link is a connection to a server that asks for credentials. It reconnects for ever.
type link struct {
	conn      *nats.Conn
	js        jetstream.JetStream
	log       hclog.Logger
	hosts     string
	transport []nats.Option
	// certified is set if the credentials include a client certificate.
	certified bool

	mu sync.Mutex
	// online ends when the connection next drops.
	online context.Context
	drop   context.CancelFunc
	// vetted numbers, from 1, the last connection that passed vet.
	vetted uint64
	// complaint is the last error logged.
	complaint string
}

func connect(ctx context.Context, server Server, log hclog.Logger) (*link, error) {
	server = server.withEnvironment()
	if err := closeToChildren(); err != nil {
		return nil, fmt.Errorf("hiding the credentials from other processes: %w", err)
	}
	a, err := server.addresses()
	if err != nil {
		return nil, err
	}
	identity, err := server.identity()
	if err != nil {
		return nil, err
	}
	l := &link{log: log, hosts: a.hosts, transport: server.transport(a), certified: server.Cert != ""}
	l.online, l.drop = context.WithCancel(context.Background())
	l.conn, err = nats.Connect(a.urls, slices.Concat(l.transport, identity, []nats.Option{
		nats.Name("tunerd"), nats.MaxReconnects(-1), nats.ReconnectWait(retryWait), nats.ReconnectJitter(retryWait, retryWait),
		nats.PingInterval(pingEvery), nats.IgnoreAuthErrorAbort(),
		// What is sent while the server is away fails at once, and its sender tries again.
		nats.ReconnectBufSize(-1),
		nats.DisconnectErrHandler(l.disconnected),
		nats.ReconnectHandler(func(*nats.Conn) { log.Warn("reached the NATS server again") }),
		nats.ErrorHandler(func(_ *nats.Conn, _ *nats.Subscription, err error) { l.complain(err) }),
	})...)
	if errors.Is(err, nats.ErrAuthorization) {
		return nil, fmt.Errorf("the NATS server at %s refused the credentials, which go in its URL or in a file given with --nats-creds", a.hosts)
	} else if err != nil {
		return nil, fmt.Errorf("connecting to the NATS server at %s: %w", a.hosts, err)
	}
	if l.js, err = jetstream.New(l.conn); err == nil {
		err = l.vet()
	}
	if err == nil {
		if _, err = l.js.AccountInfo(ctx); err != nil {
			err = fmt.Errorf("the NATS server at %s must run JetStream for this user (start it with -js): %w", a.hosts, err)
		}
	}
	if err != nil {
		l.conn.Close()
		return nil, err
	}
	return l, nil
}

func (l *link) disconnected(conn *nats.Conn, _ error) {
	l.mu.Lock()
	defer l.mu.Unlock()
	l.drop()
	l.online, l.drop = context.WithCancel(context.Background())
	if !conn.IsClosed() {
		l.log.Warn("lost the NATS server; waiting for it", "server", l.hosts)
	}
}

// complain logs what only the server's owner can mend. The rest comes with every restart.
func (l *link) complain(err error) {
	l.mu.Lock()
	defer l.mu.Unlock()
	if err.Error() == l.complaint {
		return
	}
	l.complaint = err.Error()
	level := hclog.Debug
	if errors.Is(err, nats.ErrPermissionViolation) || errors.Is(err, nats.ErrAuthorization) || errors.Is(err, nats.ErrAuthExpired) {
		level = hclog.Warn
	}
	l.log.Log(level, "NATS reports an error", "error", err)
}

// vet returns a [*core.InputError] if the server in use lets strangers in. It tries being
// one, since a server can say that it wants credentials and still have a user for those
// who give none.
func (l *link) vet() error {
	l.mu.Lock()
	defer l.mu.Unlock()
	connection := 1 + l.conn.Stats().Reconnects
	if l.vetted == connection {
		return nil
	}
	address, err := url.Parse(l.conn.ConnectedUrl())
	if err != nil || address.Host == "" {
		return nats.ErrDisconnected
	}
	stranger, err := nats.Connect(address.Host, append(slices.Clip(l.transport), nats.NoReconnect(), l.sameServerName())...)
	switch {
	case err == nil:
		stranger.Close()
		return core.BadInput("", "the NATS server at %s asks for no credentials, so anyone who reaches it could run code on its workers; "+
			"start it with --user and --pass, or with other authentication", address.Host)
	case errors.Is(err, nats.ErrAuthorization), l.certified && refusedHandshake(err):
		l.vetted = connection
		return nil
	}
	return fmt.Errorf("checking that the NATS server at %s asks for credentials: %w", address.Host, err)
}

func refusedHandshake(err error) bool {
	alert, ok := errors.AsType[*net.OpError](err)
	return ok && alert.Op == "remote error" || errors.Is(err, nats.ErrTLS)
}

// sameServerName has a second connection expect the name that the first did. A server
// that was learnt from its peers is known by an address, which its certificate may lack.
func (l *link) sameServerName() nats.Option {
	return func(options *nats.Options) error {
		if state, err := l.conn.TLSConnectionState(); err == nil {
			options.TLSConfig = &tls.Config{ServerName: state.ServerName, MinVersion: tls.VersionTLS12}
		}
		return nil
	}
}

// persist tries until it succeeds, ctx ends, or the error is one that waiting cannot mend.
// Each try ends when the connection drops, since its answer would never come.
func (l *link) persist(ctx context.Context, try func(context.Context) error) error {
	for {
		l.mu.Lock()
		attempt, cancel := joined(ctx, l.online)
		l.mu.Unlock()
		err := try(attempt)
		if cancel(); err == nil || lasting(err) {
			return err
		}
		l.log.Debug("trying again", "error", err)
		if !pause(ctx, retryWait) {
			return ctx.Err()
		}
	}
}

func lasting(err error) bool {
	if refusal, ok := errors.AsType[*jetstream.APIError](err); ok {
		return refusal.ErrorCode != unavailable
	}
	_, disk := errors.AsType[*fs.PathError](err)
	return disk || badInput(err) || errors.Is(err, store.ErrWrongDigest) || errors.Is(err, jetstream.ErrObjectNotFound) ||
		errors.Is(err, nats.ErrConnectionClosed) || errors.Is(err, nats.ErrMaxPayload)
}

func badInput(err error) bool {
	_, bad := errors.AsType[*core.InputError](err)
	return bad
}

// joined returns a context that ends with either of two.
func joined(ctx, other context.Context) (context.Context, context.CancelFunc) {
	both, cancel := context.WithCancel(ctx)
	stop := context.AfterFunc(other, cancel)
	return both, func() {
		stop()
		cancel()
	}
}

// pause reports whether ctx has outlasted a wait.
func pause(ctx context.Context, wait time.Duration) bool {
	select {
	case <-time.After(wait):
	case <-ctx.Done():
	}
	return ctx.Err() == nil
}
