package store

import "time"

// Limits are the spec's limits for each host. They hold across all workers.
type Limits struct {
	// PerHost is the most requests leased at once. Zero is no limit.
	PerHost int
	// Gap is the least time between the starts of two requests. A random time
	// of up to Jitter is added to each.
	Gap, Jitter time.Duration
}

// Pace is the limits that workers set on a host from how it answers. Package pace decides them; the store enforces them.
type Pace struct {
	// Slots, if not zero, lowers PerHost.
	Slots int
	// Gap applies where it is longer than that of the Limits. A new Gap counts
	// from the start of the host's last request.
	Gap time.Duration
	// Memo is opaque to the store. Package pace shares its state in it.
	Memo []byte
}

// Host is the state of one host. A host that has had no requests for
// HostMemory, and is not paused, is forgotten.
type Host struct {
	Pace
	// Version counts the changes to Pace. At 0 nothing is known about the host,
	// not even its Crawl-delay, and it gets one lease at a time.
	Version     int64
	PausedUntil time.Time
	// Recent estimates requests a second: the claims in this second or the last, whichever are more.
	Recent int
}

// HostMemory is how long an idle host's state is kept.
const HostMemory = 10 * time.Minute

// HostChange is a worker's request to pause a host or change its Pace.
type HostChange struct {
	Host string
	// Pause holds back the host for at least this long from now. It always applies.
	Pause time.Duration
	// Pace, if not nil, replaces the host's, provided that the host is still at Version.
	// So when several workers see the same 429, the host is slowed only once.
	Pace    *Pace
	Version int64
}
