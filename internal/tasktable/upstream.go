package tasktable

import (
	"context"
	"errors"
	"fmt"
	"time"

	"crawlrun/internal/sqldb"
	"crawlrun/schema"
)

// upstreams is the crawls of finish_after, which keep a batch open until they finish and pass.
type upstreams struct {
	db      *sqldb.DB
	crawls  []schema.Upstream
	stageAt func(ctx context.Context, redisKey string) (Stage, error)
}

func (u upstreams) check(ctx context.Context) error {
	for _, crawl := range u.crawls {
		if crawl.RedisKey == "" {
			if _, err := openRecords(ctx, u.db, crawl.BatchTable); err != nil && !errors.Is(err, sqldb.ErrNoTable) {
				return fmt.Errorf("%s: %w", crawl.Pos, err)
			}
		} else if u.stageAt == nil {
			return fmt.Errorf("%s: finish_after names the Redis key %s, and no Redis is set; set queue.redis or pass --redis", crawl.Pos, crawl.RedisKey)
		}
	}
	return nil
}

const notPassed = "which has not passed: `crawlrun retry` or `crawlrun accept` on its spec lets this one close"

// firstUnfinished describes the first crawl that the batch must wait for.
func (u upstreams) firstUnfinished(ctx context.Context, now time.Time) (string, error) {
	for _, crawl := range u.crawls {
		if crawl.RedisKey == "" {
			if batch, err := u.unfinishedBatch(ctx, crawl, now); err != nil || batch != "" {
				return batch, err
			}
		} else if stage, err := u.stageAt(ctx, crawl.RedisKey); err != nil {
			return "", err
		} else if stage == NotPassed {
			return fmt.Sprintf("the crawl under the Redis key %s, %s", crawl.RedisKey, notPassed), nil
		} else if stage == Working {
			return fmt.Sprintf("the crawl under the Redis key %s, which has work left", crawl.RedisKey), nil
		}
	}
	return "", nil
}

// unfinishedBatch includes a batch that is due but has not begun: of two crawls
// that start together, either may be the first to get here.
func (u upstreams) unfinishedBatch(ctx context.Context, crawl schema.Upstream, now time.Time) (string, error) {
	var b record
	r, err := openRecords(ctx, u.db, crawl.BatchTable)
	if err == nil {
		b, err = r.last(ctx)
	}
	var s Standing
	if err == nil {
		// The table is there, since this crawl has batches too.
		s, err = r.standing(ctx, b.id)
	}
	switch due := b.date.Add(b.every); {
	case errors.Is(err, sqldb.ErrNoTable):
		return fmt.Sprintf("the batch record table %s, which does not exist yet (check its name at %s)", crawl.BatchTable, crawl.Pos), nil
	case err != nil:
		return "", err
	case b.id == 0:
		return "the first batch of " + crawl.BatchTable, nil
	case !b.done || s.Stage == Opening || s.Stage == Working:
		return fmt.Sprintf("batch %d of %s, which is still open", b.id, crawl.BatchTable), nil
	case s.Stage == NotPassed:
		return fmt.Sprintf("batch %d of %s, %s", b.id, crawl.BatchTable, notPassed), nil
	case b.every > 0 && !now.Before(due):
		return fmt.Sprintf("the next batch of %s, which has been due since %s", crawl.BatchTable, due.Format(time.DateTime)), nil
	}
	return "", nil
}
