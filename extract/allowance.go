package extract

import (
	"fmt"

	"crawlrun/schema"
)

// A page's values, links and requests may take allowanceFactor times http.max_body, and at least leastAllowance.
const allowanceFactor, leastAllowance = 8, 256 << 20

// An allowance bounds the bytes that are made from one page. A small page can give a large part of itself
// many times over: to each row, each link or each element around it.
type allowance struct{ limit, spent int64 }

func newAllowance(maxBody schema.Size) allowance {
	return allowance{limit: max(allowanceFactor*min(int64(maxBody), 1<<50), leastAllowance)}
}

// spend fails from the first call that passes the limit, so a caller that cannot report that may leave it to a later one.
func (a *allowance) spend(bytes int) error {
	if a.spent += int64(bytes); a.spent <= a.limit {
		return nil
	}
	return &failure{reason: "page expands too far", noRetry: true, err: fmt.Errorf(
		"the page's values and requests take over %d MB, as something large is repeated in many rows or links, such as a field, "+
			"a `with` value, the cookies or the base URL; take less of it, or raise http.max_body, since the limit is %d times that",
		a.limit>>20, allowanceFactor)}
}
