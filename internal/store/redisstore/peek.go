package redisstore

import (
	"context"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/redis/go-redis/v9"

	"crawlrun/internal/store"
)

// A handle is what the name of an outbox entry says of it. addEntry, in lib/tasks.lua, writes it.
type handle struct {
	size  int64
	isEnd bool
	task  string
}

func readHandle(name string) handle {
	_, rest, _ := strings.Cut(name, ":")
	kind := strings.IndexAny(rest, "pe")
	if kind < 0 {
		return handle{}
	}
	size, _ := strconv.ParseInt(rest[:kind], 10, 64)
	return handle{size, rest[kind] == 'e', rest[kind+1:]}
}

// Peek uses plain commands, since Lua would copy and hash every byte of the entries. They need not be atomic:
// only the leader changes an entry or an ended task, and read notices another leader or a rollback.
func (l *leader) Peek(ctx context.Context, limit int, maxBytes int64) ([]store.Entry, error) {
	var oldest *redis.StringSliceCmd
	err := l.read(ctx, func(pipe redis.Pipeliner) {
		oldest = pipe.ZRange(ctx, l.key("z_outbox"), 0, int64(max(limit, 1)-1))
	})
	if err != nil || limit <= 0 {
		return nil, err
	}
	var (
		entries      []store.Entry
		pages, tasks []string
	)
	for _, name := range oldest.Val() {
		if maxBytes < 0 {
			break
		}
		h := readHandle(name)
		e := store.Entry{Task: h.task, Seq: name}
		if h.isEnd {
			e.End, tasks = new(store.TaskEnd), append(tasks, h.task)
		} else {
			pages = append(pages, name)
		}
		entries, maxBytes = append(entries, e), maxBytes-h.size
	}
	if err := l.fill(ctx, entries, pages, tasks); err != nil {
		return nil, err
	}
	return entries, nil
}

// fill gives the oldest entries their outputs and ends. pages has the Seqs of the first kind, and tasks the Tasks of the second.
func (l *leader) fill(ctx context.Context, entries []store.Entry, pages, tasks []string) error {
	outputs, err := l.readFields(ctx, entries, "h_outbox", pages)
	if err != nil {
		return err
	}
	records, err := l.readFields(ctx, entries, "h_tasks", tasks)
	if err != nil {
		return err
	}
	var (
		updateNames []string
		updated     []*store.TaskEnd
	)
	for i := range entries {
		e := &entries[i]
		if e.End == nil {
			if err := e.ReadOutput(outputs.bytes()); err != nil {
				return fmt.Errorf("%s: %w", l.store.server, err)
			}
			continue
		}
		k, err := readRecord(records.text())
		if err != nil {
			return err
		}
		id, updates, failures, permanent := k.text(), k.skip(2).int(), k.int(), k.int()
		*e.End = store.TaskEnd{Failed: failures > 0, Permanent: failures > 0 && failures == permanent, Error: k.text(), Row: k.bytes()}
		for n := range updates {
			updateNames, updated = append(updateNames, id+strconv.Itoa(n+1)), append(updated, e.End)
		}
	}
	updates, err := l.readFields(ctx, entries, "h_updates", updateNames)
	if err != nil {
		return err
	}
	for _, end := range updated {
		end.Updates = append(end.Updates, updates.bytes())
	}
	return nil
}

// readFields reads fields of a hash that belong to some entries, and checks that those are still the oldest.
func (l *leader) readFields(ctx context.Context, entries []store.Entry, hash string, fields []string) (*answer, error) {
	if len(fields) == 0 {
		return &answer{}, nil
	}
	var (
		values *redis.SliceCmd
		atEnd  *redis.StringSliceCmd
		last   = int64(len(entries) - 1)
	)
	err := l.read(ctx, func(pipe redis.Pipeliner) {
		values, atEnd = pipe.HMGet(ctx, l.key(hash), fields...), pipe.ZRange(ctx, l.key("z_outbox"), last, last)
	})
	switch {
	case err != nil:
		return nil, err
	case !slices.Equal(atEnd.Val(), []string{entries[last].Seq}):
		return nil, fmt.Errorf("%w: the outbox of %s changed while it was read", store.ErrUnavailable, l.store.server)
	case slices.Contains(values.Val(), nil):
		return nil, fmt.Errorf("%s: an outbox entry is damaged: its part of %s is missing", l.store.server, l.key(hash))
	}
	return &answer{values.Val()}, nil
}

// read sends commands in one round trip, and then checks the lead. A token is never used again, so it led throughout.
func (l *leader) read(ctx context.Context, queue func(redis.Pipeliner)) error {
	pipe := l.store.client.Pipeline()
	queue(pipe)
	lead := pipe.HMGet(ctx, l.key("h_meta"), "lead")
	_, err := Interruptible(ctx, func() ([]redis.Cmder, error) { return pipe.Exec(ctx) })
	switch {
	case ctx.Err() != nil:
		return ctx.Err()
	case err != nil:
		return l.store.explain(err)
	case lead.Val()[0] != l.token:
		return store.ErrNotLeader
	}
	return nil
}

func (l *leader) key(suffix string) string { return l.store.key + ":" + suffix }
