// Package handshake is how tunerd and its go-plugin subprocesses recognize each
// other.
package handshake

import (
	"context"
	"sync"

	"github.com/hashicorp/go-hclog"
	"github.com/hashicorp/go-plugin"
	"golang.org/x/sys/unix"
	"google.golang.org/grpc"
)

// Config is the same on both sides. The version covers every gRPC service.
var Config = plugin.HandshakeConfig{ProtocolVersion: 1, MagicCookieKey: "TUNERD_PLUGIN", MagicCookieValue: "tunerd"}

// Serve offers the services that register adds, and returns when the host is done.
func Serve(register func(*grpc.Server)) {
	plugin.Serve(&plugin.ServeConfig{
		HandshakeConfig: Config,
		Plugins:         plugin.PluginSet{"tunerd": services{register: register}},
		Logger:          hclog.NewNullLogger(),
		GRPCServer: func(options []grpc.ServerOption) *grpc.Server {
			// A large space's definition, or a large tree's file list, passes 4 MB.
			return grpc.NewServer(append(options, grpc.MaxRecvMsgSize(256<<20), grpc.ChainUnaryInterceptor(afterHandshake))...)
		},
	})
}

// joinOutputs sends standard output to standard error, which the host captures. The
// library stops reading the former at a line of 64 KB, and a kernel's printf then hangs.
var joinOutputs = sync.OnceValue(func() error { return unix.Dup2(unix.Stderr, unix.Stdout) })

// afterHandshake runs around each call, by when standard output has done its job.
func afterHandshake(ctx context.Context, request any, _ *grpc.UnaryServerInfo, handle grpc.UnaryHandler) (any, error) {
	if err := joinOutputs(); err != nil {
		return nil, err
	}
	return handle(ctx, request)
}

type services struct {
	plugin.NetRPCUnsupportedPlugin
	register func(*grpc.Server)
}

func (s services) GRPCServer(_ *plugin.GRPCBroker, server *grpc.Server) error {
	s.register(server)
	return nil
}

func (services) GRPCClient(_ context.Context, _ *plugin.GRPCBroker, conn *grpc.ClientConn) (any, error) {
	return conn, nil
}
