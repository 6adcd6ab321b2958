package hostgate

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"log/slog"
	"math/rand/v2"
	"sync"
	"testing"
	"testing/synctest"
	"time"

	"crawlrun/internal/store"
	"crawlrun/internal/store/redisstore"
	"crawlrun/internal/testserver"
)

const site, ms = "tides.example", time.Millisecond

// bubbleBoard is a board on the test's own clock, which a server's could not be.
type bubbleBoard struct {
	mu     sync.Mutex
	values map[string][]byte
	swaps  int
	down   bool
}

func (*bubbleBoard) Skew(context.Context) (time.Duration, error) { return -time.Hour, nil }

func (b *bubbleBoard) Swap(_ context.Context, host string, old, next []byte, _ time.Duration) ([]byte, bool, error) {
	b.mu.Lock()
	defer b.mu.Unlock()
	if b.swaps++; b.down {
		return nil, false, store.ErrUnavailable
	}
	if !bytes.Equal(b.values[host], old) {
		return b.values[host], false, nil
	}
	b.values[host] = next
	return nil, true, nil
}

// A fleet is some processes, and the requests that they have sent.
type fleet struct {
	t     *testing.T
	gates []*Gate
	board store.HostBoard

	mu         sync.Mutex
	starts     []time.Time
	specs      []string
	open, peak int
}

func newFleet(t *testing.T, processes int, board store.HostBoard) *fleet {
	f := &fleet{t: t, board: board}
	for range processes {
		f.gates = append(f.gates, New())
		t.Cleanup(f.gates[len(f.gates)-1].Close)
	}
	return f
}

func inOneAndTwoProcesses(t *testing.T, test func(*testing.T, *fleet)) {
	t.Run("one", func(t *testing.T) { synctest.Test(t, func(t *testing.T) { test(t, newFleet(t, 1, nil)) }) })
	t.Run("two", func(t *testing.T) {
		synctest.Test(t, func(t *testing.T) { test(t, newFleet(t, 2, &bubbleBoard{values: map[string][]byte{}})) })
	})
}

func (f *fleet) join(process int, spec string) *Visitor {
	return f.gates[process%len(f.gates)].Join(Spec{Name: spec, Board: f.board, Log: slog.New(slog.DiscardHandler)})
}

// send makes n requests, one after another, and returns how long they took.
func (f *fleet) send(v *Visitor, host string, limits store.Limits, n int, each time.Duration) time.Duration {
	began := time.Now()
	for range n {
		pass, err := v.Enter(f.t.Context(), host, limits)
		if err != nil {
			f.t.Error(err)
			break
		}
		f.mu.Lock()
		f.starts, f.specs, f.open = append(f.starts, time.Now()), append(f.specs, v.spec.Name), f.open+1
		f.peak = max(f.peak, f.open)
		f.mu.Unlock()
		time.Sleep(each)
		f.mu.Lock()
		f.open--
		f.mu.Unlock()
		pass.Done()
	}
	return time.Since(began)
}

func (f *fleet) wantGap(gap time.Duration) {
	f.t.Helper()
	for i := 1; i < len(f.starts); i++ {
		if got := f.starts[i].Sub(f.starts[i-1]); got < gap-ms {
			f.t.Fatalf("request %d, of %s, came %s after the last; want %s", i, f.specs[i], got, gap)
		}
	}
}

func TestThreeSpecsShareOneRateInTurn(t *testing.T) {
	inOneAndTwoProcesses(t, func(t *testing.T, f *fleet) {
		var all sync.WaitGroup
		for i := range 3 {
			all.Go(func() { f.send(f.join(i, fmt.Sprint(i)), site, store.Limits{Gap: 500 * ms}, 10, ms) })
		}
		all.Wait()
		f.wantGap(500 * ms)
		if took := f.starts[29].Sub(f.starts[0]); took > 29*500*ms+ms {
			t.Errorf("30 requests took %s", took)
		}
		sent := map[string]int{}
		for i, spec := range f.specs {
			if sent[spec]++; sent[spec] > i/3+2 {
				t.Fatalf("the specs did not take turns: %v", f.specs)
			}
		}
	})
}

func TestAnyMixKeepsToTheStrictestLimits(t *testing.T) {
	for seed := range uint64(8) {
		inOneAndTwoProcesses(t, func(t *testing.T, f *fleet) {
			r := rand.New(rand.NewPCG(seed, 0))
			strict := store.Limits{PerHost: 1 + r.IntN(3), Gap: time.Duration(r.IntN(3)) * 150 * ms}
			// An open request keeps the strict spec at work, and takes a slot of its own.
			held := strict
			held.PerHost++
			pass, _ := f.join(0, "strict").Enter(t.Context(), site, held)
			defer pass.Done()
			var all sync.WaitGroup
			for i := range 2 + r.IntN(4) {
				v, limits := f.join(r.IntN(2), fmt.Sprint(i)), store.Limits{PerHost: 8, Gap: strict.Gap / time.Duration(1+r.IntN(4))}
				for range 1 + r.IntN(4) {
					each := time.Duration(r.IntN(900)) * ms
					all.Go(func() { f.send(v, site, limits, 5, each) })
				}
			}
			all.Wait()
			if f.wantGap(strict.Gap); f.peak > strict.PerHost {
				t.Errorf("seed %d: %d requests were open, with a limit of %d", seed, f.peak, strict.PerHost)
			}
		})
	}
}

func TestAStrictSpecSlowsOnlyItsHostAndOnlyWhileAtWork(t *testing.T) {
	inOneAndTwoProcesses(t, func(t *testing.T, f *fleet) {
		strict, quick := f.join(0, "strict"), f.join(1, "quick")
		f.send(strict, site, store.Limits{Gap: time.Hour}, 1, 0)
		if took := f.send(quick, "other.example", store.Limits{}, 100, 0); took > 0 {
			t.Errorf("another host took %s", took)
		}
		time.AfterFunc(time.Minute, strict.Leave)
		if took := f.send(quick, site, store.Limits{}, 100, 0); took < time.Minute || took > time.Minute+2*refreshEvery {
			t.Errorf("the host took %s, though the strict spec left after a minute", took)
		}
		// One that only goes on to other hosts lapses by itself.
		f.send(f.join(0, "wanderer"), site, store.Limits{Gap: time.Second}, 1, 0)
		time.Sleep(quietFor)
		if took := f.send(quick, site, store.Limits{}, 100, 0); took < time.Second || took > 3*time.Second+linger {
			t.Errorf("the host took %s after a spec had moved on", took)
		}
		time.Sleep(time.Minute)
		for _, g := range f.gates {
			g.mu.Lock()
			if len(g.hosts) > 0 {
				t.Errorf("%d idle hosts are remembered", len(g.hosts))
			}
			g.mu.Unlock()
		}
	})
}

func TestAPauseAndACrawlDelayHoldForOtherSpecs(t *testing.T) {
	inOneAndTwoProcesses(t, func(t *testing.T, f *fleet) {
		a, b := f.join(0, "a"), f.join(1, "b")
		first, _ := a.Enter(t.Context(), site, store.Limits{})
		second, _ := b.Enter(t.Context(), site, store.Limits{})
		if !first.Send(time.Second) || second.Send(time.Second) {
			t.Error("of two that have just read a Crawl-delay, only the first may send")
		}
		second.Done()
		first.Pause(time.Minute)
		first.Done()
		a.Leave()
		synctest.Wait()
		if took := f.send(b, site, store.Limits{}, 1, 0); took < time.Minute-ms {
			t.Errorf("a pause of a minute held the other spec for %s", took)
		}
	})
}

func TestLongWaitsAreParkedOrTurnedAwayAndEndOnLeaving(t *testing.T) {
	inOneAndTwoProcesses(t, func(t *testing.T, f *fleet) {
		f.send(f.join(0, "strict"), site, store.Limits{Gap: time.Hour}, 1, 0)
		v, ends := f.join(1, "quick"), make(chan error, 20)
		v.spec.OnPark = func() {}
		for range cap(ends) {
			go func() { _, err := v.Enter(t.Context(), site, store.Limits{}); ends <- err }()
		}
		time.Sleep(time.Second)
		if v.Parked() != parkedPerHost {
			t.Errorf("%d requests are parked", v.Parked())
		}
		v.Leave()
		for i := range cap(ends) {
			err := <-ends
			if _, busy := errors.AsType[*BusyError](err); busy != (i < cap(ends)-parkedPerHost) || !busy && !errors.Is(err, ErrLeft) {
				t.Errorf("request %d ended with %v", i, err)
			}
		}
	})
}

func TestADeadProcessOrBoardHoldsNobodyUp(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		board := &bubbleBoard{values: map[string][]byte{}}
		f := newFleet(t, 2, board)
		_, _ = f.join(0, "dead").Enter(t.Context(), site, store.Limits{PerHost: 1})
		f.gates[0].Close()
		if took := f.send(f.join(1, "alive"), site, store.Limits{}, 1, 0); took < refreshEvery || took > silentLimit+2*refreshEvery {
			t.Errorf("the slot of a dead process came free after %s", took)
		}
		synctest.Wait()
		board.down = true
		var all sync.WaitGroup
		for i := range 2 {
			all.Go(func() { f.send(f.join(1, fmt.Sprint(i)), site, store.Limits{Gap: time.Second}, 5, 0) })
		}
		all.Wait()
		f.wantGap(time.Second)
	})
}

func TestASpecAloneOnAHostSeldomAsksTheBoard(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		board := &bubbleBoard{values: map[string][]byte{}}
		f := newFleet(t, 1, board)
		f.send(f.join(0, "a"), site, store.Limits{PerHost: 8}, 1000, ms)
		if synctest.Wait(); board.swaps > 50 {
			t.Errorf("1000 requests in a second took %d round trips", board.swaps)
		}
	})
}

func TestProcessesShareSlotsThroughRedis(t *testing.T) {
	url := testserver.Redis(t).URL()
	var boards [2]store.HostBoard
	for i := range boards {
		clients := new(redisstore.Clients)
		t.Cleanup(clients.Close)
		if _, err := clients.Dial(t.Context(), url); err != nil {
			t.Fatal(err)
		}
		boards[i] = clients.HostBoard(url)
	}
	f := newFleet(t, 2, nil)
	var all sync.WaitGroup
	for i := range 4 {
		// With a gap, even the first spec asks before each request.
		f.board = boards[i%2]
		v := f.join(i, fmt.Sprint(i))
		all.Go(func() { f.send(v, site, store.Limits{PerHost: 1, Gap: ms}, 10, 2*ms) })
	}
	if all.Wait(); f.peak != 1 || len(f.starts) != 40 {
		t.Errorf("%d requests were sent, up to %d at once", len(f.starts), f.peak)
	}
}
