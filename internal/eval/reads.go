package eval

import (
	"maps"
	"net/http"
	"slices"

	"github.com/expr-lang/expr/ast"

	"crawlrun/internal/secret"
	"crawlrun/internal/suggest"
	"crawlrun/internal/value"
)

// rootOf is the name of the language that a node is, unless another hides it.
func (c *compilation) rootOf(node ast.Node) root {
	id, ok := node.(*ast.IdentifierNode)
	if !ok || slices.Contains(c.bound, id.Value) {
		return root{}
	}
	if _, local := c.names.Locals[id.Value]; local {
		return root{}
	}
	return roots[id.Value]
}

// read compiles a name, or a name and one member. It reports false for any
// other node. A variable that is optional may be unset.
func (c *compilation) read(node ast.Node, optional bool) (getter, bool) {
	switch n := node.(type) {
	case *ast.IdentifierNode:
		if !slices.Contains(c.bound, n.Value) {
			return c.readName(n), true
		}
	case *ast.MemberNode:
		property, constant := n.Property.(*ast.StringNode)
		if r := c.rootOf(n.Node); constant && c.names.Has&r.name != 0 && r.kind == kindOther && r.name&(NameValue|NameRowKey) == 0 {
			return c.readMember(r, n.Node.String(), property, optional), true
		}
	}
	return nil, false
}

func (c *compilation) readName(id *ast.IdentifierNode) getter {
	word := id.Value
	if _, local := c.names.Locals[word]; local {
		c.reads = append(c.reads, Read{NameLocal, word, c.offset(id)})
		return func(s *Scope) (any, error) { return memberOf(value.Object(s.Locals), word), nil }
	}
	switch r, known := roots[word]; {
	case !known:
		c.errorf(id, "unknown name %q; %s", word, c.nameHint(word))
	case c.names.Has&r.name == 0 && r.name == NamePage && c.names.Has&NamePageNo != 0:
		c.errorf(id, "this parser has no page fields; the page's number is pageno, and a name from a start's `for` is task.page")
	case c.names.Has&r.name == 0:
		c.errorf(id, "%s cannot be used here, only %s", word, r.only)
	case r.name == NameEnv:
		c.errorf(id, "name the variable, as in env.API_KEY")
	default:
		c.reads = append(c.reads, Read{Name: r.name, Offset: c.offset(id)})
		return r.whole(&c.names)
	}
	return nil
}

func (c *compilation) nameHint(word string) string {
	for _, owner := range []string{"item", "page", "parent", "vars", "session"} {
		name := roots[owner].name
		if members, _ := c.names.members(name); c.names.Has&name != 0 && slices.Contains(members, word) {
			return "write " + owner + "." + word
		}
	}
	if fix, ok := foreignNames[word]; ok {
		return fix
	}
	if slices.Contains(functionNames(), word) {
		return "it is a function, so write " + word + "(...)"
	}
	if _, near := suggest.Nearest(word, c.names.available()); near {
		return suggest.Hint(word, c.names.available())
	}
	return "put text in quotes, or " + suggest.Hint(word, c.names.available())
}

// absent ends the message for a member of a name that has none.
var absent = map[Name]string{
	NameVars:    "declare it under vars",
	NameRun:     "only an `end` hook can read run.passed",
	NamePage:    "add it to the parser's page fields, above this one",
	NameItem:    "a field sees only the fields above it",
	NameParent:  "pass it down with `with`",
	NameSession: "add it to the page fields of a login step",
	NameRequest: "an entry sees only the entries above it",
}

func (c *compilation) checkMember(name Name, owner string, property *ast.StringNode, members []string) {
	if slices.Contains(members, property.Value) {
		return
	}
	hint := suggest.Hint(property.Value, members)
	if _, near := suggest.Nearest(property.Value, members); !near && absent[name] != "" {
		if len(members) == 0 {
			hint = absent[name]
		} else {
			hint = absent[name] + " (" + hint + ")"
		}
	}
	c.errorf(property, "%s has no %q; %s", owner, property.Value, hint)
}

func (c *compilation) readMember(r root, owner string, property *ast.StringNode, optional bool) getter {
	c.reads = append(c.reads, Read{r.name, property.Value, c.offset(property)})
	// A spec may have many vars, so they are listed only for a message.
	if _, isVar := c.names.Globals.Vars[property.Value]; r.name != NameVars || !isVar {
		if members, known := c.names.members(r.name); known {
			c.checkMember(r.name, owner, property, members)
		}
	}
	switch r.name {
	case NameEnv:
		return c.readEnv(property, optional)
	case NameHeaders:
		c.names.Globals.note(&c.names.Globals.headers, http.CanonicalHeaderKey(property.Value))
	case NameRequest:
		c.checkMember(0, owner, property, []string{"form", "query"})
	}
	return r.member(&c.names, property.Value)
}

func (c *compilation) readEnv(property *ast.StringNode, optional bool) getter {
	g, name := c.names.Globals, property.Value
	if c.captured == nil {
		g.Secrets.AddEnv(name, c.names.Has&(NameURL|NameTask|NameRequest) != 0)
	} else if !g.Secrets.HasEnv(name) {
		c.errorf(property, "the spec no longer reads env.%s", name)
	}
	if !optional {
		g.note(&g.needed, name)
		if c.names.Always && !c.branched {
			g.note(&g.certain, name)
		}
	}
	return func(*Scope) (any, error) {
		switch value, set := g.Secrets.Env(name); {
		case set:
			return value, nil
		case optional:
			return nil, nil
		}
		return nil, &secret.UnsetError{Name: name}
	}
}

// checkDeepMember checks the members of request.query, request.form and locals.
func (c *compilation) checkDeepMember(n *ast.MemberNode) {
	property, constant := n.Property.(*ast.StringNode)
	if !constant {
		return
	}
	if shape := c.shapeOf(n.Node); shape != nil {
		c.checkMember(0, n.Node.String(), property, slices.Sorted(maps.Keys(shape)))
	}
	inner, ok := n.Node.(*ast.MemberNode)
	if !ok || c.rootOf(inner.Node).name&c.names.Has&^c.names.Open != NameRequest {
		return
	}
	switch owner := inner.String(); owner {
	case "request.query":
		c.checkMember(NameRequest, owner, property, c.names.Query)
	case "request.form":
		if c.names.Form != nil {
			c.checkMember(NameRequest, owner, property, c.names.Form)
		}
	}
}

func (c *compilation) shapeOf(node ast.Node) Members {
	switch n := node.(type) {
	case *ast.IdentifierNode:
		if !slices.Contains(c.bound, n.Value) {
			return c.names.Locals[n.Value]
		}
	case *ast.MemberNode:
		if property, ok := n.Property.(*ast.StringNode); ok {
			return c.shapeOf(n.Node)[property.Value]
		}
	}
	return nil
}
