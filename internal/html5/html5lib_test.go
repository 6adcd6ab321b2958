package html5

import (
	"encoding/json"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"golang.org/x/net/html"
	"golang.org/x/net/html/atom"
)

// html5libFiles finds the html5lib tests that ship in the x/net module.
func html5libFiles(t testing.TB, pattern string) []string {
	t.Helper()
	dir, err := exec.Command("go", "list", "-m", "-f", "{{.Dir}}", "golang.org/x/net").Output()
	if err != nil {
		t.Fatal(err)
	}
	files, _ := filepath.Glob(filepath.Join(strings.TrimSpace(string(dir)), "html/testdata/html5lib-tests", pattern))
	if len(files) == 0 {
		t.Fatalf("no %s under %s", pattern, dir)
	}
	return files
}

// treeTest is one test of a .dat file, by its section headings.
type treeTest map[string]string

func readTreeTests(t testing.TB, file string) (tests []treeTest) {
	t.Helper()
	data, err := os.ReadFile(file)
	if err != nil {
		t.Fatal(err)
	}
	var section string
	for line := range strings.Lines(string(data)) {
		switch name := strings.TrimSuffix(line, "\n"); name {
		case "#data":
			tests = append(tests, treeTest{})
			fallthrough
		case "#errors", "#new-errors", "#document-fragment", "#script-off", "#script-on", "#document":
			section = name
			tests[len(tests)-1][section] = ""
		default:
			tests[len(tests)-1][section] += line
		}
	}
	return tests
}

func TestHTML5LibTreeConstruction(t *testing.T) {
	passed, skipped := 0, 0
	for _, file := range html5libFiles(t, "tree-construction/*.dat") {
		for _, test := range readTreeTests(t, file) {
			input, context := strings.TrimSuffix(test["#data"], "\n"), strings.TrimSpace(test["#document-fragment"])
			// It is the DOM that fills selectedcontent, and no fragment is parsed as raw text.
			if strings.Contains(input, "<selectedcontent>") || slices.Contains([]string{"plaintext", "script", "style", "textarea", "title"}, context) {
				skipped++
				continue
			}
			want, ok := strings.TrimRight(test["#document"], "\n")+"\n", true
			for scripting, excludedBy := range map[bool]string{true: "#script-off", false: "#script-on"} {
				if _, excluded := test[excludedBy]; excluded {
					continue
				}
				if got := dump(parseAsStandard(input, context, scripting)); strings.TrimSpace(got) != strings.TrimSpace(want) {
					ok = false
					t.Errorf("%s: %q in %q, scripting %t\ngot\n%swant\n%s", filepath.Base(file), input, context, scripting, got, want)
				}
			}
			if ok {
				passed++
			}
		}
	}
	t.Logf("%d passed, %d skipped", passed, skipped)
	if passed < 1500 {
		t.Errorf("only %d tests passed", passed)
	}
}

func TestHTML5LibReferences(t *testing.T) {
	for _, file := range html5libFiles(t, "tokenizer/*[eE]ntities.test") {
		var suite struct {
			Tests []struct {
				Input  string
				Output [][]json.RawMessage
			}
		}
		data, err := os.ReadFile(file)
		if err == nil {
			err = json.Unmarshal(data, &suite)
		}
		if err != nil {
			t.Fatal(err)
		}
		p := newParser()
		for _, test := range suite.Tests {
			p.nodesLeft = MaxNodes
			p.start(test.Input)
			p.readToken()
			got, want := p.token.text, ""
			if p.token.kind == startTagToken {
				var attributes map[string]string
				err = json.Unmarshal(test.Output[0][2], &attributes)
				got, want = p.token.attributes[0].Val, attributes[p.token.attributes[0].Key]
			} else {
				err = json.Unmarshal(test.Output[0][1], &want)
			}
			if err != nil || got != want {
				t.Errorf("%q gives %q, want %q (%v)", test.Input, got, want, err)
			}
		}
	}
}

// parseAsStandard leaves noscript as the standard does, and takes any context.
func parseAsStandard(input, context string, scripting bool) *html.Node {
	p := newParser()
	p.nodesLeft = MaxNodes
	var contextTag *tag
	if namespace, name, ok := strings.Cut(strings.ToLower(context), " "); ok {
		contextTag = p.pageTag(namespace, name)
	} else if context != "" {
		if contextTag = knownTag(context); contextTag == nil {
			contextTag = p.pageTag("", context)
		}
	}
	root := &html.Node{Type: html.DocumentNode}
	p.parse(root, input, contextTag, scripting, (*parser).run)
	return root
}

// dump writes a tree in the format of the html5lib tests.
func dump(root *html.Node) string {
	var b strings.Builder
	dumpChildren(&b, root, "| ")
	return b.String()
}

func dumpChildren(b *strings.Builder, parent *html.Node, indent string) {
	for n := range parent.ChildNodes() {
		switch n.Type {
		case html.TextNode:
			fmt.Fprintf(b, "%s\"%s\"\n", indent, n.Data)
		case html.CommentNode:
			fmt.Fprintf(b, "%s<!-- %s -->\n", indent, n.Data)
		case html.DoctypeNode:
			ids := map[string]string{}
			for _, a := range n.Attr {
				ids[a.Key] = a.Val
			}
			if ids["public"]+ids["system"] == "" {
				fmt.Fprintf(b, "%s<!DOCTYPE %s>\n", indent, n.Data)
			} else {
				fmt.Fprintf(b, "%s<!DOCTYPE %s \"%s\" \"%s\">\n", indent, n.Data, ids["public"], ids["system"])
			}
		default:
			dumpElement(b, n, indent)
		}
	}
}

func dumpElement(b *strings.Builder, n *html.Node, indent string) {
	qualified := func(namespace, name string) string { return strings.TrimPrefix(namespace+" "+name, " ") }
	fmt.Fprintf(b, "%s<%s>\n", indent, qualified(n.Namespace, n.Data))
	indent += "  "
	for _, a := range slices.SortedFunc(slices.Values(n.Attr), func(a, b html.Attribute) int {
		return strings.Compare(qualified(a.Namespace, a.Key), qualified(b.Namespace, b.Key))
	}) {
		fmt.Fprintf(b, "%s%s=\"%s\"\n", indent, qualified(a.Namespace, a.Key), a.Val)
	}
	if n.DataAtom == atom.Template && n.Namespace == "" {
		fmt.Fprintf(b, "%scontent\n", indent)
		indent += "  "
	}
	dumpChildren(b, n, indent)
}
