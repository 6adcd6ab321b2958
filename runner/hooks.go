package runner

import (
	"bytes"
	"context"
	"database/sql"
	"fmt"
	"os/exec"
	"strings"
	"time"

	"crawlrun/internal/eval"
	"crawlrun/internal/runstate"
	"crawlrun/schema"
)

// beginNote says that begin hooks are owed. It is written before a run or batch
// opens, so that no crash can skip them, and a queue that is wiped in mid-batch
// does not run them again. It names the run before, which may yet be resumed or
// retried if the opening fails, and to which they are not owed.
const beginNote = "hooks/begin"

// hookOutput is how much of the end of a program's output is shown.
const hookOutput = 2000

type hook struct {
	pos  schema.Pos
	sql  *eval.SQL
	argv []*eval.Template
}

func compileHooks(spec *schema.Spec, declared []schema.Hook, diags *schema.Diagnostics) []hook {
	names := spec.Names(eval.Crawl)
	hooks := make([]hook, len(declared))
	for i, d := range declared {
		hooks[i] = hook{pos: d.Pos, sql: diags.SQL(d.SQL, names)}
		for _, arg := range d.Run {
			hooks[i].argv = append(hooks[i].argv, diags.Template(arg, names))
		}
	}
	return hooks
}

func (t *term) oweBeginHooks(ctx context.Context, last runstate.Record) error {
	if len(t.plan.beginHooks) == 0 {
		return nil
	}
	_, err := t.store.SwapNote(ctx, beginNote, nil, owedAfter(last), 0)
	return err
}

func owedAfter(run runstate.Record) []byte { return []byte("after " + run.ID) }

func (s *shift) beginHooks(ctx context.Context) error {
	owed, err := readNote(ctx, s.store, beginNote)
	if err != nil || owed == nil || bytes.Equal(owed, owedAfter(s.record)) {
		return err
	}
	if err := s.runHooks(ctx, s.plan.beginHooks); err != nil {
		return err
	}
	return s.write(ctx, func() error { return s.store.PutNote(ctx, beginNote, nil, 0) })
}

func (s *shift) runHooks(ctx context.Context, hooks []hook) error {
	for _, h := range hooks {
		run := s.runProgram
		if h.sql != nil {
			run = s.runStatement
		}
		if err := run(ctx, h, s.scope()); err != nil {
			return fmt.Errorf("%s: the hook failed, and the next `crawlrun run` will try it again: %w", h.pos, err)
		}
	}
	return nil
}

func (s *shift) runStatement(ctx context.Context, h hook, scope *eval.Scope) error {
	query, args, err := h.sql.Bind(scope)
	if err != nil {
		return err
	}
	db, fence, err := s.database(ctx)
	if err != nil {
		return err
	}
	return fence.Tx(ctx, func(tx *sql.Tx) error {
		_, err := tx.ExecContext(ctx, query, db.Args(args)...)
		return err
	})
}

// runProgram uses no shell, so a value is always one argument.
func (s *shift) runProgram(ctx context.Context, h hook, scope *eval.Scope) (err error) {
	argv := make([]string, len(h.argv))
	for i, arg := range h.argv {
		if argv[i], err = arg.Render(scope); err != nil {
			return err
		}
	}
	output := &tail{}
	cmd := exec.CommandContext(ctx, argv[0], argv[1:]...)
	cmd.Dir, cmd.Stdout, cmd.Stderr, cmd.WaitDelay = s.plan.Spec.DirOf(h.pos), output, output, time.Second
	err = cmd.Run()
	said := strings.TrimSpace(s.redact(output.String()))
	if err != nil {
		return fmt.Errorf("%s: %s", argv[0], strings.TrimSuffix(err.Error()+": "+said, ": "))
	}
	s.log.Info("ran a hook", "program", argv[0], "output", said)
	return nil
}

// A tail keeps the end of what is written to it.
type tail struct{ kept []byte }

func (t *tail) Write(p []byte) (int, error) {
	t.kept = append(t.kept, p...)
	if extra := len(t.kept) - hookOutput; extra > 0 {
		// Whole lines go, so that no secret is left in part.
		_, t.kept, _ = bytes.Cut(t.kept[extra:], []byte("\n"))
	}
	return len(p), nil
}

func (t *tail) String() string { return string(t.kept) }
