package schema

import (
	"cmp"
	"embed"
	"go/ast"
	"go/parser"
	"go/token"
	"io/fs"
	"slices"
	"strings"
	"sync"

	"gopkg.in/yaml.v3"

	"crawlrun/internal/suggest"
)

// The declarations are embedded for their comments, which reflection cannot see.
//
//go:embed spec.go http.go request.go parser.go storage.go operation.go schedule.go
var declarations embed.FS

// comments holds the comment of each field, by "Type.Field".
var comments = sync.OnceValue(func() map[string]string {
	found := map[string]string{}
	for _, name := range must(fs.Glob(declarations, "*.go")) {
		file := must(parser.ParseFile(token.NewFileSet(), name, must(declarations.ReadFile(name)), parser.ParseComments))
		var owner string
		for n := range ast.Preorder(file) {
			switch n := n.(type) {
			case *ast.TypeSpec:
				owner = n.Name.Name
			case *ast.Field:
				if n.Tag != nil {
					found[owner+"."+n.Names[0].Name] = strings.Join(strings.Fields(n.Doc.Text()), " ")
				}
			}
		}
	}
	return found
})

// must panics on an error. It is only for processing the declarations, which tests cover in full.
func must[T any](v T, err error) T {
	if err != nil {
		panic(err)
	}
	return v
}

// description returns the key's help text, as Markdown.
func (k *key) description() string { return comments()[k.owner.Name()+"."+k.field.Name] }

// choice says in words which keys of a set to give. It is empty for a set of one.
func choice(set []*key) string {
	switch names := suggest.Either(codeWords(keyNames(set))); {
	case len(set) == 1:
		return ""
	case set[0].required:
		return "Give exactly one of " + names + "."
	default:
		return "Give at most one of " + names + "."
	}
}

// meaning is the description of a key in o, followed by its constraints, such as "Required."
func (o *object) meaning(k *key) string {
	said := []string{k.description()}
	if k.required && len(o.choiceOf(k)) == 1 {
		said = append(said, "Required.")
	}
	if len(k.needs) > 0 {
		said = append(said, "Needs "+suggest.Either(codeWords(k.needs))+".")
	}
	if k.max != "" {
		said = append(said, "From "+cmp.Or(k.min, "0")+" to "+k.max+".")
	} else if k.min != "" {
		said = append(said, "At least "+k.min+".")
	}
	return strings.Join(said, " ")
}

// choiceOf gives the keys that exclude each other, of which k is one.
func (o *object) choiceOf(k *key) []*key {
	for _, set := range o.choices {
		if slices.Contains(set, k) {
			return set
		}
	}
	return []*key{k}
}

// defaultText describes the key's default in Markdown, and is empty if it has none.
func (k *key) defaultText() string {
	if k.def != "" {
		return "`" + k.def + "`"
	}
	return strings.NewReplacer("<", "&lt;", ">", "&gt;").Replace(k.implied)
}

// yamlValue decodes a value from a tag.
func yamlValue(text string) (value any) {
	must(0, yaml.Unmarshal([]byte(text), &value))
	return value
}
