package main

import (
	"context"
	"errors"
	"os"
	"strconv"

	"github.com/redis/go-redis/v9"

	"crawlrun/internal/testserver"
)

type redisServer struct {
	url    string
	client *redis.Client
}

// startRedis runs a server with an append-only file, as a fleet should, until ctx ends.
func (b *bench) startRedis(ctx context.Context) (*redisServer, error) {
	dir, err := os.MkdirTemp(b.dir, "redis")
	if err != nil {
		return nil, err
	}
	port, err := testserver.LoopbackPort()
	if err != nil {
		return nil, err
	}
	server, err := b.start(ctx, command{argv: []string{
		"redis-server", "--bind", "127.0.0.1", "--port", strconv.Itoa(port), "--dir", dir, "--save", "", "--appendonly", "yes",
	}})
	if err != nil {
		return nil, err
	}
	addr := "127.0.0.1:" + strconv.Itoa(port)
	client := redis.NewClient(&redis.Options{Addr: addr})
	context.AfterFunc(ctx, func() { _ = client.Close() })
	return &redisServer{"redis://" + addr, client}, server.await(func() error { return client.Ping(ctx).Err() })
}

// usage is the server's round trips and CPU seconds so far.
//
// A round trip is counted as a write to a client: one for a script or a
// pipeline, whatever it runs. A long answer may take several writes, so the
// count errs high. A proxy could count exactly, but would slow the run.
func (r *redisServer) usage(ctx context.Context) (trips, cpu float64, err error) {
	info := r.client.InfoMap(ctx, "stats", "cpu")
	if err := info.Err(); err != nil {
		return 0, 0, err
	}
	number := func(section, key string) float64 {
		n, bad := strconv.ParseFloat(info.Item(section, key), 64)
		err = errors.Join(err, bad)
		return n
	}
	trips = number("Stats", "total_writes_processed")
	cpu = number("CPU", "used_cpu_user") + number("CPU", "used_cpu_sys")
	return trips, cpu, err
}
