package selector

import (
	"strings"

	"github.com/PuerkitoBio/goquery"
	"github.com/andybalholm/cascadia"
)

var (
	formControls   = cascadia.MustCompile("input[name], select[name], textarea[name]")
	disabled       = cascadia.MustCompile("[disabled], fieldset[disabled] *")
	options        = cascadia.MustCompile("option:not([disabled])")
	selectedOption = cascadia.MustCompile("[selected]")
)

// Form gives what a browser would send for the controls under n, leaving out
// buttons and files. A name that is sent more than once has a list.
func (n Node) Form() (map[string]any, error) {
	t, at, err := n.treeStart(false)
	if t == nil {
		return nil, err
	}
	form := map[string]any{}
	for _, control := range goquery.NewDocumentFromNode(at.node).FindMatcher(formControls).NotMatcher(disabled).EachIter() {
		name := strings.Clone(control.AttrOr("name", ""))
		for _, value := range t.controlValues(control) {
			value = strings.Clone(value)
			switch earlier := form[name].(type) {
			case nil:
				form[name] = value
			case []any:
				form[name] = append(earlier, value)
			default:
				form[name] = []any{earlier, value}
			}
		}
	}
	delete(form, "")
	return form, nil
}

func (t *tree) controlValues(control *goquery.Selection) []string {
	switch goquery.NodeName(control) {
	case "textarea":
		return []string{control.Text()}
	case "select":
		all := control.FindMatcher(options)
		chosen := all.FilterMatcher(selectedOption)
		if _, multiple := control.Attr("multiple"); !multiple {
			if chosen = chosen.Last(); chosen.Length() == 0 {
				chosen = all.First()
			}
		}
		return chosen.Map(func(_ int, option *goquery.Selection) string {
			return option.AttrOr("value", t.text(ref{node: option.Get(0)}))
		})
	}
	switch strings.ToLower(control.AttrOr("type", "")) {
	case "submit", "button", "image", "reset", "file":
		return nil
	case "checkbox", "radio":
		if _, checked := control.Attr("checked"); !checked {
			return nil
		}
		return []string{control.AttrOr("value", "on")}
	}
	return []string{control.AttrOr("value", "")}
}
