package memory

import (
	"context"
	"errors"
	"testing"
	"testing/synctest"
)

const mb = 1 << 20

func TestALargeBodyWaitsAndASmallOneNever(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		b := NewBudget(10 * mb * bodiesPart)
		first, second := b.NewShare(t.Context()), b.NewShare(t.Context())
		if !first.Grow(4*mb) || !first.Grow(8*mb) || second.Grow(3*mb) || !second.Grow(2*mb) {
			t.Fatal("10 MB were not shared out as 8 and 2")
		}
		got := make(chan error, 1)
		go func() { got <- second.Await(50 * mb) }()
		if synctest.Wait(); len(got) > 0 {
			t.Fatal("a body larger than the budget did not wait to be alone")
		}
		if err := b.NewShare(t.Context()).Await(Small); err != nil {
			t.Error(err)
		}
		first.Release()
		if err := <-got; err != nil {
			t.Error(err)
		}
		ctx, cancel := context.WithCancel(t.Context())
		go cancel()
		if err := b.NewShare(ctx).Await(mb); !errors.Is(err, context.Canceled) {
			t.Errorf("a cancelled wait gave %v", err)
		}
	})
}

func TestLargePagesAreParsedInTurn(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		b, began, end := NewBudget(10*mb*parsingPart), make(chan int, 3), make(chan struct{})
		for _, n := range []int{30 * mb, 30 * mb, Small} {
			go func() {
				defer b.Parsing(n)()
				began <- n
				<-end
			}()
		}
		if synctest.Wait(); len(began) != 2 {
			t.Errorf("%d parses began, want one large and the small one", len(began))
		}
		close(end)
		if synctest.Wait(); len(began) != 3 {
			t.Error("the second large page was never parsed")
		}
	})
}

func TestAShareCanBeHeldUntilItsContextEnds(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		b := NewBudget(10 * mb * bodiesPart)
		ctx, end := context.WithCancel(t.Context())
		first, second := b.NewShare(ctx), b.NewShare(t.Context())
		first.Grow(8 * mb)
		first.ReleaseAtEnd()
		if synctest.Wait(); second.Grow(3 * mb) {
			t.Error("the room was given back early")
		}
		end()
		if synctest.Wait(); !second.Grow(10 * mb) {
			t.Error("the room was not given back")
		}
	})
}
