package extract

import (
	"maps"

	"crawlrun/internal/eval"
	"crawlrun/schema"
)

// secrets tracks which of a parser's fields are computed from env. The queue
// masks a secret by finding its exact text, so it would miss one that a field
// has transformed. Such fields may therefore not be used in a request.
type secrets struct {
	// tainted has those fields, and with no Member, their owners (item or page).
	tainted map[eval.Read]bool
	// read says that what is being compiled has read one of them.
	read bool
}

func (s *secrets) note(owner eval.Name, f *field) {
	if f.uses&eval.NameEnv != 0 {
		s.tainted[eval.Read{Name: owner, Member: f.name}], s.tainted[eval.Read{Name: owner}] = true, true
	}
}

func (s *secrets) forget(owners eval.Name) {
	maps.DeleteFunc(s.tainted, func(r eval.Read, _ bool) bool { return r.Name&owners != 0 })
}

// noteRead counts the read of a field that is made from env as a read of env.
func (c *compiler) noteRead(r eval.Read) {
	c.parent.note(r)
	if c.uses |= r.Name; c.secrets.tainted[eval.Read{Name: r.Name, Member: r.Member}] {
		c.uses |= eval.NameEnv
		c.secrets.read = true
	}
}

// queuedRoute compiles a request that will wait in the queue.
func (c *compiler) queuedRoute(pos schema.Pos, compile func() route) route {
	c.secrets.read = false
	r := compile()
	if c.secrets.read {
		c.diags.Errorf(pos, "this request reads a field that is made from env, which would put a secret in the queue; write the field's expression in the request itself")
	}
	return r
}

// keepOutOfQueue refuses env in a key whose values are stored with requests.
func (c *compiler) keepOutOfQueue(pos schema.Pos, key string, uses eval.Name) {
	if uses&eval.NameEnv != 0 {
		c.diags.Errorf(pos, "values of `%s` wait in the queue, so they cannot be made from env; read env in the request or field that needs it, or use vars if it is no secret", key)
	}
}
