package redisstore

import (
	"context"
	"strings"
	"testing"
	"time"

	"crawlrun/internal/store"
	"crawlrun/internal/store/storetest"
)

func TestAPageThatCanNeverFitIsRefused(t *testing.T) {
	c, client, _ := start(t)
	c.Add(storetest.Requests("a")...)
	lease := c.Claim(1)[0]
	item, link := storetest.Done(lease), storetest.Done(lease, storetest.Requests("b c")...)
	item.Output.Items[0].Payload = make([]byte, 5<<20)
	link.Children[0].Payload = make([]byte, 5<<20)
	for _, setting := range []struct{ name, small, usual string }{
		{"maxmemory", "8mb", "0"}, {"proto-max-bulk-len", "4mb", "512mb"}, {"client-query-buffer-limit", "4mb", "1gb"},
	} {
		must(t, client.ConfigSet(t.Context(), setting.name, setting.small).Err())
		for _, outcome := range []store.Outcome{item, link} {
			_, err := c.Store.Exchange(t.Context(), c.Turn(0, outcome))
			wantIs(t, err, store.ErrTooLarge)
			wantFinal(t, err, "4.0 MB", setting.name)
		}
		must(t, client.ConfigSet(t.Context(), setting.name, setting.usual).Err())
	}
	wantEqual(t, "lost, drained", []int{len(c.Send(c.Turn(0, item)).Lost), len(c.Drain())}, []int{0, 1})
}

func TestACallEndsWithItsContext(t *testing.T) {
	c, client, _ := start(t)
	must(t, client.Do(t.Context(), "client", "pause", time.Hour.Milliseconds(), "write").Err())
	ctx, cancel := context.WithCancel(t.Context())
	failed := make(chan error)
	go func() {
		_, err := c.Store.Exchange(ctx, c.Turn(1))
		failed <- err
	}()
	isBlocked := func() bool { return strings.Contains(client.Info(t.Context(), "clients").Val(), "blocked_clients:1") }
	for !isBlocked() {
		time.Sleep(time.Millisecond)
	}
	cancel()
	wantIs(t, <-failed, context.Canceled)
	wantEqual(t, "the call returned before it timed out", isBlocked(), true)
}

func TestATurnAfterARollbackDoesNotFollow(t *testing.T) {
	c, client, server := start(t)
	must(t, client.Save(t.Context()).Err())
	wantEqual(t, "before", c.Send(c.Turn(0)).Follows, true)
	server.Kill()
	server.Start()
	untilAvailable(t, func() error { return c.Leader.Renew(t.Context()) })
	wantEqual(t, "after, and next", []bool{c.Send(c.Turn(0)).Follows, c.Send(c.Turn(0)).Follows}, []bool{false, true})
}
