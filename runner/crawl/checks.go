package crawl

import (
	"fmt"
	"math"
	"regexp"
	"slices"
	"strings"
	"time"

	"crawlrun/internal/eval"
	"crawlrun/internal/report"
	"crawlrun/internal/runstate"
	"crawlrun/internal/value"
	"crawlrun/schema"
)

// The figures that have a meaning beyond their value.
const previousName, failedName = "previous", "failed"

// compileChecks gives a condition for each of the spec's checks, in order.
func (p *Plan) compileChecks(diags *schema.Diagnostics) (checks []*eval.Expr) {
	spec := p.Spec
	names := spec.Names(eval.Crawl)
	names.Locals = p.figureNames()
	names.Locals[previousName] = p.figureNames()
	for _, src := range spec.Checks {
		checks = append(checks, diags.Cond(src, names))
	}
	return checks
}

func (p *Plan) figureNames() eval.Members {
	return membersOf(p.figuresOf(runstate.FinishedRun{}))
}

// figuresOf is what checks read of a run.
func (p *Plan) figuresOf(run runstate.FinishedRun) map[string]any {
	items, fill := map[string]any{}, map[string]any{}
	for _, item := range report.Items(p.Program.Shapes(), run.Counts) {
		rates := map[string]any{}
		for _, f := range item.Fields {
			rates[f.Field] = f.Rate
		}
		items[item.Name], fill[item.Name] = int(item.Count), rates
	}
	figures := map[string]any{"items": items, "fill": fill, "pages": int(run.Counts[runstate.Pages]), failedName: int(run.Failed)}
	if len(p.Followed) > 0 {
		figures["changes"] = changeFigures(p.Followed, run.Changes)
	}
	return figures
}

func membersOf(figures map[string]any) eval.Members {
	members := eval.Members{}
	for name, value := range figures {
		members[name] = nil
		if inner, ok := value.(map[string]any); ok {
			members[name] = membersOf(inner)
		}
	}
	return members
}

// EndScope is what checks and end hooks read of a run.
func (p *Plan) EndScope(values value.Run, run runstate.FinishedRun, now time.Time) *eval.Scope {
	scope := &eval.Scope{Run: values, Now: now}
	for name, val := range p.figuresOf(run) {
		scope.Locals = append(scope.Locals, value.Field{Name: name, Value: val})
	}
	return scope
}

func reads(check *eval.Expr, figure string) bool {
	return slices.ContainsFunc(check.Reads(), func(r eval.Read) bool { return r.Name == eval.NameLocal && r.Member == figure })
}

// AllowsFailures reports whether a check says how many failures a run may have.
// One that reads previous does not, where there is none.
func (p *Plan) AllowsFailures(previous *runstate.FinishedRun) bool {
	return slices.ContainsFunc(p.checks, func(c *eval.Expr) bool { return reads(c, failedName) && (previous != nil || !reads(c, previousName)) })
}

// FailedChecks describes the spec's checks that a run fails. With no previous
// run, those that read one are passed over.
func (p *Plan) FailedChecks(values value.Run, run runstate.FinishedRun, previous *runstate.FinishedRun, now time.Time) (failed []string) {
	scope, figures := p.EndScope(values, run, now), p.figuresOf(run)
	if previous != nil {
		figures[previousName] = p.figuresOf(*previous)
		scope.Locals = append(scope.Locals, value.Field{Name: previousName, Value: figures[previousName]})
	}
	for i, src := range p.Spec.Checks {
		paths, compares := figurePath.FindAllString(src.Value, -1), reads(p.checks[i], previousName)
		if compares && previous == nil {
			continue
		}
		if holds, err := p.checks[i].Bool(scope); err != nil {
			failed = append(failed, err.Error())
		} else if !holds {
			text := strings.TrimSuffix(fmt.Sprintf("%s: `%s` does not hold: %s", src.Pos, src.Value, valuesOf(paths, figures)), ": ")
			if compares {
				text += fmt.Sprintf(" (previous is the run of %s; if the change is right, `crawlrun accept` says so)", report.Time(previous.Started))
			}
			failed = append(failed, text)
		}
	}
	return failed
}

var figurePath = regexp.MustCompile(`[\pL_][\pL\pN_]*(\.[\pL\pN_]+)*`)

// valuesOf says what each of the dotted names in a check stood for.
func valuesOf(paths []string, figures map[string]any) string {
	var said []string
	for _, path := range paths {
		var value any = figures
		for name := range strings.SplitSeq(path, ".") {
			inner, _ := value.(map[string]any)
			value = inner[name]
		}
		switch v := value.(type) {
		case int:
			said = append(said, fmt.Sprintf("%s is %d", path, v))
		case float64:
			said = append(said, fmt.Sprintf("%s is %g", path, math.Floor(v*1e4)/1e4))
		}
	}
	return strings.Join(said, ", ")
}
