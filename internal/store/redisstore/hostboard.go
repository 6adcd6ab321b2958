package redisstore

import (
	"context"
	"sync/atomic"
	"time"

	"github.com/redis/go-redis/v9"

	"crawlrun/internal/store"
)

// hostPrefix begins the key of each host on the board. Those keys belong to no
// store, and expire. A script touches only one, so a Cluster may put them anywhere.
const hostPrefix = "crawlrun:host:"

var (
	// The key only picks the node, so that every process reads the same clock.
	timeScript = redis.NewScript(readOnly + "\nreturn redis.call('TIME')")
	// Arguments  the value that is expected, the new one, its time to live
	// Answer     whether it was stored, and if not, the value that is there
	swapScript = redis.NewScript(allowOOM + `
local found = redis.call('GET', KEYS[1]) or ''
if found ~= ARGV[1] then return {0, found} end
redis.call('SET', KEYS[1], ARGV[2], 'PX', ARGV[3])
return {1, ''}`)
)

// HostBoard gives the board of a URL that has been dialled.
func (c *Clients) HostBoard(url string) store.HostBoard { return &c.known(url).board }

type hostBoard struct {
	client redis.UniversalClient
	clock  atomic.Pointer[clockReading]
}

type clockReading struct {
	at   time.Time
	skew time.Duration
}

func (b *hostBoard) Skew(ctx context.Context) (time.Duration, error) {
	const readEvery = time.Minute
	last := b.clock.Load()
	if last != nil && time.Since(last.at) < readEvery {
		return last.skew, nil
	}
	// The quickest of a few round trips says best when the server read its clock.
	var best clockReading
	for try, quickest := 0, readEvery; try < 3; try++ {
		sent := time.Now()
		parts, err := timeScript.Run(ctx, b.client, []string{hostPrefix}).Int64Slice()
		if err != nil {
			return 0, err
		}
		if took := time.Since(sent); took < quickest {
			quickest, best = took, clockReading{sent, time.Unix(parts[0], parts[1]*1000).Sub(sent.Add(took / 2))}
		}
	}
	b.clock.Store(&best)
	return best.skew, nil
}

func (b *hostBoard) Swap(ctx context.Context, host string, old, next []byte, ttl time.Duration) (found []byte, swapped bool, err error) {
	reply, err := swapScript.Run(ctx, b.client, []string{hostPrefix + host}, old, next, max(ttl.Milliseconds(), 1)).Slice()
	if err != nil {
		return nil, false, err
	}
	text, _ := reply[1].(string)
	return []byte(text), reply[0] == int64(1), nil
}
