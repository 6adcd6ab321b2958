package redisstore

import (
	"fmt"
	"strings"

	"crawlrun/internal/xslices"
)

// layout is every key of a store, under "<key>:". Scripts know each as K.<suffix>.
// The first letter is the key's type. No suffix holds a colon, so the keys of
// "a" and "a:b" never meet.
var layout = []string{
	"h_meta",    // the format, the lead, the run, the seeding position and totals
	"h_tallies", // "c" counter or "p" parser -> count
	"h_workers", // worker -> its last turn
	"h_notes",   // name -> expiry, value

	// Every unfinished request's id. A leased or delayed one is scored by the
	// Unix millisecond at which it may next be taken. A ready one is scored below
	// zero, by its priority within a range of scores that belongs to its host (the
	// host's lane). Equal scores sort by id, which is the order of arrival.
	"z_requests",
	"h_requests", // id -> host, priority, parser, task, retries, lapses, error, payload, task id
	"h_leases",   // id -> token, host, priority, parser, task, pieces staged
	"z_delayed",  // the delayed ids of z_requests
	"h_staged",   // token:n -> a piece of a large fan-out
	"l_backlog",  // committed pieces, in the order that they are to be queued

	"h_lanes",   // host with requests -> its lane and counts
	"z_open",    // hosts that can give a lease now, by priority, leases held and round-robin position
	"z_paced",   // the same, for hosts with a gap of their own
	"z_waiting", // hosts, by when their pause or gap ends
	"z_load",    // hosts, by minus their unfinished requests
	"h_hosts",   // host -> its pace, pause and last start
	"z_hosts",   // hosts, by when they may be forgotten

	"s_once",       // the keys of start rows
	"s_seen",       // the run's marks
	"z_seen",       // the run's marks that expire, by when
	"z_task_marks", // task id and mark, after its first
	"z_task_seen",  // the same for those that expire, by when
	"h_lasting",    // lasting mark -> the number of the run that recorded it, state, value
	"z_lasting",    // those that expire, by when
	"l_trail",      // the pieces of the run's trail

	"h_sightings", // key -> what `changes` remembers of it
	"z_sightings", // those keys, in order

	"h_tasks",         // name -> id, counts, ending, first error, row, first mark
	"h_updates",       // task id and n -> update
	"z_task_failures", // task id and failure id

	"z_outbox", // handles, in order
	"h_outbox", // handle -> stored output

	"z_failed_requests", // the ids of failures of every kind, in order
	"h_failures",        // id -> the failure, and the request or item to retry
	"h_failure_groups",  // kind:reason -> count
}

// feapderKeys show that a key belongs to a feapder spider even while its queue is empty.
var feapderKeys = []string{"h_spider_status", "s_failed_items"}

func keysUnder(key string, suffixes []string) []string {
	return xslices.Map(suffixes, func(suffix string) string { return key + ":" + suffix })
}

// luaKeys declares K.
func luaKeys() string {
	fields := make([]string, len(layout))
	for i, suffix := range layout {
		fields[i] = fmt.Sprintf("%s = KEYS[%d]", suffix, i+1)
	}
	return "local K = {" + strings.Join(fields, ", ") + "}\n"
}

// hasHashTag reports whether Redis Cluster puts all keys under key in one slot.
func hasHashTag(key string) bool {
	_, rest, _ := strings.Cut(key, "{")
	return strings.Index(rest, "}") > 0
}
