// Package memory bounds what the pages in flight take, whatever their sites send.
//
// A page takes room for its body, and then for parsing it. It waits for the first
// only while it holds none, and a parse waits for nothing, so pages cannot deadlock.
// A page that is larger than all the room gets it all, and so goes alone.
package memory

import (
	"context"
	"math"
	"os"
	"runtime/debug"
	"sync"
	"sync/atomic"

	"github.com/KimMachineGun/automemlimit/memlimit"
	"golang.org/x/sync/semaphore"
)

const (
	defaultLimit = 800 << 20
	// Small is the size up to which a body is not counted: concurrency bounds those.
	Small = 256 << 10
	// Bodies may take an eighth of the limit. A tree and its items are some ten
	// times their body, so the bodies being parsed may take much less.
	bodiesPart, parsingPart = 8, 24
	// The Small bodies of several crawls may take a quarter.
	fetchesPart = 4
)

// Limit is the memory, in bytes, that this process tries to stay within: GOMEMLIMIT, or
// else 800 MB, or four fifths of its container's limit if that is less.
var Limit = sync.OnceValue(func() int64 {
	if set := debug.SetMemoryLimit(-1); os.Getenv("GOMEMLIMIT") != "" && set < math.MaxInt64 {
		return set
	}
	if container, err := memlimit.FromCgroup(); err == nil && container > 0 {
		return int64(min(container/5*4, defaultLimit))
	}
	return defaultLimit
})

// Budget is the room for pages. It is safe for concurrent use, so all the crawls of a process can share one.
type Budget struct {
	limit           int64
	bodies, parsing room
	crawls          atomic.Int64
	// fetches and parses are nil unless BoundFetches was called.
	fetches, parses chan struct{}
}

// NewBudget divides a limit, in bytes.
func NewBudget(limit int64) *Budget {
	return &Budget{limit: limit, bodies: newRoom(limit / bodiesPart), parsing: newRoom(limit / parsingPart)}
}

// room is handed out first come, first served.
type room struct {
	*semaphore.Weighted
	size int64
}

func newRoom(size int64) room {
	size = max(size, 1)
	return room{semaphore.NewWeighted(size), size}
}

// charge is what a body of n bytes counts for.
func (r room) charge(n int64) int64 {
	if n <= Small {
		return 0
	}
	return min(n, r.size)
}

// Parsing waits until there is room for the tree of a body of n bytes, and holds it until done is called.
func (b *Budget) Parsing(n int) (done func()) {
	charge := b.parsing.charge(int64(n))
	if charge == 0 {
		return func() {}
	}
	_ = b.parsing.Acquire(context.Background(), charge) // only a context's end fails it
	return func() { b.parsing.Release(charge) }
}

// Share is the room that one page holds for its body. One goroutine uses it at a
// time. A nil Share belongs to no budget, and always has room.
type Share struct {
	ctx  context.Context
	room *room
	held int64
}

// NewShare holds nothing yet. Its waits end with ctx.
func (b *Budget) NewShare(ctx context.Context) *Share { return &Share{ctx: ctx, room: &b.bodies} }

// Grow makes the share at least n bytes, if that needs no wait.
func (s *Share) Grow(n int64) bool {
	if s == nil {
		return true
	}
	more := s.room.charge(n) - s.held
	if more <= 0 {
		return true
	}
	ok := s.room.TryAcquire(more)
	if ok {
		s.held += more
	}
	return ok
}

// Await gives back what the share holds, and waits until it can hold n bytes.
func (s *Share) Await(n int64) error {
	if s.Release(); s.Grow(n) {
		return nil
	}
	charge := s.room.charge(n)
	err := s.room.Acquire(s.ctx, charge)
	if err == nil {
		s.held = charge
	}
	return err
}

// ReleaseAtEnd gives back what the share holds when its context ends. The share must not be used again.
func (s *Share) ReleaseAtEnd() {
	if s.held > 0 {
		context.AfterFunc(s.ctx, s.Release)
	}
}

// Release gives back what the share holds.
func (s *Share) Release() {
	if s != nil && s.held > 0 {
		s.room.Release(s.held)
		s.held = 0
	}
}
