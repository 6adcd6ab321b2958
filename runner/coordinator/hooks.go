package coordinator

import (
	"context"
	"database/sql"
	"errors"
	"fmt"
	"log/slog"
	"time"

	"crawlrun/internal/eval"
	"crawlrun/internal/program"
	"crawlrun/internal/runstate"
	"crawlrun/internal/sqldb"
	"crawlrun/internal/tasktable"
	"crawlrun/internal/xslices"
	"crawlrun/runner/crawl"
	"crawlrun/runner/internal/loop"
)

// beginNote says that begin hooks are owed. It is written before a run or batch
// opens, so that no crash can skip them, and a queue that is wiped in mid-batch
// does not run them again. It names the run before, which may yet be resumed or
// retried if the opening fails, and to which they are not owed. A batch has the
// same in its stage, which outlasts the store, and so counts in place of the note.
const beginNote, owedAfter = "hooks/begin", "after "

// hooks runs the spec's begin and end hooks.
type hooks struct {
	plan  *crawl.Plan
	store *crawl.Store
	log   *slog.Logger
	db    *database
	// table is nil without a task table, and in a trial.
	table *tasktable.Table
}

// oweBegin records that begin hooks are owed to the run that follows this one.
func (h *hooks) oweBegin(ctx context.Context, lastRunID string) (err error) {
	if len(h.plan.BeginHooks) > 0 {
		_, err = h.store.SwapNote(ctx, beginNote, nil, []byte(owedAfter+lastRunID), 0)
	}
	return err
}

// runBegin runs the begin hooks if they are owed to this run, and marks its batch as being worked on.
func (h *hooks) runBegin(ctx context.Context, record runstate.Record) error {
	note, err := h.store.Note(ctx, beginNote)
	owed := note != nil && string(note) != owedAfter+record.ID
	var standing tasktable.Standing
	inBatch := record.Batch != nil && h.table != nil
	if err == nil && inBatch {
		standing, err = h.table.Batches.Standing(ctx, record.Values())
	}
	if standing.Stage == tasktable.Opening || standing.Stage == "" && owed {
		for i := 0; err == nil && i < len(h.plan.BeginHooks); i++ {
			err = h.runIfWanted(ctx, h.plan.BeginHooks[i], &eval.Scope{Run: record.Values(), Now: time.Now()})
		}
	}
	if err == nil && inBatch && standing.Stage != tasktable.Working {
		standing.Stage = tasktable.Working
		err = h.table.Batches.SetStanding(ctx, record.Values(), standing)
	}
	if err != nil || !owed {
		return err
	}
	return loop.Retry(ctx, h.log, func() error { return h.store.PutNote(ctx, beginNote, nil, 0) })
}

func (h *hooks) runIfWanted(ctx context.Context, hook crawl.Hook, scope *eval.Scope) error {
	if wanted, err := hook.When.Bool(scope); !wanted {
		return hookError(hook, err)
	}
	return h.run(ctx, hook, scope)
}

// endSteps gives the end hooks of a run that has been judged.
func (h *hooks) endSteps(record runstate.Record, run runstate.FinishedRun) []endStep {
	scope := func(passed bool) *eval.Scope {
		values := record.Values()
		values.Passed = &passed
		return h.plan.EndScope(values, run, time.Now())
	}
	return xslices.Map(h.plan.EndHooks, func(hook crawl.Hook) endStep {
		return endStep{
			key: hook.Key, name: "the end hook at " + hook.Pos.String(),
			wanted: func(passed bool) (bool, error) {
				if hook.When == nil {
					return passed, nil
				}
				wanted, err := hook.When.Bool(scope(passed))
				return wanted, hookError(hook, err)
			},
			do: func(ctx context.Context, passed bool) error { return h.run(ctx, hook, scope(passed)) },
		}
	})
}

func (h *hooks) run(ctx context.Context, hook crawl.Hook, scope *eval.Scope) error {
	if hook.SQL != nil {
		return hookError(hook, h.runStatement(ctx, hook, scope))
	}
	return hookError(hook, h.runProgram(ctx, hook, scope))
}

func hookError(hook crawl.Hook, err error) error {
	if err == nil {
		return nil
	}
	return fmt.Errorf("%s: the hook failed, and the next `crawlrun run` will try it again: %w", hook.Pos, err)
}

func (h *hooks) runStatement(ctx context.Context, hook crawl.Hook, scope *eval.Scope) error {
	if err := h.db.open(ctx); err != nil {
		return err
	}
	query, args, err := hook.SQL.Bind(scope, h.db.conn.Verbatim)
	if err != nil {
		return err
	}
	return h.db.fence.Tx(sqldb.UserSQL(ctx), func(tx *sql.Tx) error {
		_, err := tx.ExecContext(ctx, query, h.db.conn.Args(args)...)
		return err
	})
}

func (h *hooks) runProgram(ctx context.Context, hook crawl.Hook, scope *eval.Scope) (err error) {
	argv := make([]string, len(hook.Argv))
	for i, arg := range hook.Argv {
		if argv[i], err = arg.Render(scope); err != nil {
			return err
		}
	}
	said, err := program.Command{Argv: argv, Dir: h.plan.Spec.DirOf(hook.Pos)}.Run(ctx, nil)
	if err != nil {
		return errors.New(h.plan.Redact(err.Error()))
	}
	h.log.Info("ran a hook", "program", argv[0], "output", h.plan.Redact(said))
	return nil
}
