package report

import (
	"context"
	"fmt"
	"io"
	"iter"
	"strconv"
	"strings"

	"crawlrun/internal/dedup"
	"crawlrun/internal/runstate"
	"crawlrun/internal/store"
	"crawlrun/internal/terminal"
)

const failurePage = 1000

// Failure is one member of the failed set, with all that is known of it.
type Failure struct {
	Kind      store.FailureKind `json:"kind"`
	Reason    string            `json:"reason"`
	Message   string            `json:"message"`
	Task      string            `json:"task,omitempty"`
	Permanent bool              `json:"permanent"`
	runstate.Detail
	// PageID takes the place of Detail.Page, which means nothing to users.
	PageID dedup.Key `json:"-"`
}

func failureOf(f store.Failure) (Failure, error) {
	detail, err := runstate.DetailOf(f)
	detail.Response = strings.TrimSpace(detail.Response)
	var id dedup.Key
	copy(id[:], detail.Page)
	detail.Page = nil
	return Failure{f.Kind, f.Reason, f.Message, f.Task, f.Permanent, detail, id}, err
}

// RecentFailures lists the last limit failures, newest first.
func RecentFailures(ctx context.Context, st store.Inspector, limit int) ([]Failure, error) {
	stored, err := st.RecentFailures(ctx, limit)
	failures := make([]Failure, len(stored))
	for i := 0; err == nil && i < len(stored); i++ {
		failures[i], err = failureOf(stored[i])
	}
	return failures, err
}

// Failures walks the failed set. An error is the last thing that it yields.
func Failures(ctx context.Context, st store.Inspector) iter.Seq2[Failure, error] {
	return func(yield func(Failure, error) bool) {
		for after := ""; ; {
			page, err := st.Failures(ctx, after, failurePage)
			if err != nil {
				yield(Failure{}, err)
			}
			if err != nil || len(page) == 0 {
				return
			}
			for _, f := range page {
				if failure, err := failureOf(f); !yield(failure, err) || err != nil {
					return
				}
				after = f.ID
			}
		}
	}
}

// Sampled is a group of failures, with its first few.
type Sampled struct {
	FailureGroup
	First []Failure
}

// SampleFailures finds up to each examples for every group of failures. It reads at most scan failures in all.
func SampleFailures(ctx context.Context, st store.Inspector, snap store.Snapshot, each, scan int) ([]Sampled, error) {
	groups := make([]Sampled, len(snap.Failed))
	index := map[FailureGroup]*Sampled{}
	wanted := int64(0)
	for i, g := range failureGroups(snap) {
		groups[i].FailureGroup = g
		index[FailureGroup{Kind: g.Kind, Reason: g.Reason}] = &groups[i]
		wanted += min(g.Count, int64(each))
	}
	for f, err := range Failures(ctx, st) {
		if err != nil {
			return nil, err
		}
		if g := index[FailureGroup{Kind: f.Kind, Reason: f.Reason}]; g != nil && len(g.First) < each {
			g.First = append(g.First, f)
			wanted--
		}
		if scan--; wanted <= 0 || scan <= 0 {
			break
		}
	}
	return groups, nil
}

// Write prints the group for a person.
func (g Sampled) Write(w io.Writer) {
	fmt.Fprintln(w, terminal.Safe(g.String()))
	for _, f := range g.First {
		f.write(w)
	}
	if more := g.Count - int64(len(g.First)); more > 0 {
		fmt.Fprintf(w, "\n  and %s more; --all lists every one\n", Number(more))
	}
}

func (f Failure) write(w io.Writer) {
	fmt.Fprintln(w)
	r := newRows(w)
	defer r.flush()
	add := func(label, text string) {
		if text != "" && text != "0" {
			r.add(label, text)
		}
	}
	add("url", f.URL)
	add("row", f.Row)
	if f.Task != "" {
		r.add("task", f.Task)
	}
	add("error", f.Message)
	r.add("time", Time(f.Time))
	add("attempts", strconv.Itoa(f.Attempts))
	add("status", strconv.Itoa(f.Status))
	add("response", f.Response)
	add("sink", f.Sink)
	add("values", f.Values)
	if f.Permanent {
		add("permanent", "yes")
	}
}
