// Package supervisor runs several specs in one process, each in a goroutine of its own: its member.
//
// Invariants:
//   - Nothing that befalls one spec, not even a panic, stops another.
//   - Between runs a spec rests. It holds no lead, client, database handle or open file, so
//     `retry`, `accept` and `reset` work on it as if no process ran. It only glances at its store.
//   - A spec that is replaced or removed has stopped before any that Set adds is started.
//   - A run that a new version of its spec could not finish is finished by the old one.
package supervisor

import (
	"context"
	"log/slog"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"crawlrun/runner"
	"crawlrun/runner/crawl"
)

// A Spec is one file, as it was loaded.
type Spec struct {
	Path, Name string
	// Plan is nil if the file cannot be run, and Err then says why.
	Plan *crawl.Plan
	Err  error
}

// Config is what all specs are run with. Its functions are called from many goroutines at once.
type Config struct {
	// Options apply to each spec by itself, but for their Log. Fresh applies to the first try of the first Set.
	Options  crawl.Options
	Shared   *crawl.Shared
	StateDir string
	// Log gives a log that names the spec, and hides its secrets.
	Log func(Spec) *slog.Logger
	// Ended is told of each run that ends or fails. Under --keep-alive it is not told of an interruption.
	Ended func(context.Context, Result)
}

// A Result is what came of one try at a spec.
type Result struct {
	// Spec has the version that was tried.
	Spec
	// End says nothing if there is a Failure.
	End     runner.End
	Failure error
	Took    time.Duration
	// Store is nil if it could not be opened. It is closed once Ended returns.
	Store *crawl.Store
	// Again is when a spec that failed is tried again. It is zero without --keep-alive.
	Again time.Time
}

// A State is where a spec stands.
type State struct {
	// Spec has the version in use. Its error says why the file, as it now is, cannot be run.
	Spec
	// Failure is the error of the last try, until the next begins.
	Failure error
	// Store is nil unless the spec is at work. It may be closed at any time.
	Store *crawl.Store
}

// Changes names the specs that a call of Set has acted on.
type Changes struct {
	Added, Changed, Removed []string
	// Kept no longer load, and go on as they were.
	Kept []string
}

// A Supervisor keeps a set of specs running. Only States may be called while another call is under way.
type Supervisor struct {
	config  Config
	running sync.WaitGroup
	working atomic.Int64

	mu      sync.Mutex
	members []*member
}

// New starts nothing.
func New(config Config) *Supervisor { return &Supervisor{config: config} }

// Set makes these the specs that run, until ctx ends. It tells them from those of the last call by their
// paths. One that is unchanged is left alone, unless it has failed: that is tried again at once.
func (s *Supervisor) Set(ctx context.Context, specs []Spec) (changes Changes) {
	gone := map[string]*member{}
	for _, m := range s.members {
		gone[m.spec.Path] = m
	}
	var next, starting, stopping []*member
	for _, spec := range specs {
		old := gone[spec.Path]
		delete(gone, spec.Path)
		runs := old != nil && old.spec.Plan != nil
		if runs && (spec.Plan == nil || spec.Plan.Spec.Hash == old.spec.Plan.Spec.Hash) {
			if spec.Plan == nil {
				changes.Kept = append(changes.Kept, old.spec.Name)
			}
			old.reloaded(spec.Err)
			next = append(next, old)
			continue
		}
		m := newMember(s.config, spec, &s.working)
		switch next = append(next, m); {
		case runs:
			m.replace(old.state())
			changes.Changed, starting, stopping = append(changes.Changed, spec.Name), append(starting, m), append(stopping, old)
		case spec.Plan != nil:
			changes.Added, starting = append(changes.Added, spec.Name), append(starting, m)
		}
	}
	for _, old := range gone {
		if old.spec.Plan != nil {
			changes.Removed, stopping = append(changes.Removed, old.spec.Name), append(stopping, old)
		}
	}
	slices.Sort(changes.Removed)

	var stopped sync.WaitGroup
	for _, m := range stopping {
		stopped.Go(m.stop)
	}
	stopped.Wait()
	for _, m := range starting {
		m.start(ctx, &s.running)
	}
	s.config.Options.Fresh = false
	s.mu.Lock()
	defer s.mu.Unlock()
	s.members = next
	return changes
}

// States lists the specs, in the order of the last Set.
func (s *Supervisor) States() []State {
	s.mu.Lock()
	defer s.mu.Unlock()
	states := make([]State, len(s.members))
	for i, m := range s.members {
		states[i] = m.state()
	}
	return states
}

// Wait returns when every spec has ended, which under --keep-alive none does before its context.
func (s *Supervisor) Wait() { s.running.Wait() }
