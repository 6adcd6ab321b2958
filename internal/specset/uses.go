package specset

import (
	"cmp"
	"fmt"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"time"

	"crawlrun/internal/eval"
	"crawlrun/internal/s3"
	"crawlrun/internal/sqldb"
	"crawlrun/internal/store/redisstore"
	"crawlrun/runner/crawl"
	"crawlrun/schema"
	"crawlrun/sinks"
)

type kind int

const (
	file kind = iota
	redisKey
	epoch
	taskTable
	batchTable
	sinkTable
)

// A place is something that a crawl writes to. It may hold a secret, so it is never shown.
type place struct {
	kind         kind
	server, name string
}

// A use is one spec's use of a place.
type use struct {
	place
	plan *crawl.Plan
	pos  schema.Pos
	// what names the place to the user, and fix says how to stop sharing it.
	what, fix string

	// where is the condition on a task table.
	where string
	// The rest is for a sink's table. tasks identifies the spec's task table, and emptiedAt is a hook that deletes every row.
	table     sinks.Route
	tasks     string
	emptiedAt schema.Pos
}

// A survey lists the places that one plan uses.
type survey struct {
	plan *crawl.Plan
	spec *schema.Spec
	// scope is a run that began at the same time as those of the other plans, with an ID of its own.
	scope *eval.Scope
	uses  []use
}

func usesOf(plan *crawl.Plan, index int, stateDir string) []use {
	began := time.Date(2001, 2, 3, 12, 0, 0, 0, time.UTC)
	s := &survey{plan: plan, spec: plan.Spec, scope: &eval.Scope{Run: plan.TrialRun(fmt.Sprint("run-", index), began), Now: began}}
	s.state(stateDir)
	s.sinks(s.tasks())
	return s.uses
}

func (s *survey) add(u use) {
	u.plan, u.pos = s.plan, cmp.Or(u.pos, schema.Pos{File: s.spec.Path})
	s.uses = append(s.uses, u)
}

func (s *survey) state(stateDir string) {
	spec := s.spec
	redis := s.resolve(spec.Queue.Redis, redisstore.Identity)
	if spec.Queue.Redis.IsSet() {
		s.add(use{place: place{redisKey, redis, spec.Queue.Key}, what: "the state under the Redis key " + spec.Queue.Key, fix: s.keyFix()})
	} else {
		path := filepath.Join(cmp.Or(stateDir, filepath.Join(filepath.Dir(spec.Path), ".crawlrun")), spec.Name+".db")
		s.add(use{place: place{file, "", identity(path)}, what: "the state in " + path, fix: "give one its own `name`"})
	}
	for _, start := range spec.Start {
		if start.Redis.IsSet() {
			s.add(use{place: place{redisKey, redis, s.resolve(start.Redis, strings.Clone)}, pos: start.Redis.Pos,
				what: "the start rows at the Redis key " + start.Redis.Written(), fix: "a row goes to only one of them, so give each a key"})
		}
	}
}

func (s *survey) keyFix() string {
	if s.spec.Queue.Key == "crawlrun:"+s.spec.Name {
		return "give one its own `name`"
	}
	return "give one its own `queue.key`"
}

// tasks returns what identifies the task table, if there is one.
func (s *survey) tasks() string {
	tasks := s.spec.Tasks
	if tasks == nil {
		return ""
	}
	db, table := s.database(s.spec.Database), strings.ToLower(tasks.Table.Value)
	where, _ := s.render(tasks.Where)
	s.add(use{place: place{taskTable, db, table + " " + strings.ToLower(tasks.State)}, pos: tasks.Table.Pos, where: strings.Join(strings.Fields(where), " "),
		what: "the rows of the task table " + tasks.Table.Value, fix: "a row is crawled by only one of them, so give each its own `tasks.state` column, or a `tasks.where` that picks its own rows"})
	s.add(use{place: place{epoch, db, s.spec.Queue.Key}, pos: tasks.Table.Pos,
		what: "the name " + s.spec.Queue.Key + " in their database, where each would shut the other out", fix: s.keyFix()})
	if batch := tasks.Batch; batch != nil {
		s.add(use{place: place{batchTable, db, strings.ToLower(batch.Table)}, pos: batch.Pos,
			what: "the batch record table " + batch.Table, fix: "give one its own `tasks.batch.table`"})
	}
	return db + " " + table
}

func (s *survey) sinks(tasks string) {
	routes := s.plan.Sinks.Routes()
	for i, sink := range s.spec.Sinks {
		switch {
		case s.plan.Output != "":
			// -o has taken their place.
		case sink.Table.IsSet():
			setting := s.spec.Database
			if sink.Database.IsSet() {
				setting = sink.Database
			}
			u := use{place: place{sinkTable, s.database(setting), strings.ToLower(sink.Table.Value)}, pos: sink.Table.Pos,
				what: "the table " + sink.Table.Value, table: routes[i], tasks: tasks}
			if u.server == s.database(s.spec.Database) {
				u.emptiedAt = s.hookThatEmpties(u.name)
			}
			s.add(u)
		case sink.File.IsSet() && sink.File.Value != "-":
			path, filled := s.render(sink.File)
			if !s3.IsURL(path) && (filled || !strings.HasPrefix(path, "${{")) {
				path = identity(s.spec.PathAt(sink.File.Pos, path))
			}
			s.add(use{place: place{file, "", path}, pos: sink.File.Pos, what: "the output " + sink.File.Value, fix: "give each its own"})
		}
	}
}

var emptying = regexp.MustCompile(`(?i)^\s*(?:truncate(?:\s+table)?|delete\s+from|drop\s+table(?:\s+if\s+exists)?)\s+([^\s;]+)(?:\s+(?:restart\s+identity|cascade))*[\s;]*$`)

func (s *survey) hookThatEmpties(table string) schema.Pos {
	for _, hook := range slices.Concat(s.spec.Hooks.Begin, s.spec.Hooks.End) {
		if m := emptying.FindStringSubmatch(hook.SQL.Value); m != nil && strings.EqualFold(strings.NewReplacer("`", "", `"`, "").Replace(m[1]), table) {
			return hook.SQL.Pos
		}
	}
	return schema.Pos{}
}

func (s *survey) database(setting schema.Setting) string {
	return s.resolve(setting, func(url string) string { return sqldb.Identity(url, s.spec.DirOf(setting.Pos)) })
}

// resolve identifies what a setting names. Those that are left to a flag all name the same.
func (s *survey) resolve(setting schema.Setting, identify func(string) string) string {
	text, err := setting.Get()
	if err != nil {
		return s.unfilled(setting.Written())
	}
	return identify(text)
}

func (s *survey) render(t schema.Template) (text string, filled bool) {
	if template, _ := eval.CompileTemplate(t.Value, s.spec.Names(eval.Crawl)); template != nil {
		if text, err := template.Render(s.scope); err == nil {
			return text, true
		}
	}
	return s.unfilled(t.Value), false
}

// unfilled stands for text that reads a variable which is not set here, as in CI. Equal texts will give
// equal values, if the specs agree on what else they read.
func (s *survey) unfilled(text string) string {
	template, _ := eval.CompileTemplate(text, s.spec.Names(eval.Crawl))
	if template == nil {
		return text
	}
	for _, read := range template.Reads() {
		switch {
		case read.Name == eval.NameRun && read.Member != "started":
			text += " " + s.scope.Run.ID
		case read.Name == eval.NameVars && read.Member != "":
			text += fmt.Sprint(" ", s.spec.Globals.Vars[read.Member])
		case read.Name == eval.NameVars:
			text += fmt.Sprint(" ", s.spec.Globals.Vars)
		}
	}
	return text
}
