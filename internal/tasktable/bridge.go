package tasktable

import (
	"context"

	"crawlrun/internal/value"
)

// Advice is IndexAdvice.
func (t *Table) Advice() string { return t.IndexAdvice }

// Next is Batches.Next.
func (t *Table) Next(ctx context.Context) (Due, error) { return t.Batches.Next(ctx) }

// Open is Batches.Open.
func (t *Table) Open(ctx context.Context) (Batch, error) { return t.Batches.Open(ctx) }

// Reopen is Batches.Reopen.
func (t *Table) Reopen(ctx context.Context) (Batch, error) { return t.Batches.Reopen(ctx) }

// Resume is Batches.Resume.
func (t *Table) Resume(ctx context.Context, run value.Run) (bool, error) {
	return t.Batches.Resume(ctx, run)
}

// Close is Batches.Close.
func (t *Table) Close(ctx context.Context) (Closing, error) { return t.Batches.Close(ctx) }
