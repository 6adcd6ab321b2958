package redisstore

import (
	"testing"
	"time"

	"crawlrun/internal/testserver"
)

func TestTheLoserOfASwapHasTimeToComeBack(t *testing.T) {
	client, ctx := dial(t, testserver.Redis(t).URL()), t.Context()
	board := &hostBoard{client: client, process: "slow"}
	before, err := client.Time(ctx).Result()
	must(t, err)
	for _, want := range []bool{true, false} {
		_, swapped, err := board.Swap(ctx, t.Name(), nil, []byte("a"), time.Minute)
		wantEqual(t, "the swap", []any{swapped, err}, []any{want, nil})
	}
	ends, err := client.HGet(ctx, hostPrefix+t.Name(), "turn_ends").Int64()
	must(t, err)
	wantEqual(t, "the turn lasts a second", ends >= before.Add(time.Second).UnixMilli(), true)
}
