package specset

import (
	"fmt"
	"slices"
	"strings"

	"crawlrun/internal/value"
	"crawlrun/runner/crawl"
	"crawlrun/schema"
)

// Clash says that two specs would share state or an output. Its place is in Later's files.
// If it is a Warning, they may well be meant to.
type Clash struct {
	schema.Diagnostic
	Earlier, Later *crawl.Plan
}

// Clashes compares plans that have loaded, and touches no server. stateDir is --state-dir, or empty.
// Each thing that is shared gives one Clash for each of its users but the first.
func Clashes(plans []*crawl.Plan, stateDir string) (clashes []Clash) {
	users := map[place][]use{}
	for i, plan := range plans {
		uses := usesOf(plan, i, stateDir)
		for _, u := range uses {
			if clash, ok := worstClash(users[u.place], u); ok {
				clashes = append(clashes, clash)
			}
		}
		for _, u := range uses {
			users[u.place] = append(users[u.place], u)
		}
	}
	return clashes
}

func worstClash(earlier []use, later use) (worst Clash, found bool) {
	for _, u := range earlier {
		harm, certain := judge(u, later)
		if harm == "" || found && !certain {
			continue
		}
		message := fmt.Sprintf("%s and %s would share %s%s", u.plan.Spec.Path, later.plan.Spec.Path, later.what, harm)
		worst, found = Clash{schema.Diagnostic{Pos: later.pos, Message: later.plan.Redact(message), Warning: !certain}, u.plan, later.plan}, true
		if certain {
			break
		}
	}
	return worst, found
}

// judge gives the end of the message about two uses of one place, or "" if they do no harm.
func judge(a, b use) (harm string, certain bool) {
	switch a.kind {
	case taskTable:
		// Whether two conditions that differ pick the same rows cannot be told from here.
		if a.where != b.where && a.where != "" && b.where != "" {
			return "", false
		}
	case sinkTable:
		return judgeTable(a, b)
	}
	return "; " + b.fix, true
}

// judgeTable lets specs pool their rows in a table, unless one would undo the other's work.
func judgeTable(a, b use) (harm string, certain bool) {
	switch keyA, keyB := a.table.Key(), b.table.Key(); {
	case a.plan.Spec.Name == b.plan.Spec.Name:
		return ", which tells its writers apart by name; give one its own `name`", true
	case a.emptiedAt.File != "" || b.emptiedAt.File != "":
		at := a.emptiedAt
		if at.File == "" {
			at = b.emptiedAt
		}
		return fmt.Sprintf(", and the hook at %s deletes the rows of both; add a WHERE that picks its own, or give each spec a table", at), true
	case !slices.Equal(slices.Sorted(slices.Values(keyA)), slices.Sorted(slices.Values(keyB))):
		return fmt.Sprintf(", with %s and %s, so one may replace or be refused for the other's rows; give them the same key, or a table each", keyText(keyA), keyText(keyB)), false
	case isSerial(a) && isSerial(b) && overlap(a, b) && (a.tasks == "" || a.tasks != b.tasks):
		return fmt.Sprintf(", with %s. If two sites use the same number, one's row replaces the other's; add a field that names the site to the key", keyText(keyA)), false
	}
	return "", false
}

func keyText(key []string) string {
	if len(key) == 0 {
		return "no key"
	}
	return "the key [" + strings.Join(key, ", ") + "]"
}

// isSerial reports whether a table's key is one whole number, as a site's own ids are.
func isSerial(u use) bool {
	key := u.table.Key()
	return len(key) == 1 && slices.Contains(u.table.Columns(), value.Column{Name: key[0], Type: "int"})
}

// overlap reports whether both write a column outside the key. If not, they fill in one row together.
func overlap(a, b use) bool {
	return slices.ContainsFunc(a.table.ColumnNames(), func(name string) bool {
		return !slices.Contains(a.table.Key(), name) && slices.Contains(b.table.ColumnNames(), name)
	})
}
