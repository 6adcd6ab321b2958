// Package redisstore is the store that many processes share.
//
// Invariants:
//   - Each change is one Lua script, which makes all its checks before its first
//     write, and is idempotent.
//   - Only Peek reads without a script.
//   - A store is a fixed set of keys (see layout), none with a time to live. So
//     a run of any size is dropped by UNLINK, and no volatile-* policy evicts it.
//   - Lua never looks inside a payload.
//   - Tokens and outbox handles are random, so they match nothing in a server
//     that has been wiped or rolled back.
package redisstore

import (
	"context"
	"errors"
	"fmt"
	"strconv"
	"strings"
	"sync"
	"time"

	"github.com/redis/go-redis/v9"

	"crawlrun/internal/store"
)

var checkScript = newScript(readOnly, "check")

type redisStore struct {
	server *server
	client redis.UniversalClient
	key    string
	keys   []string
	// clock, if not nil, stands in for the server's.
	clock func() time.Time

	// leadToken is kept until Lead succeeds, so that if a reply is lost, the next call finds that it already leads.
	leadTokenMu sync.Mutex
	leadToken   string
}

// Open connects to the store under key. It writes nothing.
func (c *Clients) Open(ctx context.Context, url, key string) (store.Store, error) {
	server, err := parseURL(url)
	if err != nil {
		return nil, err
	}
	if server.mode == cluster && !hasHashTag(key) {
		return nil, fmt.Errorf("on Redis Cluster queue.key needs a hash tag, so that its keys share a node: write key: %q",
			"{"+strings.NewReplacer("{", "", "}", "").Replace(key)+"}")
	}
	client, err := c.Dial(ctx, url)
	if err != nil {
		return nil, err
	}
	s := &redisStore{server: server, client: client, key: key, keys: keysUnder(key, layout)}
	if err = s.checkServer(ctx); err == nil {
		err = s.checkKeys(ctx)
	}
	if err != nil {
		return nil, err
	}
	return s, nil
}

// Close leaves the client to the other stores, and to Clients.Close.
func (*redisStore) Close() error { return nil }

// node gives the server that holds the store's keys.
func (s *redisStore) node(ctx context.Context) (redis.Cmdable, error) {
	if c, ok := s.client.(*redis.ClusterClient); ok {
		return c.MasterForKey(ctx, s.keys[0])
	}
	return s.client, nil
}

// checkServer asks INFO, because hosted servers often withhold CONFIG.
func (s *redisStore) checkServer(ctx context.Context) error {
	node, err := s.node(ctx)
	if err != nil {
		return s.explain(err)
	}
	info, err := Interruptible(ctx, func() (string, error) { return node.Info(ctx).Result() })
	if err != nil {
		return s.explain(err)
	}
	return s.server.checkInfo(info)
}

func readInfo(info string) map[string]string {
	facts := map[string]string{}
	for line := range strings.Lines(info) {
		name, value, _ := strings.Cut(strings.TrimSpace(line), ":")
		facts[name] = value
	}
	return facts
}

// checkInfo reports what makes the server unsuitable, from its answer to INFO.
func (s *server) checkInfo(info string) error {
	facts := readInfo(info)
	major, _, _ := strings.Cut(facts["redis_version"], ".")
	version, _ := strconv.Atoi(major)
	switch policy := facts["maxmemory_policy"]; {
	case version < 7:
		return fmt.Errorf("%s is version %s; crawlrun needs Redis 7 or later, or Valkey", s, facts["redis_version"])
	case facts["sentinel_masters"] != "":
		return fmt.Errorf("%s is a Sentinel; write its URL as redis+sentinel://host:port/mymaster", s)
	case facts["cluster_enabled"] == "1" && s.mode != cluster:
		return fmt.Errorf("%s is part of a Cluster; begin its URL with redis+cluster://", s)
	case facts["role"] == "slave":
		return fmt.Errorf("%w: %s is a replica; give the address of its master", store.ErrUnavailable, s)
	case strings.HasPrefix(policy, "allkeys-"):
		return fmt.Errorf("%s has maxmemory-policy %s, so it may delete the queue when it is full; set it to noeviction", s, policy)
	}
	return nil
}

func (s *redisStore) checkKeys(ctx context.Context) error {
	if _, err := s.run(ctx, checkScript, "", pack()); err != nil {
		return err
	}
	for _, key := range keysUnder(s.key, feapderKeys) {
		if n, err := s.client.Exists(ctx, key).Result(); err != nil {
			return s.explain(err)
		} else if n > 0 {
			return s.foreign(key)
		}
	}
	return nil
}

// RunAt reads the Open and Data of the run under key. They are zero if that crawl is feapder's.
func RunAt(ctx context.Context, client redis.UniversalClient, key string) (store.Run, error) {
	fields, err := client.HMGet(ctx, key+":h_meta", "open", "data").Result()
	if err != nil {
		return store.Run{}, Classify(err)
	}
	data, _ := fields[1].(string)
	return store.Run{Open: fields[0] == "1", Data: []byte(data)}, nil
}

// Unfinished reports whether the crawl under key, crawlrun's or feapder's, has
// an open run or any work left.
func Unfinished(ctx context.Context, client redis.UniversalClient, key string) (bool, error) {
	open, err := client.HGet(ctx, key+":h_meta", "open").Result()
	if err != nil && !errors.Is(err, redis.Nil) {
		return false, Classify(err)
	} else if open == "1" {
		return true, nil
	}
	// One by one, since a Cluster may hold them apart, and in the order that work flows.
	for _, name := range keysUnder(key, []string{"l_backlog", "z_requests", "z_outbox"}) {
		if n, err := client.Exists(ctx, name).Result(); err != nil || n > 0 {
			return n > 0, Classify(err)
		}
	}
	return false, nil
}
