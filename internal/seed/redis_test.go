package seed

import (
	"context"
	"fmt"
	"math/rand/v2"
	"strconv"
	"testing"

	"github.com/redis/go-redis/v9"

	"crawlrun/internal/testserver"
)

func redisCrawl(t *testing.T, args ...string) (*crawl, *redis.Client) {
	client := redis.NewClient(&redis.Options{Addr: testserver.Redis(t, args...).Addr()})
	t.Cleanup(func() { client.Close() })
	c := newCrawl(t, "redis: inbox", "n")
	c.opts.Redis = func(context.Context) (redis.UniversalClient, error) { return client, nil }
	return c, client
}

func TestRedisRowsComeOnceAcrossCrashes(t *testing.T) {
	for _, kind := range []string{"list", "sorted set"} {
		t.Run(kind, func(t *testing.T) {
			c, client := redisCrawl(t)
			ctx, random := t.Context(), rand.New(rand.NewPCG(1, 2))
			var want []string
			for n := range 200 {
				row := fmt.Sprintf(`{"n": %d}`, n)
				if want = append(want, strconv.Itoa(n)); kind == "list" {
					c.must(client.RPush(ctx, "inbox", row).Err())
				} else {
					c.must(client.ZAdd(ctx, "inbox", redis.Z{Score: float64(n), Member: row}).Err())
				}
			}
			for dry := false; !dry; {
				source := c.open()
				batch, err := source.Next(ctx, 1+random.IntN(9))
				c.must(err)
				dry = batch.State == CaughtUp
				if crashAt := random.IntN(3); crashAt > 0 {
					if c.store(batch); crashAt > 1 {
						c.must(source.Queued(ctx))
					}
				}
			}
			c.want(want...)
			if keys := client.Keys(ctx, "*").Val(); len(keys) != 0 {
				t.Errorf("left behind: %v", keys)
			}
		})
	}
}

func TestADeposedReaderLosesNoRedisRow(t *testing.T) {
	c, client := redisCrawl(t)
	ctx := t.Context()
	c.must(client.RPush(ctx, "inbox", `{"n":1}`, `{"n":1}`, "{'n': 2}", `{"n":9007199254740993}`).Err())
	old := c.open()
	batch, err := old.Next(ctx, 1)
	c.must(err)
	c.store(batch)
	_, err = c.open().Next(ctx, 1)
	c.must(err)
	c.must(old.Queued(ctx))
	_, err = old.Next(ctx, 1)
	c.must(err)
	c.drain()
	c.want("1", "1", "!", "9007199254740993")
	wantError(t, c.rows[2].Err, "not valid JSON", "{'n': 2}")
}

func TestRedisKeyOfAnotherType(t *testing.T) {
	c, client := redisCrawl(t)
	c.must(client.SAdd(t.Context(), "inbox", "x").Err())
	wantError(t, c.check(), `"inbox" is a set`)
	c.opts.Redis = nil
	wantError(t, c.check(), "--redis")
}

func TestStagingSharesAClusterSlot(t *testing.T) {
	_, client := redisCrawl(t, "--cluster-enabled", "yes", "--cluster-port", strconv.Itoa(testserver.FreePort(t)))
	for _, key := range []string{"inbox", "{shop}:inbox", "a:{b}:{c}", "a{b"} {
		want, err := client.ClusterKeySlot(t.Context(), key).Result()
		if got := client.ClusterKeySlot(t.Context(), stagingKey("{crawl}", key)).Val(); got != want || err != nil {
			t.Errorf("%s: slot %d, want %d (%v)", key, got, want, err)
		}
	}
}
