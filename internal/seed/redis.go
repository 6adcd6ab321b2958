package seed

import (
	"context"
	"crypto/rand"
	"fmt"
	"strconv"
	"strings"

	"github.com/redis/go-redis/v9"

	"crawlrun/internal/dedup"
	"crawlrun/internal/store/redisstore"
	"crawlrun/internal/tabular"
	"crawlrun/internal/xslices"
	"crawlrun/schema"
)

// takeScript moves rows to the staging list, whose first element is the token
// of the batch, and returns that list. A batch that is staged but not queued is
// returned again. Nothing is removed before its copy is written.
//
//	KEYS[1] the list or sorted set that others push to
//	KEYS[2] the staging list
//	ARGV[1] the token of the last batch that was queued
//	ARGV[2] a token for a new batch
//	ARGV[3] the most rows to take
var takeScript = redis.NewScript(`
local staged = redis.call('LINDEX', KEYS[2], 0)
if staged == ARGV[1] then
	redis.call('DEL', KEYS[2])
elseif staged then
	return redis.call('LRANGE', KEYS[2], 0, -1)
end
local kind = redis.call('TYPE', KEYS[1]).ok
if kind == 'none' then return {} end
local rows = redis.call(kind == 'zset' and 'ZRANGE' or 'LRANGE', KEYS[1], 0, ARGV[3] - 1)
table.insert(rows, 1, ARGV[2])
redis.call('RPUSH', KEYS[2], unpack(rows))
if kind == 'zset' then
	redis.call('ZREMRANGEBYRANK', KEYS[1], 0, #rows - 2)
else
	redis.call('LTRIM', KEYS[1], #rows - 1, -1)
end
return rows
`)

// queuedScript deletes the staging list KEYS[1] if it still holds the batch ARGV[1].
var queuedScript = redis.NewScript(`
if redis.call('LINDEX', KEYS[1], 0) == ARGV[1] then redis.call('DEL', KEYS[1]) end
return 0
`)

// redisSource takes rows from the head of a list, or lowest score first from a
// sorted set. Its position is the token of the last batch, which tells after a
// crash whether the staged rows reached the queue.
type redisSource struct {
	client       redis.UniversalClient
	key, staging string
	columns      []schema.Text
	token        string
	staged       bool
}

func (p *Plan) openRedis(ctx context.Context, e entry, saved []byte, opts Options) (Source, error) {
	key, err := e.Redis.Get()
	if err != nil {
		return nil, err
	}
	if opts.Redis == nil {
		return nil, fmt.Errorf("start reads rows from the Redis key %q, and no Redis is set; set queue.redis or pass --redis", key)
	}
	client, err := opts.Redis(ctx)
	if err != nil {
		return nil, err
	}
	kind, err := client.Type(ctx, key).Result()
	if err != nil {
		return nil, fmt.Errorf("reading the Redis key %q: %w", key, err)
	}
	if kind != "none" && kind != "list" && kind != "zset" {
		return nil, fmt.Errorf("the Redis key %q is a %s; start rows come from a list (RPUSH) or a sorted set (ZADD)", key, kind)
	}
	if opts.Peek {
		return &redisPeeker{client: client, key: key, sorted: kind == "zset", columns: opts.Columns}, nil
	}
	s := &redisSource{client: client, key: key, staging: stagingKey(p.spec.Queue.Key, key), columns: opts.Columns}
	if len(saved) > 0 {
		if saved[0] != positionVersion {
			return nil, errPosition
		}
		s.token = string(saved[1:])
	}
	return s, nil
}

// stagingKey belongs to one crawl, and lies in the same Cluster slot as key.
func stagingKey(crawl, key string) string {
	_, tagged, _ := strings.Cut(key, "{")
	if strings.Index(tagged, "}") < 1 {
		key = "{" + key + "}"
	}
	owner := dedup.Of([]byte(crawl))
	return fmt.Sprintf("crawlrun-taken:%x:%s", owner[:8], key)
}

func (s *redisSource) Next(ctx context.Context, limit int) (Batch, error) {
	token := s.token
	taken, err := redisstore.Interruptible(ctx, func() ([]string, error) {
		return takeScript.Run(ctx, s.client, []string{s.key, s.staging}, token, rand.Text(), max(limit, 1)).StringSlice()
	})
	if err != nil {
		return Batch{}, fmt.Errorf("taking start rows from the Redis key %q: %w", s.key, redisstore.Classify(err))
	}
	batch := Batch{State: CaughtUp}
	if s.staged = len(taken) > 0; s.staged {
		s.token, batch.State = taken[0], More
		batch.Rows = redisRows(s.key, taken[1:], s.columns)
	}
	batch.Position = append([]byte{positionVersion}, s.token...)
	return batch, nil
}

func (s *redisSource) Queued(ctx context.Context) error {
	if !s.staged {
		return nil
	}
	token := s.token
	_, err := redisstore.Interruptible(ctx, func() (any, error) { return queuedScript.Run(ctx, s.client, []string{s.staging}, token).Result() })
	return redisstore.Classify(err)
}

func (s *redisSource) Close() error { return nil }

func redisRows(key string, texts []string, columns []schema.Text) []Row {
	where := "Redis key " + strconv.Quote(key)
	return xslices.Map(texts, func(text string) Row { return jsonRow(tabular.Trim(text), where, columns) })
}

// redisPeeker reads the rows that a redisSource would take. It has no position, as it is for runs that never resume.
type redisPeeker struct {
	client  redis.UniversalClient
	key     string
	sorted  bool
	columns []schema.Text
	read    int64
}

func (s *redisPeeker) Next(ctx context.Context, limit int) (Batch, error) {
	between := s.client.LRange
	if s.sorted {
		between = s.client.ZRange
	}
	texts, err := between(ctx, s.key, s.read, s.read+int64(max(limit, 1))-1).Result()
	if err != nil {
		return Batch{}, fmt.Errorf("reading start rows from the Redis key %q: %w", s.key, redisstore.Classify(err))
	}
	if s.read += int64(len(texts)); len(texts) == 0 {
		return Batch{State: Done}, nil
	}
	return Batch{Rows: redisRows(s.key, texts, s.columns)}, nil
}

func (*redisPeeker) Queued(context.Context) error { return nil }
func (*redisPeeker) Close() error                 { return nil }
