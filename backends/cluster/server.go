// Package cluster spreads jobs over workers, through a NATS server with JetStream.
//
// A [Coordinator] makes three things on the server for its run, and removes them when it
// ends: a work queue of requests and replies, an object store of files by digest, and a
// key-value bucket whose keys expire, which says who is present. A [Worker] joins every
// run that it finds, and makes nothing that outlasts one.
package cluster

import (
	"cmp"
	"errors"
	"fmt"
	"net"
	"net/netip"
	"net/url"
	"os"
	"strings"
	"sync"
	"syscall"
	"time"

	"github.com/nats-io/nats.go"

	"github.com/tunerd/tunerd/core"
)

// Name selects a cluster where an executor is named.
const Name = "cluster"

// Server says how to reach NATS. An empty field is read from the variable that it names.
type Server struct {
	// URL (NATS_URL) may list several, with commas between, and hold a password or token.
	URL string
	// Credentials (NATS_CREDS) is the path of a .creds file.
	Credentials string
	// CA (NATS_CA), Cert (NATS_CERT) and Key (NATS_KEY) are the paths of PEM files.
	CA, Cert, Key string
}

// variables takes NATS's own out of the environment, where every child would inherit them.
var variables = sync.OnceValue(func() map[string]string {
	taken := map[string]string{}
	for _, entry := range os.Environ() {
		if name, value, _ := strings.Cut(entry, "="); strings.HasPrefix(name, "NATS_") {
			taken[name] = value
			_ = os.Unsetenv(name) // never fails on Unix
		}
	}
	return taken
})

func (s Server) withEnvironment() Server {
	from := variables()
	return Server{
		URL: cmp.Or(s.URL, from["NATS_URL"]), Credentials: cmp.Or(s.Credentials, from["NATS_CREDS"]),
		CA: cmp.Or(s.CA, from["NATS_CA"]), Cert: cmp.Or(s.Cert, from["NATS_CERT"]), Key: cmp.Or(s.Key, from["NATS_KEY"]),
	}
}

// addresses is a checked list of servers.
type addresses struct {
	// urls holds the secrets, and hosts is fit to show.
	urls, hosts string
	secure      bool
}

// addresses never quotes the URL in an error: a password could be anywhere in a bad one.
func (s Server) addresses() (addresses, error) {
	const key = "NATS_URL or --nats-url"
	if strings.TrimSpace(s.URL) == "" {
		return addresses{}, core.BadInput("", "a cluster needs a NATS server: set NATS_URL, or give --nats-url")
	}
	malformed := core.BadInput(key, "expected nats://USER:PASSWORD@HOST:PORT or tls://..., with any , / ? # or %% in the password percent-encoded")
	a := addresses{secure: s.CA != "" || s.Cert != ""}
	var urls, hosts []string
	var remote string
	var anonymous bool
	for text := range strings.SplitSeq(s.URL, ",") {
		if text = strings.TrimSpace(text); !strings.Contains(text, "://") {
			text = "nats://" + text
		}
		u, err := url.Parse(strings.TrimSuffix(text, "/"))
		if err != nil || u.Scheme != "nats" && u.Scheme != "tls" || u.Hostname() == "" || u.Path != "" || strings.ContainsAny(text, "?#") {
			return addresses{}, malformed
		}
		// What looked like a host may be the start of a password with a comma in it.
		if anonymous && u.User != nil {
			return addresses{}, malformed
		}
		anonymous, a.secure = anonymous || u.User == nil, a.secure || u.Scheme == "tls"
		if !loopback(u.Hostname()) {
			remote = u.Host
		}
		urls, hosts = append(urls, u.String()), append(hosts, u.Host)
	}
	if remote != "" && !a.secure {
		return addresses{}, core.BadInput(key, "%s is another machine, so it needs TLS: start the URL with tls://", remote)
	}
	a.urls, a.hosts = strings.Join(urls, ","), strings.Join(hosts, ", ")
	return a, nil
}

func loopback(host string) bool {
	address, err := netip.ParseAddr(host)
	return strings.EqualFold(host, "localhost") || err == nil && address.IsLoopback()
}

const dialTimeout = 5 * time.Second

// transport returns the options that protect a connection, which hold no credentials.
func (s Server) transport(a addresses) []nats.Option {
	options := []nats.Option{nats.Timeout(dialTimeout)}
	if s.CA != "" {
		options = append(options, nats.RootCAs(s.CA))
	}
	if a.secure {
		return append(options, nats.Secure())
	}
	// A server tells its clients of its peers, which may be anywhere.
	return append(options, nats.Dialer(&net.Dialer{Timeout: dialTimeout, Control: refuseRemote}))
}

// refuseRemote sees each address that a name has resolved to, before it is contacted.
func refuseRemote(_, address string, _ syscall.RawConn) error {
	if host, _, _ := net.SplitHostPort(address); !loopback(host) {
		return fmt.Errorf("%s is another machine, so it needs TLS", address)
	}
	return nil
}

// identity returns the options that hold credentials, beyond those in the URL.
func (s Server) identity() ([]nats.Option, error) {
	if (s.Cert == "") != (s.Key == "") {
		return nil, core.BadInput("", "a client certificate needs both --nats-cert and --nats-key")
	}
	for _, file := range [][2]string{{"creds", s.Credentials}, {"ca", s.CA}, {"cert", s.Cert}, {"key", s.Key}} {
		// The path is left out, in case it is the secret itself.
		if _, err := os.ReadFile(file[1]); file[1] != "" && err != nil {
			return nil, core.BadInput(fmt.Sprintf("NATS_%s or --nats-%s", strings.ToUpper(file[0]), file[0]), "cannot read the file: %v", errors.Unwrap(err))
		}
	}
	var options []nats.Option
	if s.Credentials != "" {
		options = append(options, nats.UserCredentials(s.Credentials))
	}
	if s.Cert != "" {
		options = append(options, nats.ClientCert(s.Cert, s.Key))
	}
	return options, nil
}
