package redisstore

import (
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"time"

	"github.com/redis/go-redis/v9"

	"crawlrun/internal/store"
)

var (
	leadScript    = newScript(allowOOM, "lead")
	resignScript  = newScript(allowOOM, "resign")
	renewScript   = newScript(allowOOM, "renew")
	runScript     = newScript(allowOOM, "run", "reset")
	resetScript   = newScript(allowOOM, "reset", "reset")
	roundScript   = newScript(allowOOM, "round")
	seedScript    = newScript(needsMemory, "seed", "hosts", "tasks", "lasting", "requests")
	requeueScript = newScript(needsMemory, "requeue", "hosts", "tasks", "lasting", "requests")
)

type leader struct {
	store *redisStore
	token string
	lease time.Duration
}

func (s *redisStore) Lead(ctx context.Context, lease time.Duration) (store.Leader, error) {
	s.leadTokenMu.Lock()
	defer s.leadTokenMu.Unlock()
	if s.leadToken == "" {
		s.leadToken = rand.Text()
	}
	a, err := s.run(ctx, leadScript, "", pack().text(s.leadToken).duration(lease))
	if err != nil {
		return nil, err
	} else if !a.bool() {
		return nil, store.ErrBusy
	}
	l := &leader{store: s, token: s.leadToken, lease: lease}
	s.leadToken = ""
	return l, nil
}

func (l *leader) run(ctx context.Context, script *redis.Script, args *packer) (*answer, error) {
	return l.store.run(ctx, script, l.token, args)
}

func (l *leader) Renew(ctx context.Context) error {
	for range store.UpkeepSteps {
		a, err := l.run(ctx, renewScript, pack().duration(l.lease).int(store.UpkeepStep).duration(store.WorkerMemory))
		if err != nil || !a.bool() {
			return err
		}
	}
	return nil
}

func (l *leader) Resign(ctx context.Context) error {
	if _, err := l.run(ctx, resignScript, pack()); !errors.Is(err, store.ErrNotLeader) {
		return err
	}
	return nil
}

func (l *leader) Begin(ctx context.Context, run store.Run) error { return l.setRun(ctx, true, run) }

func (l *leader) SetRun(ctx context.Context, run store.Run) error { return l.setRun(ctx, false, run) }

func (l *leader) setRun(ctx context.Context, begin bool, run store.Run) error {
	_, err := l.run(ctx, runScript, pack().bool(begin).text(run.ID).bool(run.Open).text(run.Spec).text(run.Stop).bytes(run.Data))
	return err
}

func (l *leader) NewRound(ctx context.Context) error {
	_, err := l.run(ctx, roundScript, pack())
	return err
}

func (l *leader) Reset(ctx context.Context, parts store.Parts) error {
	_, err := l.run(ctx, resetScript, pack().bool(parts.Queue).bool(parts.Seen).bool(parts.Failed).bool(parts.Notes))
	return err
}

func (l *leader) Seed(ctx context.Context, step int64, seeds []store.Seed, position []byte) (int, error) {
	if len(seeds) > store.MaxSeeds {
		return 0, fmt.Errorf("%d seeds in one step are more than %d", len(seeds), store.MaxSeeds)
	}
	p := pack().int64(step).bytes(position).list(len(seeds))
	for i := range seeds {
		p.text(seeds[i].Task)
	}
	p.list(4 * len(seeds))
	for i := range seeds {
		s := &seeds[i]
		p.key(s.RowKey).bytes(s.Row).requests(s.Requests)
		if s.Failure == nil {
			p.bool(false)
		} else {
			p.failure(s.Failure)
		}
	}
	a, err := l.run(ctx, seedScript, p)
	if err != nil {
		return 0, err
	}
	return a.int(), nil
}

func (l *leader) Requeue(ctx context.Context, permanent bool) (moved int, err error) {
	for after, last := int64(0), int64(-1); after != last; {
		a, err := l.run(ctx, requeueScript, pack().int64(after).int64(last).bool(permanent))
		if err != nil {
			return moved, err
		}
		after, last = a.int64(), a.int64()
		moved += a.int()
	}
	return moved, nil
}
