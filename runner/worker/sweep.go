package worker

import (
	"context"

	"crawlrun/internal/runstate"
	"crawlrun/internal/store"
	"crawlrun/runner/crawl"
)

// SweepCache removes what the store's run, which has finished, left unused in this machine's http.cache.
func SweepCache(ctx context.Context, st store.Inspector, client *Client) {
	if client.plan.Spec.HTTP.Cache == nil {
		return
	}
	snap, _ := st.Snapshot(ctx) // without a record, the end of the next run sweeps
	if record, _ := runstate.RecordOf(snap.Run); !record.Ended.IsZero() {
		client.http.SweepCache(ctx, record.Started)
	}
}

// outlivesRun reports whether the worker sees its run end. If not, its coordinator stops it first.
func (w *worker) outlivesRun() bool {
	return w.opts.Role == crawl.RoleWorker || w.opts.KeepAlive && w.opts.Rest == nil
}
