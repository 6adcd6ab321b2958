package crawl

import (
	"bytes"
	"context"
	"path/filepath"
	"slices"
	"strings"

	"crawlrun/internal/owner"
	"crawlrun/internal/runstate"
	"crawlrun/internal/s3"
	"crawlrun/internal/sqldb"
	"crawlrun/schema"
)

const ownerNote = "owner"

// claim is this spec's claim to state in a folder or, for "", on a server.
func (p *Plan) claim(folder string, adopt bool, state, key string) (owner.Claim, error) {
	spec := p.Spec
	self := owner.Copy{Name: spec.Name, Path: filepath.Join(spec.Dir, filepath.Base(spec.Path)), Outline: spec.Outline, Local: p.isLocal()}
	var err error
	if folder != "" {
		folder, err = filepath.Abs(folder)
	}
	return owner.Claim{Spec: self, Folder: folder, Adopt: adopt, State: state, Key: key}, err
}

// isLocal reports whether the spec's rows come from, or go to, a place that depends on where it is run.
func (p *Plan) isLocal() bool {
	spec := p.Spec
	relativeDatabase := func(s schema.Setting) bool {
		url, _ := s.Get() // one that is unset is reported where it is used
		return sqldb.Absolute(url) != url
	}
	return p.Output != "" || len(spec.Sinks) == 0 || relativeDatabase(spec.Database) ||
		slices.ContainsFunc(spec.Start, func(s schema.Start) bool {
			path, _ := s.File.Get()
			return s.File.IsSet() && !filepath.IsAbs(path)
		}) ||
		slices.ContainsFunc(spec.Sinks, func(s schema.Sink) bool {
			// A path that begins with a placeholder may well be absolute.
			return s.File.IsSet() && !filepath.IsAbs(s.File.Value) && !s3.IsURL(s.File.Value) && !strings.HasPrefix(s.File.Value, "${{ env.") || relativeDatabase(s.Database)
		})
}

func (s *Store) claimOf(p *Plan, adopt bool) (owner.Claim, error) {
	if s.Embedded {
		return p.claim(s.StateDir, adopt, "the state in "+s.Name, "name")
	}
	key := "queue.key"
	if s.Name == "crawlrun:"+p.Spec.Name {
		key = "name"
	}
	return p.claim("", adopt, "the state under the Redis key "+s.Name, key)
}

// CheckOwner returns an error if the store is another spec's. It writes nothing.
func (s *Store) CheckOwner(ctx context.Context, p *Plan) error {
	claim, err := s.claimOf(p, false)
	if err != nil {
		return err
	}
	stored, err := s.Note(ctx, ownerNote)
	if err == nil {
		_, err = claim.Apply(stored)
	}
	return err
}

// Claim records the spec as the store's owner, or returns an error if another
// is. Of two specs that claim at once, one is refused.
func (s *Store) Claim(ctx context.Context, p *Plan, adopt bool) error {
	claim, err := s.claimOf(p, adopt)
	for done := false; err == nil && !done; {
		var stored, next []byte
		if stored, err = s.Note(ctx, ownerNote); err != nil {
			break
		}
		if next, err = claim.Apply(stored); err != nil || bytes.Equal(next, stored) {
			break
		}
		done, err = s.SwapNote(ctx, ownerNote, stored, next, 0)
	}
	return err
}

// OwnerInDoubt reports whether the store has no owner on record, and a last run
// with other start rows than the spec's. That may be this spec before an edit, or another.
func (s *Store) OwnerInDoubt(ctx context.Context, p *Plan) (bool, error) {
	if stored, err := s.Note(ctx, ownerNote); err != nil || stored != nil {
		return false, err
	}
	snap, err := s.Snapshot(ctx)
	if err != nil {
		return false, err
	}
	last, err := runstate.RecordOf(snap.Run)
	return last.ID != "" && last.Definition != p.Spec.Definition, err
}

// ClaimBatches is Claim for the batch record table, if the spec has one. Specs
// with a store each may still share that.
func (p *Plan) ClaimBatches(ctx context.Context, db *sqldb.DB, adopt bool) error {
	if p.Spec.Tasks == nil || p.Spec.Tasks.Batch == nil {
		return nil
	}
	table, key := p.Spec.Tasks.Batch.Table, "tasks.batch.table"
	if table == p.Spec.Name+"_batch_record" {
		key = "name"
	}
	claim, err := p.claim(db.Folder, adopt, "the batch record table "+table+" in "+db.String(), key)
	if err != nil {
		return err
	}
	return claim.ToTable(ctx, db, table)
}
