package dashboard

import (
	"cmp"
	"errors"
	"fmt"
	"net"
	"net/netip"
	"net/url"
	"strconv"
	"strings"
	"syscall"
)

// Address is where to listen, as the value of a flag. It always names a host.
type Address string

// Set reads PORT, :PORT or HOST:PORT. The first two mean loopback.
func (a *Address) Set(text string) error {
	if !strings.Contains(text, ":") {
		text = ":" + text
	}
	host, port, err := net.SplitHostPort(text)
	if err == nil {
		_, err = strconv.ParseUint(port, 10, 16)
	}
	if err != nil {
		return errors.New("give a port, as in 9100, or a host and a port, as in 0.0.0.0:9100")
	}
	*a = Address(net.JoinHostPort(cmp.Or(host, "127.0.0.1"), port))
	return nil
}

func (a *Address) String() string { return string(*a) }

// Type names the value in help.
func (*Address) Type() string { return "address" }

func (a *Address) listen() (net.Listener, error) {
	listener, err := net.Listen("tcp", a.String())
	if errors.Is(err, syscall.EADDRINUSE) {
		return nil, fmt.Errorf("--listen: %s is in use by another process; choose another port, or 0 for any that is free", a)
	}
	if err != nil {
		return nil, fmt.Errorf("--listen: %w", err)
	}
	return listener, nil
}

// namesLoopback reports whether a Host header is localhost or a loopback address,
// which DNS rebinding cannot produce. Any port will do, since tunnels change it.
func namesLoopback(header string) bool {
	host := (&url.URL{Host: header}).Hostname()
	ip, err := netip.ParseAddr(host)
	return err == nil && ip.IsLoopback() || strings.EqualFold(host, "localhost")
}
