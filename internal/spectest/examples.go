package spectest

import (
	"context"
	"errors"
	"fmt"

	"crawlrun/extract"
	"crawlrun/internal/trial"
)

// Example is a test that has been run, with its page and its expectation, for mending a spec.
type Example struct {
	Name string
	trial.Parsed
	// Want is the expectation, with every key.
	Want        map[string]any
	Differences []string

	trial *trial.Trial
}

// Example runs one test, and writes nothing.
func (s *Suite) Example(ctx context.Context, index int) (e Example, err error) {
	c := s.cases[index]
	e = Example{Name: c.name, trial: s.trial}
	if e.Parsed, err = s.parse(ctx, c); err != nil {
		return e, err
	}
	in := c.expectationFiles()
	if e.Want, err = readExpectation(in.path(in.expect)); errors.Is(err, errNoExpectation) {
		return e, fmt.Errorf("%s is not there, so nothing says which values are right", in.displayPath(in.expect))
	} else if err != nil {
		return e, fmt.Errorf("cannot use %s: %w", in.displayPath(in.expect), err)
	}
	e.Differences, err = differences(e.Want, trial.JSON(s.trial.Outcome(e.Parsed)))
	return e, err
}

// Sample opens the page for fields to be tried on it, as the test would read them.
func (e Example) Sample() *extract.Sample {
	return e.trial.Program.Sample(e.trial.Input(e.Request, e.Response))
}
