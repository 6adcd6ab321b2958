package coordinator

import (
	"log/slog"
	"strconv"
	"strings"
	"sync"
	"testing"

	"github.com/jellydator/ttlcache/v3"

	"crawlrun/internal/alert"
	"crawlrun/schema"
)

func TestAlertsThatPanicAreLoggedAndCanBeWaitedFor(t *testing.T) {
	const alerts = 200
	var log strings.Builder
	a := &alerter{ // it has no store, so each alert panics
		spec: &schema.Spec{Alerts: &schema.Alerts{}}, sender: new(alert.Sender), ctx: t.Context(),
		log: slog.New(slog.NewTextHandler(&log, nil)), quiet: ttlcache.New[string, bool](),
	}
	var both sync.WaitGroup
	for i := range alerts {
		both.Go(func() { a.raise("check", strconv.Itoa(i), "title", "") })
		both.Go(a.wait)
	}
	both.Wait()
	a.wait()
	if got := strings.Count(log.String(), "an alert could not be sent"); got != alerts {
		t.Errorf("%d of %d were logged", got, alerts)
	}
}
