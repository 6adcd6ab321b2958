package redisstore

import (
	"crypto/ecdsa"
	"crypto/elliptic"
	"crypto/rand"
	"crypto/x509"
	"encoding/pem"
	"fmt"
	"net"
	"net/url"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"testing"
	"time"

	"crawlrun/internal/store"
	"crawlrun/internal/store/storetest"
	"crawlrun/internal/testserver"
)

// crawlOnePage shows that a URL reaches a server that the store can use.
func crawlOnePage(t *testing.T, url, key string) *storetest.Crawl {
	t.Helper()
	c := storetest.NewCrawl(t, backend(url, key))
	c.Add(storetest.Requests("a")...)
	c.Claim(0, storetest.Done(c.Claim(1)[0]))
	wantEqual(t, "entries", len(c.Drain()), 1)
	return c
}

func refusal(t *testing.T, url, key string) error {
	t.Helper()
	_, err := open(t, url, key)
	if err == nil || strings.Contains(err.Error(), "s3cr") || strings.Contains(err.Error(), "\n") {
		t.Fatalf("%s: got %v, want one line with no secret", url, err)
	}
	return err
}

func TestBadURLs(t *testing.T) {
	for url, want := range map[string]string{
		"127.0.0.1:1":                           "redis://user:password@host",
		"redis://:s3cr/t@127.0.0.1:1":           "%2F",
		"redis://:s3cr#t@127.0.0.1:1":           "%23",
		"redis://:s3cr%t@127.0.0.1:1":           "%25",
		"http://:s3cret@127.0.0.1:1":            "must begin with redis://",
		"redis://:s3cret@127.0.0.1:1/x":         "database number",
		"redis://127.0.0.1:1?password=s3cret":   "it takes: none",
		"redis://127.0.0.1:1?ca_file=ca.pem":    "does not take",
		"rediss://127.0.0.1:1?ca_file=none.pem": "none.pem",
		"redis+sentinel://:s3cret@127.0.0.1:1":  "name the master",
		"redis+cluster://127.0.0.1:1/2":         "only database 0",
		"redis+cluster://127.0.0.1:1":           `key: "{crawlrun:shop}"`,
	} {
		wantFinal(t, refusal(t, url, "crawlrun:shop"), want)
	}
}

func TestAServerThatIsDown(t *testing.T) {
	t.Parallel()
	address := "127.0.0.1:" + strconv.Itoa(testserver.FreePort(t))
	for _, form := range []string{"redis://:s3cret@%s", "redis+sentinel://:s3cret@%[1]s/main?addr=%[1]s", "redis+cluster://:s3cret@%s"} {
		err := refusal(t, fmt.Sprintf(form, address), "{k}")
		wantIs(t, err, store.ErrUnavailable)
		wantEqual(t, "the address is in "+err.Error(), strings.Contains(err.Error(), address), true)
	}
}

func TestPasswordsUsersAndDatabases(t *testing.T) {
	t.Parallel()
	at := testserver.Redis(t, "--requirepass", "s3cr/t#", "--user", "crawler", "on", ">s3cret", "~mine:*", "+@all", "-@dangerous", "+info").Addr()
	admin := "redis://:s3cr%2Ft%23@" + at
	crawlOnePage(t, admin+"/3", "k")
	wantEqual(t, "keys in database 0", keysOf(t, dial(t, admin)), []string{})
	for _, credentials := range []string{"", ":s3crwrong@", "crawler:s3crwrong@"} {
		wantFinal(t, refusal(t, "redis://"+credentials+at, "k"), at, "password")
	}
	user := "redis://crawler:s3cret@" + at
	wantFinal(t, refusal(t, user, "theirs"), "permissions")

	c := crawlOnePage(t, user, "mine")
	must(t, dial(t, admin).Do(t.Context(), "acl", "deluser", "crawler").Err())
	untilAvailable(t, func() error {
		err := c.Leader.Renew(t.Context())
		if err != nil && strings.Contains(err.Error(), "refused the user name or password") {
			wantFinal(t, err, at)
			return nil
		}
		return fmt.Errorf("after the user was deleted: %w", err)
	})
}

func TestServersThatCannotHoldAQueue(t *testing.T) {
	t.Parallel()
	s := testserver.Redis(t, "--maxmemory-policy", "allkeys-lru")
	wantFinal(t, refusal(t, s.URL(), "k"), "allkeys-lru", "noeviction")
	// No key of the store has a time to live, so this policy evicts none of them.
	must(t, dial(t, s.URL()).ConfigSet(t.Context(), "maxmemory-policy", "volatile-lru").Err())
	crawlOnePage(t, s.URL(), "k")
	wantFinal(t, new(server).checkInfo("# Server\r\nredis_version:6.2.14\r\n"), "6.2.14", "Redis 7")
}

// certificate writes a self-signed certificate for the loopback address.
func certificate(t *testing.T) (certFile, keyFile string) {
	key, err := ecdsa.GenerateKey(elliptic.P256(), rand.Reader)
	must(t, err)
	template := &x509.Certificate{
		NotAfter: time.Now().Add(time.Hour), NotBefore: time.Now().Add(-time.Hour),
		IPAddresses: []net.IP{net.IPv4(127, 0, 0, 1)}, IsCA: true, BasicConstraintsValid: true,
	}
	template.Subject.CommonName = "test"
	cert, err := x509.CreateCertificate(rand.Reader, template, template, key.Public(), key)
	must(t, err)
	private, err := x509.MarshalPKCS8PrivateKey(key)
	must(t, err)
	certFile, keyFile = filepath.Join(t.TempDir(), "cert.pem"), filepath.Join(t.TempDir(), "key.pem")
	must(t, os.WriteFile(certFile, pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: cert}), 0o600))
	must(t, os.WriteFile(keyFile, pem.EncodeToMemory(&pem.Block{Type: "PRIVATE KEY", Bytes: private}), 0o600))
	return certFile, keyFile
}

func TestTLS(t *testing.T) {
	t.Parallel()
	cert, key := certificate(t)
	port := strconv.Itoa(testserver.FreePort(t))
	testserver.Redis(t, "--tls-port", port, "--tls-cert-file", cert, "--tls-key-file", key, "--tls-ca-cert-file", cert)
	base := "rediss://127.0.0.1:" + port
	crawlOnePage(t, base+"?"+url.Values{"ca_file": {cert}, "cert_file": {cert}, "key_file": {key}}.Encode(), "k")
	wantFinal(t, refusal(t, base, "k"), "certificate", "ca_file")
	err := refusal(t, "redis://127.0.0.1:"+port, "k")
	wantEqual(t, "the fix is in "+err.Error(), strings.Contains(err.Error(), "rediss"), true)
}

// until waits for the servers to agree among themselves.
func until(t *testing.T, what string, done func() bool) {
	t.Helper()
	untilAvailable(t, func() error {
		if done() {
			return nil
		}
		return fmt.Errorf("%w: waiting until %s", store.ErrUnavailable, what)
	})
}

func TestSentinelFailover(t *testing.T) {
	t.Parallel()
	shared := []string{"--requirepass", "s3cret", "--masterauth", "s3cret", "--repl-diskless-sync-delay", "0"}
	master := testserver.Redis(t, shared...)
	replica := testserver.Redis(t, append(shared, "--replicaof", "127.0.0.1", strconv.Itoa(master.Port))...)
	replicaURL := "redis://:s3cret@" + replica.Addr()
	standby := dial(t, replicaURL)
	until(t, "the replica is linked", func() bool { return strings.Contains(standby.Info(t.Context()).Val(), "master_link_status:up") })
	watcher := testserver.Sentinel(t, "main", master, "sentinel auth-pass main s3cret", "requirepass s3cr2", "sentinel failover-timeout main 3000")
	watcherURL := "redis://:s3cr2@" + watcher.Addr()
	watching := dial(t, watcherURL)
	until(t, "the Sentinel knows the replica", func() bool {
		return strings.Contains(fmt.Sprint(watching.Do(t.Context(), "sentinel", "replicas", "main").Val()), "master-link-status ok")
	})

	wantFinal(t, refusal(t, watcherURL, "k"), "redis+sentinel://")
	wantEqual(t, "a replica is named as one", strings.Contains(refusal(t, replicaURL, "k").Error(), "replica"), true)
	base := fmt.Sprintf("redis+sentinel://:s3cret@127.0.0.1:%d/%%s?addr=%s", testserver.FreePort(t), watcher.Addr())
	wantFinal(t, refusal(t, fmt.Sprintf(base, "main"), "k"), "sentinel_password")
	wantFinal(t, refusal(t, fmt.Sprintf(base, "other")+"&sentinel_password=s3cr2", "k"), `"other"`, "no such master")

	c := crawlOnePage(t, fmt.Sprintf(base, "main")+"&sentinel_password=s3cr2", "k")
	c.Add(storetest.Requests("b")...)
	turn := c.Turn(0, storetest.Done(c.Claim(1)[0]))
	until(t, "the replica has the lease", func() bool { return standby.HLen(t.Context(), "k:h_leases").Val() == 1 })
	master.Kill()
	// Set any sooner, this would let a busy machine start a failover of its own.
	must(t, watching.Do(t.Context(), "sentinel", "set", "main", "down-after-milliseconds", "1000").Err())
	untilAvailable(t, func() error {
		_, err := c.Store.Exchange(t.Context(), turn)
		return err
	})
	wantEqual(t, "entries", len(c.Drain()), 1)
}

func TestCluster(t *testing.T) {
	t.Parallel()
	var nodes [2]*testserver.RedisServer
	var bus string
	for i := range nodes {
		previousBus := bus
		bus = strconv.Itoa(testserver.FreePort(t))
		nodes[i] = testserver.Redis(t, "--cluster-enabled", "yes", "--cluster-port", bus)
		node := dial(t, nodes[i].URL())
		must(t, node.ClusterAddSlotsRange(t.Context(), i*8192, i*8192+8191).Err())
		if i > 0 {
			must(t, node.Do(t.Context(), "cluster", "meet", "127.0.0.1", nodes[0].Port, previousBus).Err())
		}
	}
	for _, n := range nodes {
		node := dial(t, n.URL())
		until(t, "the cluster is up", func() bool { return strings.Contains(node.ClusterInfo(t.Context()).Val(), "cluster_state:ok") })
	}
	wantFinal(t, refusal(t, nodes[0].URL(), "{a}"), "redis+cluster://")

	url := "redis+cluster://" + nodes[0].Addr()
	crawlOnePage(t, url, "crawlrun:{a}")
	crawlOnePage(t, url, "{b}")
	for _, n := range nodes {
		wantEqual(t, "each node holds one of the stores", len(keysOf(t, dial(t, n.URL()))) > 0, true)
	}
	unfinished, err := Unfinished(t.Context(), dial(t, url), "feapder:list")
	wantEqual(t, "a key with no hash tag", []any{unfinished, err}, []any{false, nil})

	var clients Clients
	defer clients.Close()
	for _, key := range []string{"{c}", "{d}"} {
		s, err := clients.Open(t.Context(), url, key)
		must(t, err)
		must(t, s.Close()) // the client stays open
	}
	board := clients.HostBoard(url)
	_, err = board.Skew(t.Context())
	must(t, err)
	for _, host := range []string{"a.test", "b.test", "c.test", "d.test"} {
		for _, want := range [][]any{{"", true, nil}, {host, false, nil}} {
			found, swapped, err := board.Swap(t.Context(), host, nil, []byte(host), time.Minute)
			wantEqual(t, "a swap on either node", []any{string(found), swapped, err}, want)
		}
	}
}
