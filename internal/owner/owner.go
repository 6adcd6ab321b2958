// Package owner tells whether stored state is a spec's own.
//
// State is found by name, and two specs may have the same one. Neither its path
// nor its text identifies a spec, since checkouts differ in the first and edits
// change the second. So the record lists the copies of the spec that have used
// the state, one for each machine, and a file is the same spec if it is one of
// them, or has the outline of one: the same start rows and destinations.
package owner

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
)

const (
	format = 1
	// keptCopies bounds the record where each deployment has a new host name.
	keptCopies = 16
)

// Copy is one file that holds a spec.
type Copy struct {
	Name string `json:"name"`
	// Host is empty, and Path relative, for state that is kept in a file. So
	// a folder may be moved or copied with its state in it.
	Host string `json:"host,omitempty"`
	Path string `json:"path"`
	// Outline is schema.Spec's.
	Outline string `json:"outline"`
	// Local says that it reads or writes in its own folder, or prints its items.
	// The same text in another folder is then another crawl.
	Local bool `json:"local,omitempty"`
}

type record struct {
	Format int `json:"format"`
	// Copies has the latest first.
	Copies []Copy `json:"copies"`
}

// Claim is a spec's claim to some state.
type Claim struct {
	// Spec has an absolute Path, and no Host.
	Spec Copy
	// Folder holds the state, and is empty if a server does.
	Folder string
	// Adopt takes the state whoever has it.
	Adopt bool
	// State describes the state, and Key is the spec key that it is named after.
	State, Key string
}

// Apply returns the stored record with this claim in it, or an error that tells
// the user whose the state is. State with no record goes to the first who asks.
func (c Claim) Apply(stored []byte) ([]byte, error) {
	r := record{Format: format}
	if len(stored) > 0 && (json.Unmarshal(stored, &r) != nil || r.Format != format) {
		return nil, fmt.Errorf("the owner of %s was recorded by another version of crawlrun; use that version", c.State)
	}
	self, err := c.self()
	if err != nil {
		return nil, err
	}
	if len(r.Copies) > 0 && !c.isAmong(self, r.Copies) {
		if !c.Adopt {
			return nil, c.refusal(self, r.Copies[0])
		}
		r.Copies = nil
	}
	others := slices.DeleteFunc(r.Copies, func(o Copy) bool { return o.Host == self.Host })
	r.Copies = append([]Copy{self}, others[:min(len(others), keptCopies-1)]...)
	return json.Marshal(r)
}

// self is the spec as the record has it.
func (c Claim) self() (self Copy, err error) {
	if self = c.Spec; c.Folder == "" {
		self.Host, err = os.Hostname()
	} else if relative, err := filepath.Rel(c.Folder, self.Path); err == nil {
		self.Path = relative
	}
	return self, err
}

func (c Claim) pathOf(o Copy) string {
	if filepath.IsAbs(o.Path) {
		return o.Path
	}
	return filepath.Join(c.Folder, o.Path)
}

func (c Claim) isAmong(self Copy, copies []Copy) bool {
	if i := slices.IndexFunc(copies, func(o Copy) bool { return o.Path == self.Path }); i >= 0 {
		// One file is several specs if its name reads a var.
		return copies[i].Name == self.Name
	}
	if i := slices.IndexFunc(copies, func(o Copy) bool { return o.Host == self.Host }); i >= 0 {
		here := c.pathOf(copies[i])
		switch _, err := os.Stat(here); {
		case errors.Is(err, fs.ErrNotExist):
			return true // it has been moved
		case sameFile(here, c.Spec.Path):
			return copies[i].Name == self.Name
		case (self.Local || copies[i].Local) && !sameFile(filepath.Dir(here), filepath.Dir(c.Spec.Path)):
			return false
		}
	}
	return slices.ContainsFunc(copies, func(o Copy) bool { return o.Outline == self.Outline })
}

func sameFile(a, b string) bool {
	infoA, errA := os.Stat(a)
	infoB, errB := os.Stat(b)
	return cmp.Or(errA, errB) == nil && os.SameFile(infoA, infoB)
}

func (c Claim) refusal(self, owner Copy) error {
	whose := c.pathOf(owner)
	if owner.Host != self.Host {
		whose += " on " + owner.Host
	}
	if owner.Name != self.Name {
		whose += " (named " + owner.Name + ")"
	}
	return fmt.Errorf("%s belongs to another spec, %s: give this one its own `%s`, or, if it is a new version of that spec, pass --adopt", c.State, whose, c.Key)
}
