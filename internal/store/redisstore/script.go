package redisstore

import (
	"context"
	"crypto/rand"
	"embed"
	"errors"
	"fmt"
	"strings"

	"github.com/redis/go-redis/v9"

	"crawlrun/internal/store"
)

// format is the version of what is stored. Scripts read every format up to it, and lead.lua raises an
// older one. Format 2 only adds to format 1, so there is nothing to convert.
const format = 2

//go:embed *.lua lib/*.lua
var sources embed.FS

// The first line of a script, which tells Redis whether to run it when memory is full.
// Redis decides before the script starts, and never stops one halfway.
const (
	needsMemory = "#!lua"
	allowOOM    = "#!lua flags=allow-oom"
	readOnly    = "#!lua flags=no-writes"
)

// newScript joins a script to lib/base.lua and the other parts of lib that it needs.
func newScript(shebang, name string, libs ...string) *redis.Script {
	var b strings.Builder
	fmt.Fprintf(&b, "%s\nlocal FORMAT, MAX_PRIORITY, LOOKAHEAD, HOST_MEMORY, MAX_REPEATS, DUPLICATE_ITEMS, SEEN_BEFORE, SEEN_LISTS = '%d', %d, %d, %d, %d, %q, %q, %q\n",
		shebang, format, store.MaxPriority, store.Lookahead.Microseconds(), store.HostMemory.Microseconds(), store.MaxRepeats,
		store.DuplicateItems, store.SeenBefore, store.SeenLists)
	b.WriteString(luaKeys())
	add := func(file string) {
		source, err := sources.ReadFile(file + ".lua")
		if err != nil {
			panic(err)
		}
		b.Write(source)
	}
	add("lib/base")
	for _, lib := range libs {
		add("lib/" + lib)
	}
	add(name)
	return redis.NewScript(b.String())
}

// run calls a script, loading it if the server has forgotten it. If lead is not
// empty, the script refuses to run unless that is the current leader's token.
func (s *redisStore) run(ctx context.Context, script *redis.Script, lead string, args *packer) (*answer, error) {
	var now int64
	if s.clock != nil {
		now = s.clock().UnixMicro()
	}
	values, err := Interruptible(ctx, func() ([]any, error) {
		return script.Run(ctx, s.client, s.keys, rand.Text()[:16], lead, now, args.b).Slice()
	})
	if err == nil {
		return &answer{values}, nil
	}
	if ctx.Err() != nil {
		return nil, ctx.Err()
	}
	return nil, s.explain(err)
}

// explain turns the error codes of lib/base.lua into Go errors.
func (s *redisStore) explain(err error) error {
	if refusal, ok := errors.AsType[redis.Error](err); ok {
		switch code, detail, _ := strings.Cut(refusal.Error(), " "); code {
		case "DEPOSED":
			return store.ErrNotLeader
		case "FOREIGN":
			return s.foreign(detail)
		case "FORMAT":
			return fmt.Errorf("%s: the queue %q has format %s, and this crawlrun reads format %d; use the newer crawlrun that wrote it",
				s.server, s.key, detail, format)
		}
	}
	return s.server.explain(err)
}

func (s *redisStore) foreign(key string) error {
	return fmt.Errorf("%s: the key %q holds data that crawlrun did not write, and was left as it is; "+
		"choose another queue.key, or delete the keys under %q yourself", s.server, key, s.key+":")
}
