package redisstore

import (
	"context"
	"fmt"
	"math/rand/v2"
	"slices"

	"crawlrun/internal/dedup"
	"crawlrun/internal/store"
)

// A script blocks the server, so one turn carries at most turnLoad of new requests. An outcome's
// children that do not fit are uploaded beforehand (staged), in pieces of at most pieceLoad.
var (
	turnLoad  = load{children: 20000, bytes: 16 << 20}
	pieceLoad = load{children: 2000, bytes: 2 << 20}
)

var (
	exchangeScript = newScript(needsMemory, "exchange", "hosts", "tasks", "lasting", "requests", "leases", "claim")
	stageScript    = newScript(needsMemory, "stage")
)

type load struct{ children, bytes int }

// fit returns how many of the requests fit in l, and the room that is left after them.
func (l load) fit(requests []store.Request) (n int, left load) {
	for n < len(requests) && l.children > 0 && l.bytes > 0 {
		l.children--
		l.bytes -= len(requests[n].Payload)
		n++
	}
	return n, l
}

func (s *redisStore) Exchange(ctx context.Context, turn store.Turn) (store.Reply, error) {
	// Seq goes as digits, which Lua compares without rounding.
	p := (&packer{make([]byte, 0, 4096)}).text(turn.Worker).text(fmt.Sprintf("%019d", turn.Seq)).
		text(turn.Run).text(turn.Spec).text(turn.Stop).
		int(turn.Claim).int(turn.Free).duration(turn.Lease).int64(turn.OutboxLimit).
		int(turn.Limits.PerHost).duration(turn.Limits.Gap).duration(turn.Limits.Jitter).int(int(rand.Int32()))
	p.list(2 * len(turn.Renew))
	for _, ticket := range turn.Renew {
		p.text(ticket.ID).text(ticket.Token)
	}
	p.list(len(turn.Hosts))
	for _, change := range turn.Hosts {
		p.hostChange(change)
	}
	if err := s.packOutcomes(ctx, p, turn.Outcomes); err != nil {
		return store.Reply{}, err
	}
	a, err := s.run(ctx, exchangeScript, "", p)
	if err != nil {
		return store.Reply{}, err
	}
	return readReply(a), nil
}

func (p *packer) hostChange(c store.HostChange) {
	if c.Pace == nil {
		p.list(2).text(c.Host).duration(c.Pause)
		return
	}
	p.list(6).text(c.Host).duration(c.Pause).int64(c.Version).int(c.Pace.Slots).duration(c.Pace.Gap).bytes(c.Pace.Memo)
}

func (s *redisStore) packOutcomes(ctx context.Context, p *packer, outcomes []store.Outcome) error {
	room := turnLoad
	p.list(len(outcomes))
	for i := range outcomes {
		o := &outcomes[i]
		head := func(kind string, fields int) *packer {
			return p.list(6 + fields).text(o.ID).text(o.Token).counts(o.Counts).optional(o.Update).target(o.Target).text(kind)
		}
		switch o.Ending {
		case store.Retry, store.Release:
			head("back", 4).bool(o.Ending == store.Retry).duration(o.Delay).text(o.Error).optional(o.Payload)
		case store.Fail:
			head("fail", 1).failure(&o.Failure)
		default:
			if n, left := room.fit(o.Children); n == len(o.Children) {
				head("done", 2).page(o.Output).requests(o.Children)
				room = left
				continue
			}
			pieces, err := s.stage(ctx, o)
			if err != nil {
				return err
			}
			head("done", 4).page(o.Output).requests(nil).int(pieces).counts(parsersOf(o.Children))
		}
	}
	return nil
}

// stage sends an outcome's children ahead of it, and returns the number of pieces.
func (s *redisStore) stage(ctx context.Context, o *store.Outcome) (pieces int, err error) {
	for rest, held := o.Children, true; len(rest) > 0; {
		n, _ := pieceLoad.fit(rest)
		if pieces++; held {
			a, err := s.run(ctx, stageScript, "", pack().text(o.ID).text(o.Token).int(pieces).bytes(pack().requests(rest[:n]).b))
			if err != nil {
				return 0, err
			}
			held = a.bool()
		}
		rest = rest[n:]
	}
	return pieces, nil
}

func parsersOf(requests []store.Request) map[string]int64 {
	parsers := map[string]int64{}
	for i := range requests {
		parsers[requests[i].Parser]++
	}
	return parsers
}

// target writes false, or {mark..., dropped, the redirect's page}.
func (p *packer) target(t *store.Target) *packer {
	if t == nil {
		return p.bool(false)
	}
	return p.list(6).mark(t.Mark).text(t.Dropped).page(t.Redirect)
}

// page writes false, or {start of the stored output, list of {mark..., part}}.
func (p *packer) page(page *store.Output) *packer {
	if page == nil {
		return p.bool(false)
	}
	stored := store.AppendOutputHead(make([]byte, 0, 512), page.ID, page.Meta)
	if !slices.ContainsFunc(page.Items, func(item store.Item) bool { return item.Mark != dedup.Mark{} }) {
		for _, item := range page.Items {
			stored = store.AppendPart(stored, item.Payload)
		}
		return p.list(2).bytes(stored).list(0)
	}
	p.list(2).bytes(stored).list(len(page.Items))
	for _, item := range page.Items {
		stored = store.AppendPart(stored[:0], item.Payload)
		p.list(5).mark(item.Mark).bytes(stored)
	}
	return p
}

func readReply(a *answer) store.Reply {
	reply := store.Reply{Now: a.time(), Revision: a.text(), Hosts: map[string]store.Host{}}
	if waits, wait := a.bool(), a.duration(); waits {
		reply.Wait = max(wait, store.MinWait)
	}
	for l := a.list(); l.more(); {
		reply.Leases = append(reply.Leases, store.Lease{
			Ticket: store.Ticket{ID: l.text(), Token: l.text()}, Delay: l.duration(),
			Host: l.text(), Task: l.text(), Retries: l.int(), Lapses: l.int(), LastError: l.text(), Payload: l.bytes(),
		})
	}
	for l := a.list(); l.more(); {
		h := l.host()
		reply.Hosts[h.Name] = h.Host
	}
	for l := a.list(); l.more(); {
		reply.Lost = append(reply.Lost, store.Ticket{ID: l.text(), Token: l.text()})
	}
	return reply
}
