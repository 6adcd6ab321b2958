package redisstore

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/redis/go-redis/v9"

	"crawlrun/internal/dedup"
	"crawlrun/internal/store"
	"crawlrun/internal/store/storetest"
	"crawlrun/internal/testserver"
)

func must(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func dial(t testing.TB, url string) redis.UniversalClient {
	t.Helper()
	client, err := Dial(t.Context(), url)
	must(t, err)
	t.Cleanup(func() { must(t, client.Close()) })
	return client
}

// open gives a store with a client of its own, as another process would have.
func open(t testing.TB, url, key string) (store.Store, error) {
	clients := new(Clients)
	t.Cleanup(clients.Close)
	return clients.Open(t.Context(), url, key)
}

// start begins a crawl under the key "k", on a server of its own.
func start(t *testing.T, args ...string) (*storetest.Crawl, redis.UniversalClient, *testserver.RedisServer) {
	t.Helper()
	t.Parallel()
	server := testserver.Redis(t, args...)
	return storetest.NewCrawl(t, backend(server.URL(), "k")), dial(t, server.URL()), server
}

func wantIs(t *testing.T, err, want error) {
	t.Helper()
	if !errors.Is(err, want) {
		t.Fatalf("got %v, want %v", err, want)
	}
}

func wantEqual(t *testing.T, what string, got, want any) {
	t.Helper()
	if fmt.Sprint(got) != fmt.Sprint(want) {
		t.Fatalf("%s: got %v, want %v", what, got, want)
	}
}

func wantFinal(t *testing.T, err error, words ...string) {
	t.Helper()
	for _, word := range words {
		if err == nil || errors.Is(err, store.ErrUnavailable) || !strings.Contains(err.Error(), word) {
			t.Fatalf("got %v, want a final error with %q", err, word)
		}
	}
}

// untilAvailable repeats a call for as long as the store is unavailable.
func untilAvailable(t *testing.T, call func() error) {
	t.Helper()
	deadline := time.Now().Add(time.Minute)
	err := call()
	for ; errors.Is(err, store.ErrUnavailable) && time.Now().Before(deadline); err = call() {
		time.Sleep(10 * time.Millisecond)
	}
	must(t, err)
}

func keysOf(t *testing.T, client redis.UniversalClient) []string {
	keys, err := client.Keys(t.Context(), "*").Result()
	must(t, err)
	slices.Sort(keys)
	return keys
}

func TestThePublicKeys(t *testing.T) {
	c, client, _ := start(t)
	c.Add(storetest.Requests("leased delayed failed ready")...)
	l := c.Claim(3)
	c.Claim(0, store.Outcome{Ticket: l[1].Ticket, Ending: store.Retry, Delay: time.Hour}, store.Outcome{Ticket: l[2].Ticket, Ending: store.Fail})
	members := client.ZRangeWithScores(t.Context(), "k:z_requests", 0, -1).Val()
	wantEqual(t, "unfinished", len(members), 3)
	wantEqual(t, "leased and delayed", members[1:], []redis.Z{
		{Member: l[0].ID, Score: float64(c.Now().Add(30 * time.Second).UnixMilli())},
		{Member: l[1].ID, Score: float64(c.Now().Add(time.Hour).UnixMilli())},
	})
	wantEqual(t, "failed", client.ZCard(t.Context(), "k:z_failed_requests").Val(), 1)
}

func TestForeignKeysAreRefusedAndLeftAlone(t *testing.T) {
	t.Parallel()
	url := testserver.Redis(t).URL()
	client := dial(t, url)
	for _, command := range [][]any{
		{"zadd", "k:z_requests", 300, "{'url': 'x'}"}, {"zadd", "k:z_failed_requests", 1, "x"},
		{"hset", "k:h_spider_status", "begin", 1}, {"set", "k:h_meta", "text"}, {"hset", "k:h_meta", "a", "b"}, {"set", "k:s_seen", "text"},
	} {
		must(t, client.FlushAll(t.Context()).Err())
		must(t, client.Do(t.Context(), command...).Err())
		key := command[1].(string)
		before := client.Dump(t.Context(), key).Val()
		_, err := open(t, url, "k")
		wantFinal(t, err, `"`+key+`"`, "queue.key")
		wantEqual(t, "server", []any{keysOf(t, client), client.Dump(t.Context(), key).Val()}, []any{[]string{key}, before})
	}
}

func TestAForeignWriteDuringARunIsRefused(t *testing.T) {
	c, client, _ := start(t)
	must(t, client.ZAdd(t.Context(), "k:z_requests", redis.Z{Score: 300, Member: "theirs"}).Err())
	_, err := c.Store.Exchange(t.Context(), c.Turn(1))
	wantFinal(t, err, "k:z_requests")
	wantFinal(t, c.Leader.Reset(t.Context(), store.Parts{Queue: true}), "k:z_requests")
	wantEqual(t, "their member", client.ZScore(t.Context(), "k:z_requests", "theirs").Val(), 300)
}

func TestANewerFormatIsRefused(t *testing.T) {
	_, client, server := start(t)
	must(t, client.HSet(t.Context(), "k:h_meta", "format", format+1).Err())
	_, err := open(t, server.URL(), "k")
	wantFinal(t, err, "format 3", "newer crawlrun")
}

func TestResetTouchesOnlyItsOwnKeys(t *testing.T) {
	c, client, server := start(t)
	c.Add(storetest.Requests("a")...)
	var others []*storetest.Crawl
	for _, key := range []string{"k:b", "k:z_requests", "k*"} {
		other := storetest.NewCrawl(t, backend(server.URL(), key))
		other.Add(storetest.Requests("b")...)
		others = append(others, other)
	}
	must(t, client.RPush(t.Context(), "k:seeds", "row").Err())
	must(t, c.Leader.Reset(t.Context(), store.Parts{Queue: true, Seen: true, Failed: true, Notes: true}))
	for _, other := range others {
		wantEqual(t, "another spec's leases", len(other.Claim(9)), 1)
	}
	wantEqual(t, "a user's list", client.LLen(t.Context(), "k:seeds").Val(), 1)
}

func TestAFullServerCanBeDrained(t *testing.T) {
	c, client, server := start(t)
	c.Add(storetest.Requests("a b")...)
	l := c.Claim(2)
	c.Claim(0, storetest.Done(l[0]))
	must(t, client.ConfigSet(t.Context(), "maxmemory", "1").Err())
	must(t, client.ScriptFlush(t.Context()).Err())

	turn := c.Turn(0, storetest.Done(l[1]))
	_, err := c.Store.Exchange(t.Context(), turn)
	wantIs(t, err, store.ErrUnavailable)
	wantEqual(t, "the message names the cause", strings.Contains(err.Error(), "maxmemory"), true)
	must(t, c.Leader.Resign(t.Context()))
	standby, err := open(t, server.URL(), "k")
	must(t, err)
	defer standby.Close()
	c.Leader, err = standby.Lead(t.Context(), time.Minute)
	must(t, err)
	must(t, c.Leader.Renew(t.Context()))
	wantEqual(t, "drained, left, pending", []any{len(c.Drain()), c.Snapshot().Outbox, c.Snapshot().Pending}, []int{1, 0, 1})

	must(t, client.ConfigSet(t.Context(), "maxmemory", "0").Err())
	wantEqual(t, "lost, drained", []int{len(c.Send(turn).Lost), len(c.Drain())}, []int{0, 1})
}

func TestARestartIsWaitedOut(t *testing.T) {
	c, _, server := start(t, "--appendonly", "yes")
	c.Add(storetest.Requests("a b")...)
	turn := c.Turn(1, storetest.Done(c.Claim(1)[0]))
	server.Kill()
	_, err := c.Store.Exchange(t.Context(), turn)
	wantIs(t, err, store.ErrUnavailable)
	wantIs(t, c.Leader.Renew(t.Context()), store.ErrUnavailable)
	server.Start()
	untilAvailable(t, func() error { return c.Leader.Renew(t.Context()) })
	wantEqual(t, "leases, entries", []int{len(c.Send(turn).Leases), len(c.Drain())}, []int{1, 1})
}

func TestAWipeDeposesTheLeaderAndEndsClaims(t *testing.T) {
	c, client, _ := start(t)
	c.Add(storetest.Requests("a b")...)
	turn := c.Turn(1, storetest.Done(c.Claim(1)[0], storetest.Requests("c")...))
	turn.Hosts = []store.HostChange{{Host: "site", Pause: time.Hour}}
	must(t, client.FlushAll(t.Context()).Err())
	reply := c.Send(turn)
	wantEqual(t, "leases, lost, revision", []any{len(reply.Leases), len(reply.Lost), reply.Revision}, []any{0, 1, ""})
	wantIs(t, c.Leader.Renew(t.Context()), store.ErrNotLeader)
	wantIs(t, c.Leader.Ack(t.Context(), store.Ack{}), store.ErrNotLeader)
	wantEqual(t, "run, keys", []any{c.Snapshot().Run, keysOf(t, client)}, []any{store.Run{}, []string{}})
}

func TestAfterARollbackOldHandlesAndTokensMatchNothing(t *testing.T) {
	c, client, server := start(t)
	c.Add(storetest.Requests("a b")...)
	must(t, client.Save(t.Context()).Err())
	old := c.Claim(2)
	c.Claim(0, storetest.Done(old[0]))
	entries, err := c.Leader.Peek(t.Context(), 9, 1<<20)
	must(t, err)
	server.Kill()
	server.Start()

	untilAvailable(t, func() error { return c.Leader.Renew(t.Context()) })
	c.Claim(0, storetest.Done(c.Claim(2)[1]))
	must(t, c.Leader.Ack(t.Context(), store.Ack{Seqs: []string{entries[0].Seq}}))
	wantEqual(t, "lost, outbox", []any{len(c.Send(c.Turn(0, storetest.Done(old[0]))).Lost), c.Snapshot().Outbox}, []int{1, 1})
}

// hook sees each command after the server has answered it, and may lose the answer.
type hook func(redis.Cmder) error

func (hook) DialHook(next redis.DialHook) redis.DialHook { return next }

func (hook) ProcessPipelineHook(next redis.ProcessPipelineHook) redis.ProcessPipelineHook {
	return next
}

func (h hook) ProcessHook(next redis.ProcessHook) redis.ProcessHook {
	return func(ctx context.Context, cmd redis.Cmder) error {
		if err := next(ctx, cmd); err != nil {
			return err
		}
		return h(cmd)
	}
}

// loseAnswer loses the answer to the nth command from now.
func loseAnswer(s store.Store, n int) {
	s.(*redisStore).client.AddHook(hook(func(redis.Cmder) error {
		if n--; n == 0 {
			return errors.New("the answer was lost")
		}
		return nil
	}))
}

func TestAnOrdinaryTurnIsOneRoundTrip(t *testing.T) {
	c, _, _ := start(t)
	c.Add(slices.Repeat(storetest.Requests("a"), 200)...)
	var outcomes []store.Outcome
	for _, l := range c.Claim(200) {
		outcomes = append(outcomes, storetest.Done(l, slices.Repeat(storetest.Requests("b"), 50)...))
	}
	commands := 0
	c.Store.(*redisStore).client.AddHook(hook(func(redis.Cmder) error { commands++; return nil }))
	claimed := len(c.Claim(200, outcomes...))
	wantEqual(t, "claimed, commands", []int{claimed, commands}, []int{200, 1})
}

func TestALeadWhoseAnswerWasLostIsNotBusy(t *testing.T) {
	c, _, _ := start(t)
	must(t, c.Leader.Resign(t.Context()))
	loseAnswer(c.Store, 1)
	_, err := c.Store.Lead(t.Context(), time.Hour)
	wantIs(t, err, store.ErrUnavailable)
	_, err = c.Store.Lead(t.Context(), time.Hour)
	must(t, err)
}

func TestStagedChildrenStayHiddenAndGoWithTheirLease(t *testing.T) {
	c, client, _ := start(t)
	c.Add(storetest.Requests("a")...)
	children := slices.Repeat(storetest.Requests("b"), turnLoad.children+1)
	stageSome := func() store.Turn {
		turn := c.Turn(0, storetest.Done(c.Claim(1)[0], children...))
		loseAnswer(c.Store, 3)
		_, err := c.Store.Exchange(t.Context(), turn)
		wantIs(t, err, store.ErrUnavailable)
		wantEqual(t, "pending, staged", []int64{c.Snapshot().Pending, client.HLen(t.Context(), "k:h_staged").Val()}, []int{1, 3})
		return turn
	}
	stageSome()
	c.Advance(time.Minute)
	c.Send(stageSome())
	c.Settle()
	wantEqual(t, "pending, staged", []int64{c.Snapshot().Pending, client.HLen(t.Context(), "k:h_staged").Val()}, []int{len(children), 0})
}

func TestAFinishedCrawlLeavesNothingBehind(t *testing.T) {
	c, client, _ := start(t)
	requests := storetest.Requests("a b")
	requests[0].Mark, requests[1].Mark = dedup.Mark{Run: dedup.Of(), TTL: time.Second}, dedup.Mark{Run: dedup.Of(nil)}
	c.Seed(store.Seed{Task: "t", Requests: requests}, store.Seed{Requests: requests[:1]})
	for _, l := range c.Claim(3) {
		outcome := storetest.Done(l)
		outcome.Update = []byte("update")
		c.Claim(0, outcome)
	}
	c.Drain()
	var ack store.Ack
	for i := range store.UpkeepStep + 1 {
		ack.Marks = append(ack.Marks, store.LastingMark{Key: dedup.Of(fmt.Append(nil, i)), TTL: time.Second})
	}
	must(t, c.Leader.Ack(t.Context(), ack))
	must(t, c.Store.PutNote(t.Context(), "note", []byte("value"), time.Second))
	c.Advance(store.WorkerMemory)
	must(t, c.Leader.Renew(t.Context()))
	wantEqual(t, "keys", keysOf(t, client), []string{"k:h_meta"})
}

func TestUnfinished(t *testing.T) {
	c, client, _ := start(t)
	check := func(key string, want bool) {
		t.Helper()
		got, err := Unfinished(t.Context(), client, key)
		must(t, err)
		wantEqual(t, key, got, want)
	}
	check("feapder:list", false)
	must(t, client.ZAdd(t.Context(), "feapder:list:z_requests", redis.Z{Score: 300, Member: "request"}).Err())
	check("feapder:list", true)

	check("k", true)
	c.Add(storetest.Requests("a")...)
	l := c.Claim(1)[0]
	must(t, c.Leader.SetRun(t.Context(), store.Run{ID: "first"}))
	check("k", true)
	c.Claim(0, storetest.Done(l))
	check("k", true)
	c.Drain()
	check("k", false)
}
