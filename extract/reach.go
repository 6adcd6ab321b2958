package extract

// LeadsToItem reports whether a parser's links lead, directly or not, to a parser that has the item.
// It is for one goroutine at a time.
func (p *Program) LeadsToItem(parser, item string) bool {
	for _, e := range p.spec.Parsers {
		if _, has := e.Value.Items.Get(item); has && p.graph.leads(parser, e.Name.Value) {
			return true
		}
	}
	return false
}
