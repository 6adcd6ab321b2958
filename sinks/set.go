package sinks

import (
	"context"
	"errors"
	"fmt"
	"slices"
)

// Set is the open sinks of a run. It is itself a Sink, which calls each in turn.
type Set struct {
	destinations []Destination
	sinks        []Sink
	databases    databases
}

// Check checks every destination.
func Check(ctx context.Context, destinations []Destination, opts Options) error {
	opts.databases = databases{}
	defer opts.databases.close() //nolint:errcheck // nothing was written
	for _, d := range destinations {
		if err := d.Check(ctx, opts); err != nil {
			return err
		}
	}
	return nil
}

// Open opens every destination, or none.
func Open(ctx context.Context, destinations []Destination, opts Options) (*Set, error) {
	opts.databases = databases{}
	set := &Set{destinations: destinations, databases: opts.databases}
	for _, d := range destinations {
		sink, err := d.Open(ctx, opts)
		if err != nil {
			return nil, errors.Join(err, set.Close())
		}
		set.sinks = append(set.sinks, sink)
	}
	return set, nil
}

// Write stores entries in every sink but those for changes. It refuses an item that no
// sink takes, which happens when the spec was edited while the item was in the outbox.
func (s *Set) Write(ctx context.Context, entries []Entry) (all []Rejection, _ error) {
	for _, e := range entries {
		for _, item := range e.Items {
			if e.ID.IsZero() {
				return nil, errors.New("an outbox entry has no ID")
			}
			if !slices.ContainsFunc(s.destinations, func(d Destination) bool { return d.Routing().Takes(e, item) }) {
				return nil, fmt.Errorf("a %q item is waiting for a sink that the spec no longer has; put the sink back, or start over with --fresh", item.Name)
			}
		}
	}
	for i, sink := range s.sinks {
		if s.destinations[i].Routing().Changes {
			continue
		}
		rejected, err := sink.Write(ctx, withoutStored(entries, s.destinations[i].Routing().Name))
		if err != nil {
			return nil, err
		}
		all = append(all, rejected...)
	}
	return all, nil
}

// WriteChanges stores entries in one of the sinks that Write passes over.
func (s *Set) WriteChanges(ctx context.Context, sink string, entries []Entry) ([]Rejection, error) {
	i := slices.IndexFunc(s.destinations, func(d Destination) bool { return d.Routing().Name == sink })
	return s.sinks[i].Write(ctx, entries)
}

// Acked tells every sink that the entries written so far have left the outbox.
func (s *Set) Acked() {
	for _, sink := range s.sinks {
		sink.Acked()
	}
}

// Finish ends the run in every sink.
func (s *Set) Finish(ctx context.Context, isGood bool) error {
	for _, sink := range s.sinks {
		if err := sink.Finish(ctx, isGood); err != nil {
			return err
		}
	}
	return nil
}

// Uploaders lists the sinks whose output has yet to reach its place after Finish.
func (s *Set) Uploaders() (all []Uploader) {
	for _, sink := range s.sinks {
		if u, ok := sink.(Uploader); ok {
			all = append(all, u)
		}
	}
	return all
}

// Close closes the sinks and their connections. It may be called twice.
func (s *Set) Close() (err error) {
	for _, sink := range s.sinks {
		err = errors.Join(err, sink.Close())
	}
	err = errors.Join(err, s.databases.close())
	s.sinks, s.databases = nil, nil
	return err
}
