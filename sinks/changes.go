package sinks

import (
	"context"
	"slices"
)

// The fields that an item gains in a sink with `changes`.
const (
	ChangeField = "_change"
	BeforeField = "_before"
)

// Routing gives the Route itself.
func (r Route) Routing() Route { return r }

// WriteChanges stores entries in one of the sinks that Write passes over.
func (s *Set) WriteChanges(ctx context.Context, sink string, entries []Entry) ([]Rejection, error) {
	i := slices.IndexFunc(s.destinations, func(d Destination) bool { return d.Routing().Name == sink })
	return s.sinks[i].Write(ctx, entries)
}
