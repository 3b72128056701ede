package cluster

import (
	"bufio"
	"crypto/ecdsa"
	"crypto/elliptic"
	"crypto/rand"
	"crypto/x509"
	"encoding/pem"
	"fmt"
	"net"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/hashicorp/go-hclog"
	"github.com/nats-io/jwt/v2"
	"github.com/nats-io/nats.go"
	"github.com/nats-io/nkeys"

	"github.com/tunerd/tunerd/internal/clustertest"
)

func TestMain(m *testing.M) {
	// A developer's own server must play no part.
	variables = func() map[string]string { return nil }
	m.Run()
}

func got[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

// wantConnect wants an error that holds refusal, or none if that is empty.
func wantConnect(t *testing.T, server Server, refusal string) {
	t.Helper()
	l, err := connect(t.Context(), server, hclog.NewNullLogger())
	if err == nil {
		l.conn.Close()
	}
	if text := fmt.Sprint(err); (err == nil) != (refusal == "") || !strings.Contains(text, refusal) || strings.Contains(text, clustertest.Password) {
		t.Errorf("got %v, want %q", err, refusal)
	}
}

func TestAddresses(t *testing.T) {
	for url, want := range map[string]string{
		"localhost":                                "localhost",
		" nats://u:SECRET@127.0.0.1:4222/ ":        "127.0.0.1:4222",
		"nats://SECRET@[::1]:1, 127.0.0.2":         "[::1]:1, 127.0.0.2",
		"tls://u:SECRET%2C@head.invalid:4222":      "head.invalid:4222",
		"":                                         "set NATS_URL",
		"nats://u:SECRET@head.invalid":             "needs TLS",
		"localhost,head.invalid":                   "needs TLS",
		"nats://localhost.head.invalid":            "needs TLS",
		"nats://localhost:SECRET@head.invalid":     "needs TLS",
		"ws://localhost":                           "expected",
		"tls://u:SECRET/x@head.invalid":            "expected",
		"tls://SECRET#x@head.invalid":              "expected",
		"tls://SECRET,x@head.invalid":              "expected",
		"tls://u:SECRET%@head.invalid":             "expected",
		"tls://u:SECRET@localhost:port":            "expected",
		"tls://u:SECRET@localhost,,tls://anywhere": "expected",
	} {
		a, err := Server{URL: url}.addresses()
		if text := fmt.Sprint(a.hosts, err); !strings.Contains(text, want) || strings.Contains(text, "SECRET") {
			t.Errorf("%q gave %q, want %q", url, text, want)
		}
	}
}

func FuzzAddresses(f *testing.F) {
	for _, seed := range []string{"", "a,b", "a/b", "1#", "%zz", "1,tls://", "?"} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, middle string) {
		if strings.Contains(middle, "@") || strings.Contains(middle, "SECRET") {
			t.Skip()
		}
		a, err := Server{URL: "nats://SECRET" + middle + "SECRET@localhost"}.addresses()
		if text := fmt.Sprint(a.hosts, err); strings.Contains(text, "SECRET") {
			t.Errorf("the token is in %q", text)
		}
	})
}

func TestServerMustAskForCredentials(t *testing.T) {
	user := "{ user: tuner, password: " + clustertest.Password + " }"
	for _, open := range []string{
		"",
		"authorization { users: [" + user + ", { user: guest, password: guest }] }, no_auth_user: guest",
		"accounts { $SYS { users: [" + user + "] } }",
	} {
		wantConnect(t, Server{URL: clustertest.Configured(t, open).URL()}, "asks for no credentials")
	}
	s := clustertest.NewServer(t)
	wantConnect(t, Server{URL: s.URL()}, "")
	wantConnect(t, Server{URL: s.Host}, "refused the credentials")
	wantConnect(t, Server{URL: strings.Replace(s.URL(), "tuner", "other", 1)}, "refused the credentials")
	wantConnect(t, Server{URL: s.URL(), Credentials: clustertest.Password}, "cannot read the file")
	wantConnect(t, Server{URL: strings.Replace(s.URL(), "nats:", "tls:", 1)}, "does not offer it")
	s.Kill()
	wantConnect(t, Server{URL: s.URL()}, "connecting to the NATS server at "+s.Host)
}

func writeFile(t *testing.T, content []byte) string {
	path := filepath.Join(t.TempDir(), "file")
	if err := os.WriteFile(path, content, 0o600); err != nil {
		t.Fatal(err)
	}
	return path
}

// selfSigned returns the files of a certificate for localhost, which is its own authority.
func selfSigned(t *testing.T) (cert, key string) {
	private := got(ecdsa.GenerateKey(elliptic.P256(), rand.Reader))
	template := &x509.Certificate{
		DNSNames: []string{"localhost"}, NotAfter: time.Now().Add(time.Hour), IsCA: true, BasicConstraintsValid: true,
		ExtKeyUsage: []x509.ExtKeyUsage{x509.ExtKeyUsageServerAuth, x509.ExtKeyUsageClientAuth},
	}
	encode := func(kind string, der []byte) string {
		return writeFile(t, pem.EncodeToMemory(&pem.Block{Type: kind, Bytes: der}))
	}
	return encode("CERTIFICATE", got(x509.CreateCertificate(rand.Reader, template, template, private.Public(), private))),
		encode("PRIVATE KEY", got(x509.MarshalPKCS8PrivateKey(private)))
}

func TestTLS(t *testing.T) {
	cert, key := selfSigned(t)
	other, _ := selfSigned(t)
	start := func(more, rest string) string {
		s := clustertest.Configured(t, fmt.Sprintf("tls { cert_file: %q, key_file: %q, ca_file: %[1]q, timeout: 20\n%[3]s }\n%[4]s", cert, key, more, rest))
		return strings.Replace(s.URL(), "127.0.0.1", "localhost", 1)
	}
	url := start("", "authorization { user: tuner, password: "+clustertest.Password+" }")
	wantConnect(t, Server{URL: url, CA: cert}, "")
	wantConnect(t, Server{URL: url, CA: other}, "certificate")
	wantConnect(t, Server{URL: start("", ""), CA: cert}, "asks for no credentials")

	url = start("verify: true", "")
	wantConnect(t, Server{URL: url, CA: cert, Cert: cert, Key: key}, "")
	wantConnect(t, Server{URL: url, CA: cert, Cert: cert}, "needs both")
}

func TestCredentialsFile(t *testing.T) {
	operator, system, account, user := got(nkeys.CreateOperator()), got(nkeys.CreateAccount()), got(nkeys.CreateAccount()), got(nkeys.CreateUser())
	claims := jwt.NewAccountClaims(got(account.PublicKey()))
	claims.Limits.DiskStorage = jwt.NoLimit
	s := clustertest.Configured(t, fmt.Sprintf("operator: %q, system_account: %q, resolver: MEMORY, resolver_preload: { %[2]q: %[3]q, %[4]q: %[5]q }",
		got(jwt.NewOperatorClaims(got(operator.PublicKey())).Encode(operator)),
		got(system.PublicKey()), got(jwt.NewAccountClaims(got(system.PublicKey())).Encode(operator)),
		claims.Subject, got(claims.Encode(operator))))
	credentials := got(jwt.FormatUserConfig(got(jwt.NewUserClaims(got(user.PublicKey())).Encode(account)), got(user.Seed())))
	wantConnect(t, Server{URL: s.Host, Credentials: writeFile(t, credentials)}, "")
	wantConnect(t, Server{URL: s.Host, Credentials: writeFile(t, []byte(clustertest.Password))}, "NATS server at "+s.Host)
}

// The address 0.0.0.0 is not a loopback one, and yet leads to the test's own listener.
func TestLearntServerNeedsTLS(t *testing.T) {
	first, learnt := got(net.Listen("tcp", "127.0.0.1:0")), got(net.Listen("tcp", "127.0.0.1:0"))
	defer learnt.Close()
	var contacted atomic.Bool
	go func() {
		_, err := learnt.Accept()
		contacted.Store(err == nil)
	}()
	connected := make(chan struct{})
	go func() {
		conn := got(first.Accept())
		defer conn.Close()
		first.Close()
		fmt.Fprintf(conn, "INFO {\"proto\":1,\"connect_urls\":[\"0.0.0.0:%d\"]}\r\n", learnt.Addr().(*net.TCPAddr).Port)
		for lines := bufio.NewScanner(conn); lines.Scan() && lines.Text() != "PING"; {
			continue
		}
		fmt.Fprint(conn, "PONG\r\n")
		<-connected
	}()
	var refused atomic.Bool
	conn := got(nats.Connect(first.Addr().String(), slices.Concat(Server{}.transport(addresses{}), []nats.Option{
		nats.ReconnectErrHandler(func(_ *nats.Conn, err error) {
			refused.CompareAndSwap(false, strings.Contains(err.Error(), "needs TLS"))
		}),
	})...))
	defer conn.Close()
	close(connected)
	clustertest.Eventually(t, "the learnt server is tried", func() bool { return refused.Load() || contacted.Load() })
	if contacted.Load() {
		t.Error("it was contacted without TLS")
	}
}
