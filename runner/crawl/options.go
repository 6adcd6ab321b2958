package crawl

import (
	"io"
	"log/slog"
)

// Role is the part of a crawl that a process does.
type Role string

// The roles.
const (
	RoleAll         Role = "all"
	RoleCoordinator Role = "coordinator"
	RoleWorker      Role = "worker"
)

// Options are the choices made on the command line.
type Options struct {
	Role      Role
	KeepAlive bool
	// Fresh abandons an unfinished run.
	Fresh bool
	// Retry, if not nil, reopens the last run for its failures.
	Retry *Retry
	// Limit, if not zero, stops the process after that many pages.
	Limit int
	// Concurrency, if not zero, replaces the spec's.
	Concurrency int

	Version string
	Stdin   io.Reader
	Stdout  io.Writer
	Log     *slog.Logger
}

// Retry asks for the last run's failures to be tried again. Permanent includes
// those that a rule marked as permanent.
type Retry struct{ Permanent bool }

// StoppedError says that a rule, or a login that failed, stopped the run. The
// rest of its work is pending.
type StoppedError struct{ Reason string }

func (e *StoppedError) Error() string { return "the run was stopped: " + e.Reason }
