package schema

import (
	"cmp"
	"embed"
	"go/ast"
	"go/parser"
	"go/token"
	"io/fs"
	"strings"
	"sync"

	"gopkg.in/yaml.v3"

	"crawlrun/internal/suggest"
)

// The declarations are embedded for their comments, which reflection cannot see.
//
//go:embed spec.go http.go request.go parser.go storage.go operation.go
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

// must is for work on the declarations, which tests cover in full.
func must[T any](v T, err error) T {
	if err != nil {
		panic(err)
	}
	return v
}

// description is Markdown.
func (k *key) description() string { return comments()[k.owner.Name()+"."+k.field.Name] }

// rules says in words what the tags ask of a key in o.
func (o *object) rules(k *key) string {
	var said []string
	for _, set := range o.choices {
		names := suggest.Either(codeWords(keyNames(set)))
		switch {
		case len(set) == 1 && set[0] == k && k.required:
			said = append(said, "Required.")
		case k.one == "" || set[0].one != k.one:
		case k.required:
			said = append(said, "Give exactly one of "+names+".")
		default:
			said = append(said, "Give at most one of "+names+".")
		}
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

// defaultText is Markdown, and empty if leaving the key out means nothing more.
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
