package runstate

import (
	"fmt"
	"path/filepath"
	"testing"
	"time"

	"crawlrun/internal/store/sqlitestore"
)

func TestBaselineOutlastsAnyNumberOfBrokenRuns(t *testing.T) {
	for _, passed := range []int{-1, 2} {
		st, err := sqlitestore.Open(t.Context(), filepath.Join(t.TempDir(), "a.db"), sqlitestore.Options{Create: true})
		if err != nil {
			t.Fatal(err)
		}
		defer st.Close()
		for i := range 2 * keptRuns {
			run := FinishedRun{ID: fmt.Sprint(i), Started: time.Unix(int64(i), 0)}
			if i != passed {
				run.FailedChecks = []string{"too few"}
			}
			if err := run.Save(t.Context(), st); err != nil {
				t.Fatal(err)
			}
		}
		history, err := History(t.Context(), st)
		if err != nil || len(history) != keptRuns+1 || Baseline(history).ID != fmt.Sprint(max(passed, 0)) {
			t.Errorf("with run %d passing, got the baseline %v of %d runs, %v", passed, Baseline(history), len(history), err)
		}
	}
}
