package redisstore

import (
	"context"
	"fmt"
	"strconv"

	"crawlrun/internal/store"
)

// defaultBulkLength is Redis's own default for proto-max-bulk-len.
const defaultBulkLength = 512 << 20

// capacity is the most bytes that a server takes in one call, and the setting that decides it.
type capacity struct {
	bytes   int64
	setting string
}

// checkFits refuses arguments that the server could never take. It would close the connection, or
// say that it is full, and either looks like an outage. Only a page far larger than a turn is worth asking about.
func (s *redisStore) checkFits(ctx context.Context, args *packer) error {
	if len(args.b) <= 2*store.TurnBytes {
		return nil
	}
	c, err := Interruptible(ctx, func() (capacity, error) { return s.capacity(ctx) })
	if err != nil {
		return s.explain(err)
	}
	if int64(len(args.b)) > c.bytes {
		return fmt.Errorf("%w: %s takes %.1f MB at once, which is %s", store.ErrTooLarge, s.server, float64(c.bytes)/(1<<20), c.setting)
	}
	return nil
}

func (s *redisStore) capacity(ctx context.Context) (capacity, error) {
	c := capacity{defaultBulkLength, "its proto-max-bulk-len"}
	node, err := s.node(ctx)
	if err != nil {
		return c, err
	}
	info, err := node.Info(ctx, "memory").Result()
	if err != nil {
		return c, err
	}
	// A server that withholds CONFIG is taken to have the defaults.
	for _, name := range []string{"proto-max-bulk-len", "client-query-buffer-limit"} {
		if n, _ := strconv.ParseInt(node.ConfigGet(ctx, name).Val()[name], 10, 64); n > 0 && (n < c.bytes || name == "proto-max-bulk-len") {
			c = capacity{n, "its " + name}
		}
	}
	// Redis holds a call's arguments while it stores their copy.
	if n, _ := strconv.ParseInt(readInfo(info)["maxmemory"], 10, 64); n > 0 && n/2 < c.bytes {
		c = capacity{n / 2, "half of its maxmemory"}
	}
	return c, nil
}
