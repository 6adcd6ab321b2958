package sinkspec

import (
	"crawlrun/internal/xslices"
	"crawlrun/sinks"
)

// Routes says what each sink takes, in the spec's order. It needs no variable to be set.
func (p *Plan) Routes() []sinks.Route {
	return xslices.Map(p.outputs, func(o output) sinks.Route { return o.Route })
}
