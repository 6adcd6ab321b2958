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
	// A process that loses a swap has the next to itself. Otherwise one that is quicker would change the
	// value each time before the loser could. The turn lapses after a second, in case the loser has died:
	// much less would not cover the round trip of one that is far from Redis, or short of CPU.
	//
	// Arguments  the value that is expected, the new one, its time to live, the process
	// Answer     whether it was stored, and if not, the value that is there
	swapScript = redis.NewScript(allowOOM + `
local found, turn, turnEnds = unpack(redis.call('HMGET', KEYS[1], 'value', 'turn', 'turn_ends'))
local time = redis.call('TIME')
local now = time[1] * 1000 + math.floor(time[2] / 1000)
found = found or ''
if turn and turn ~= ARGV[4] and tonumber(turnEnds) > now then return {0, found} end
if found ~= ARGV[1] then
  if found ~= '' then redis.call('HSET', KEYS[1], 'turn', ARGV[4], 'turn_ends', now + 1000) end
  return {0, found}
end
redis.call('HSET', KEYS[1], 'value', ARGV[2])
redis.call('HDEL', KEYS[1], 'turn', 'turn_ends')
redis.call('PEXPIRE', KEYS[1], ARGV[3])
return {1, ''}`)
)

// HostBoard gives the board of a URL that has been dialled.
func (c *Clients) HostBoard(url string) store.HostBoard { return &c.known(url).board }

type hostBoard struct {
	client redis.UniversalClient
	// process tells this one from the others that use the board.
	process string
	clock   atomic.Pointer[clockReading]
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
		parts, err := Interruptible(ctx, func() ([]int64, error) { return timeScript.Run(ctx, b.client, []string{hostPrefix}).Int64Slice() })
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
	reply, err := Interruptible(ctx, func() ([]any, error) {
		return swapScript.Run(ctx, b.client, []string{hostPrefix + host}, old, next, max(ttl.Milliseconds(), 1), b.process).Slice()
	})
	if err != nil {
		return nil, false, err
	}
	text, _ := reply[1].(string)
	return []byte(text), reply[0] == int64(1), nil
}
