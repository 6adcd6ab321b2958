package testserver

import (
	"context"
	"io"
	"net"
	"sync/atomic"
	"testing"
)

// Relay is an address that can move from one server to another, as a name in
// DNS does. Connections that are open stay with the server that they reached.
type Relay struct {
	listener net.Listener
	target   atomic.Pointer[string]
}

// NewRelay leads to target until the test ends.
func NewRelay(t testing.TB, target string) *Relay {
	t.Helper()
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { listener.Close() })
	r := &Relay{listener: listener}
	r.SwitchTo(target)
	go func() {
		for {
			client, err := listener.Accept()
			if err != nil {
				return
			}
			go r.serve(t.Context(), client)
		}
	}()
	return r
}

// Addr is the relay's host and port.
func (r *Relay) Addr() string { return r.listener.Addr().String() }

// SwitchTo sends new connections to target.
func (r *Relay) SwitchTo(target string) { r.target.Store(&target) }

func (r *Relay) serve(ctx context.Context, client net.Conn) {
	defer client.Close()
	server, err := new(net.Dialer).DialContext(ctx, "tcp", *r.target.Load())
	if err != nil {
		return
	}
	go func() {
		_, _ = io.Copy(server, client) // either side may hang up
		server.Close()
	}()
	_, _ = io.Copy(client, server)
}
