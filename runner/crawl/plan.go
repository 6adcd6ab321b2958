// Package crawl describes one crawl: its compiled spec (Plan), where its state
// is kept (Store), what was asked of it (Options), and the form in which its
// requests and items are stored (Envelope). It starts no goroutine.
package crawl

import (
	"io"
	"log/slog"
	"slices"
	"time"

	"crawlrun/extract"
	"crawlrun/internal/alert"
	"crawlrun/internal/eval"
	"crawlrun/internal/fetch"
	"crawlrun/internal/request"
	"crawlrun/internal/seed"
	"crawlrun/internal/sqldb"
	"crawlrun/internal/store"
	"crawlrun/internal/store/redisstore"
	"crawlrun/internal/tasktable"
	"crawlrun/schema"
	"crawlrun/sinks/sinkspec"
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
	// Rest, if not nil, leaves the waits of KeepAlive between runs to the caller.
	Rest *Rest
	// Fresh abandons an unfinished run.
	Fresh bool
	// Adopt takes state that is on record as another spec's.
	Adopt bool
	// Retry, if not nil, reopens the last run for its failures.
	Retry *Retry
	// Accept crawls nothing, and only does what the last run is owed now that it has been accepted.
	Accept bool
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
type Retry struct {
	Permanent bool
	// Tasks, if not empty, names task rows to crawl again, in place of the failures.
	Tasks []string
}

// StoppedError says that a rule, a login that failed or a broken field stopped the
// run. The rest of its work is pending.
type StoppedError struct{ Reason string }

func (e *StoppedError) Error() string { return "the run was stopped: " + e.Reason }

// Plan is a spec, compiled once. Nothing in it has touched a file or a server.
type Plan struct {
	Spec     *schema.Spec
	Requests *request.Builder
	Program  *extract.Program
	Starts   *request.Starts
	Sources  *seed.Plan
	// Tasks is nil without a task table.
	Tasks *tasktable.Plan
	Sinks *sinkspec.Plan
	// Followed names the items of the spec's sinks that have `changes`. Checks can read those even under -o.
	Followed []string
	// Output is the -o that has replaced the spec's sinks, if any.
	Output string
	// Trial says that the run changes nothing but Output: see SetTrial.
	Trial bool

	BeginHooks, EndHooks []Hook
	checks               []*eval.Expr
}

// Connections replace the spec's own, where they are not empty.
type Connections struct{ Redis, Database string }

// Load reads and compiles a spec. The Plan may be used only if the diagnostics
// have not Failed.
func Load(path string, opts schema.Options, conns Connections) (*Plan, *schema.Diagnostics) {
	spec, diags := schema.Load(path, opts)
	return Compile(spec, diags, conns), diags
}

// Compile is Load for a spec that has been read. It adds to diags, and gives nil for a nil spec.
func Compile(spec *schema.Spec, diags *schema.Diagnostics, conns Connections) *Plan {
	if spec == nil {
		return nil
	}
	if conns.Redis != "" {
		spec.Queue.Redis = schema.Fixed(conns.Redis)
	} else {
		checkURL(spec.Queue.Redis, redisstore.CheckURL, diags)
	}
	if conns.Database != "" {
		spec.Database = schema.Fixed(sqldb.Absolute(conns.Database))
	} else {
		checkURL(spec.Database, sqldb.CheckURL, diags)
	}
	p := &Plan{Spec: spec, Requests: request.Compile(spec, diags)}
	p.Program = extract.Compile(spec, p.Requests, diags)
	p.Starts = request.CompileStart(p.Requests, spec, diags)
	p.Sources = seed.Compile(spec, diags)
	p.Tasks = tasktable.Compile(spec, diags)
	p.Sinks = sinkspec.Compile(spec, p.Program.Shapes(), diags)
	if !diags.Failed() {
		p.checkAppend(diags)
	}
	p.Followed = p.Sinks.Followed()
	p.BeginHooks = compileHooks(spec.Hooks.Begin, spec.Names(eval.Crawl), diags)
	p.EndHooks = compileHooks(spec.Hooks.End, p.endNames(), diags)
	p.checks = p.compileChecks(diags)
	fetch.Check(spec, diags)
	alert.Check(spec, diags)
	if !diags.Failed() {
		p.hidePasswords()
	}
	return p
}

// checkURL passes over a setting that reads a variable which is not set here.
func checkURL(setting schema.Setting, check func(string) error, diags *schema.Diagnostics) {
	if url, err := setting.Get(); err == nil && url != "" {
		if err := check(url); err != nil {
			diags.Errorf(setting.Pos, "%v", err)
		}
	}
}

func (p *Plan) hidePasswords() {
	secrets := p.Sinks.Secrets()
	if url, err := p.Spec.Database.Get(); err == nil {
		secrets = append(secrets, sqldb.Secrets(url)...)
	}
	if url, err := p.Spec.Queue.Redis.Get(); err == nil {
		secrets = append(secrets, redisstore.Secrets(url)...)
	}
	for _, secret := range secrets {
		p.Spec.Secrets().Add(secret)
	}
}

// Redact removes the spec's secrets from text.
func (p *Plan) Redact(text string) string { return p.Spec.Secrets().Redact(text) }

// Limits gives the spec's limits on each host.
func (p *Plan) Limits() store.Limits {
	// The margin keeps requests within the rate when they leave evenly spaced but arrive bunched.
	const margin = 1.08
	spec := p.Spec.HTTP
	limits := store.Limits{PerHost: spec.PerHost, Gap: spec.Delay.Min, Jitter: spec.Delay.Max - spec.Delay.Min}
	if spec.Rate.Count > 0 {
		limits.Gap = max(limits.Gap, time.Duration(margin*float64(spec.Rate.Per)/spec.Rate.Count))
	}
	return limits
}

// ColumnsOf lists the task columns that the rows of a start entry must have.
func (p *Plan) ColumnsOf(entry int) []schema.Text {
	return slices.Concat(p.Starts.NeedsColumns(entry), p.Program.TaskColumns(entry))
}

// TaskOptions lists the columns that the task table must have.
func (p *Plan) TaskOptions() tasktable.Options {
	opts := tasktable.Options{Written: p.Program.UpdateColumns()}
	for entry := range p.Spec.Start {
		if p.Sources.FromTasks(entry) {
			opts.Read = append(opts.Read, p.ColumnsOf(entry)...)
		}
	}
	return opts
}

// ConsumesRows reports whether reading a start row removes it, so that no later run meets it.
func (p *Plan) ConsumesRows() bool {
	return slices.ContainsFunc(p.Spec.Start, func(s schema.Start) bool { return s.Redis.IsSet() })
}

// BuildsOn reports whether a run adds to what earlier runs stored, and does not redo it.
func (p *Plan) BuildsOn() bool {
	spec := p.Spec
	return spec.Tasks != nil || p.ConsumesRows() || spec.RemembersRequests() || spec.Dedup.Items.Kind == schema.ScopeLasting
}
