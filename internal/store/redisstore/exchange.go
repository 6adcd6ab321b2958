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
	turnLoad  = load{children: 20000, bytes: store.TurnBytes}
	pieceLoad = load{children: 2000, bytes: store.TurnBytes}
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
		l.bytes -= len(requests[n].Payload) + len(requests[n].Suffix)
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
	if err := s.checkFits(ctx, p); err != nil {
		return store.Reply{}, err
	}
	a, err := s.run(ctx, exchangeScript, "", p)
	if err != nil {
		return store.Reply{}, err
	}
	return readReply(a)
}

func (p *packer) hostChange(c store.HostChange) {
	if c.Pace == nil {
		p.list(2).text(c.Host).duration(c.Pause)
		return
	}
	p.list(6).text(c.Host).duration(c.Pause).int64(c.Version).int(c.Pace.Slots).duration(c.Pace.Gap).bytes(c.Pace.Memo)
}

// packOutcomes writes the arguments of commitAll in lib/leases.lua.
func (s *redisStore) packOutcomes(ctx context.Context, p *packer, outcomes []store.Outcome) error {
	p.list(len(outcomes))
	for i := range outcomes {
		p.text(outcomes[i].ID)
	}
	room, counts := turnLoad, pack()
	p.list(9 * len(outcomes))
	for i := range outcomes {
		o := &outcomes[i]
		counts.b = counts.b[:0]
		p.text(o.Token).bytes(counts.counts(o.Counts).b).optional(o.Update).target(o.Target)
		switch o.Ending {
		case store.Retry, store.Release:
			p.text("back").bool(o.Ending == store.Retry).duration(o.Delay).text(o.Error).optional(o.Payload)
		case store.Fail:
			p.text("fail").failure(&o.Failure).bool(false).bool(false).bool(false)
		default:
			var err error
			if room, err = s.packChildren(ctx, p.text("done").page(o.Output), o, room); err != nil {
				return err
			}
		}
	}
	return nil
}

// packChildren writes an outcome's children, or stages them if they do not fit in room. It returns the room that is left.
func (s *redisStore) packChildren(ctx context.Context, p *packer, o *store.Outcome, room load) (load, error) {
	n, left := room.fit(o.Children)
	fits := n == len(o.Children)
	if fits && n > 0 {
		p.requests(o.Children)
	} else {
		p.bool(false)
	}
	if len(o.Omitted) > 0 {
		p.counts(o.Omitted)
	} else {
		p.bool(false)
	}
	if fits {
		p.bool(false)
		return left, nil
	}
	pieces, err := s.stage(ctx, o)
	p.list(2).int(pieces).counts(parsersOf(o.Children))
	return room, err
}

// stage sends an outcome's children ahead of it, and returns the number of pieces.
func (s *redisStore) stage(ctx context.Context, o *store.Outcome) (pieces int, err error) {
	for rest, held := o.Children, true; len(rest) > 0; {
		n, _ := pieceLoad.fit(rest)
		if pieces++; held {
			p := pack().text(o.ID).text(o.Token).int(pieces).bytes(pack().requests(rest[:n]).b)
			if err := s.checkFits(ctx, p); err != nil {
				return 0, err
			}
			a, err := s.run(ctx, stageScript, "", p)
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

// page writes false, or what addOutput in lib/leases.lua takes.
func (p *packer) page(page *store.Output) *packer {
	if page == nil {
		return p.bool(false)
	}
	stored := store.AppendOutputHead(make([]byte, 0, 512), page.ID, page.Meta)
	if !slices.ContainsFunc(page.Items, func(item store.Item) bool { return item.Mark != dedup.Mark{} }) {
		for _, item := range page.Items {
			stored = store.AppendPart(stored, item.Payload)
		}
		return p.bytes(stored)
	}
	p.list(1 + len(page.Items)).bytes(stored)
	for _, item := range page.Items {
		stored = store.AppendPart(stored[:0], item.Payload)
		p.list(5).mark(item.Mark).bytes(stored)
	}
	return p
}

func readReply(a *answer) (store.Reply, error) {
	reply := store.Reply{Now: a.time(), Revision: a.text(), Hosts: map[string]store.Host{}}
	if waits, wait := a.bool(), a.duration(); waits {
		reply.Wait = max(wait, store.MinWait)
	}
	reply.Round, reply.Follows = a.int64(), a.bool()
	for tokenStart, granted, records := a.text(), a.list(), a.list(); granted.more(); {
		r, err := readRecord(records.text())
		if err != nil {
			return store.Reply{}, err
		}
		id := granted.text()
		reply.Leases = append(reply.Leases, store.Lease{
			Ticket: store.Ticket{ID: id, Token: tokenStart + id}, Delay: granted.duration(), Host: r.text(),
			Task: r.skip(2).text(), Retries: r.int(), Lapses: r.int(), LastError: r.text(), Payload: r.bytes(), Scope: r.text(),
		})
	}
	for l := a.list(); l.more(); {
		h := l.host()
		reply.Hosts[h.Name] = h.Host
	}
	for l := a.list(); l.more(); {
		reply.Lost = append(reply.Lost, store.Ticket{ID: l.text(), Token: l.text()})
	}
	for l := a.list(); l.more(); {
		reply.Repeats = append(reply.Repeats, store.Repeat{Link: store.Link{Scope: l.text(), Run: l.key(), Lasting: l.key()}, Expires: l.time()})
	}
	return reply, nil
}
