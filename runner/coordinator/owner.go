package coordinator

import (
	"context"
	"errors"
	"fmt"
	"log/slog"

	"crawlrun/internal/owner"
	"crawlrun/internal/runstate"
	"crawlrun/internal/sqldb"
	"crawlrun/runner/crawl"
	"crawlrun/runner/internal/loop"
)

// An ownership keeps a coordinator off the state of another spec that has the
// same name. Workers need none: they get work only from a run of their own text.
type ownership struct {
	plan  *crawl.Plan
	store *crawl.Store
	log   *slog.Logger
	adopt bool
	// inDoubt says that the store's last run has no owner on record, and may be
	// another spec's. The store then goes to the spec that opens the next run.
	inDoubt bool
}

// claimStore is called before the first try for the lead, and on getting it,
// since the store may have lost its data meanwhile.
func (o *ownership) claimStore(ctx context.Context) error {
	return loop.Retry(ctx, o.log, func() (err error) {
		if o.inDoubt, err = o.store.OwnerInDoubt(ctx, o.plan); err != nil || o.inDoubt && !o.adopt {
			return err
		}
		o.inDoubt = false
		return o.store.Claim(ctx, o.plan, o.adopt)
	})
}

// afterStart settles a doubt by what came of starting a run, and passes that error on.
func (o *ownership) afterStart(ctx context.Context, started error) error {
	switch {
	case o.inDoubt && started == nil:
		o.inDoubt = false
		return loop.Retry(ctx, o.log, func() error { return o.store.Claim(ctx, o.plan, false) })
	case o.inDoubt && errors.Is(started, loop.ErrIdle):
		return fmt.Errorf("the last run in %s had another `start`, `tasks` or `vars`, and may be another spec's: "+
			"give this one its own `name`, or, if that run was its own, pass --adopt", o.store.Name)
	}
	return started
}

// claimBatches comes before the fence, which would stop the owner's run.
func (o *ownership) claimBatches(ctx context.Context, db *sqldb.DB) error {
	err := o.plan.ClaimBatches(ctx, db, o.adopt)
	if sqldb.Denied(err) {
		o.log.Warn("cannot check that no other spec uses the batch record table; let the database's user create and write "+owner.Table, "error", err)
		return nil
	}
	return err
}

// afterStandingBy is the error of a process that only watched a run finish. It
// is ErrFinished if that run did what this process was asked to do.
func (o *ownership) afterStandingBy(ctx context.Context) error {
	snap, err := loop.Snapshot(ctx, o.log, o.store)
	if err != nil {
		return err
	}
	const remedy = "run this again, now that that one is over; to run the two at once, give each its own `name`"
	switch record, err := runstate.RecordOf(snap.Run); {
	case err != nil:
		return err
	case record.Definition != o.plan.Spec.Definition:
		return errors.New("nothing was crawled for this command: it stood by for a run with another `start`, `tasks` or `vars` (--var counts); " + remedy)
	case o.plan.Output != "" && o.plan.Output != record.Output:
		return fmt.Errorf("nothing was written to %s: this command stood by for a run that wrote elsewhere; %s, or to add a worker, pass --role worker", o.plan.Output, remedy)
	}
	return loop.ErrFinished
}
