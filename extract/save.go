package extract

import (
	"errors"
	"fmt"
	"path/filepath"
	"slices"
	"strings"

	"crawlrun/internal/eval"
	"crawlrun/internal/value"
	"crawlrun/schema"
)

// savePath is a compiled save. fixed is the parts before the first value that
// comes from the crawl; they name the folder, which no file may leave.
type savePath struct {
	pos         schema.Pos
	spec        *schema.Spec
	fixed, rest []eval.Part
}

func (c *compiler) compileSave(src schema.Template, names eval.Names) *savePath {
	t := c.diags.Template(src, names)
	if t == nil {
		return nil
	}
	i := slices.IndexFunc(t.Parts, func(part eval.Part) bool { return part.Expr.Uses()&^eval.Settings != 0 })
	if i < 0 {
		i = len(t.Parts)
	}
	s := &savePath{pos: src.Pos, spec: c.spec, fixed: t.Parts[:i], rest: t.Parts[i:]}
	hasFolder := slices.ContainsFunc(s.fixed, func(part eval.Part) bool { return part.Expr != nil || strings.Contains(part.Text, "/") })
	switch {
	case strings.TrimSpace(src.Value) == "", strings.HasSuffix(src.Value, "/"):
		c.diags.Errorf(src.Pos, "`save` needs the name of a file, as in files/${{ md5(url) }}.pdf")
	case len(s.rest) > 0 && !hasFolder:
		c.diags.Errorf(src.Pos, "a site could choose a name that overwrites the spec or a file beside it; begin with a folder, as in files/%s", src.Value)
	default:
		// A variable that is not set here is reported by the page that needs it.
		if text, err := s.fixedText(); err == nil {
			if err := s.checkFolder(text); err != nil {
				c.diags.Errorf(src.Pos, "%v", err)
			}
		}
	}
	return s
}

func (s *savePath) fixedText() (string, error) {
	return (&eval.Template{Parts: s.fixed}).Render(new(eval.Scope))
}

// checkFolder refuses a URL, and a folder that holds the spec if a site would choose all of a file's
// name in it. With fixed text to begin or end the name, only the crawl's own files need guarding.
func (s *savePath) checkFolder(fixedText string) error {
	if err := schema.CheckLocal(fixedText); err != nil {
		return err
	}
	dir, prefix := filepath.Split(fixedText)
	if len(s.rest) == 0 || prefix != "" || s.rest[len(s.rest)-1].Expr == nil {
		return nil
	}
	if below, err := filepath.Rel(s.spec.PathAt(s.pos, dir), s.spec.Dir); err == nil && filepath.IsLocal(below) {
		return errors.New("a site could choose a name that overwrites the spec or a file beside it; save in a folder of its own, such as files/")
	}
	return nil
}

// folder gives the absolute folder, and the text that the path goes on with.
func (s *savePath) folder() (dir, rest string, err error) {
	text, err := s.fixedText()
	if err != nil {
		return "", "", err
	}
	dir, rest = filepath.Split(text)
	return filepath.Clean(s.spec.PathAt(s.pos, dir)), rest, nil
}

// render gives the absolute path to save a response at.
func (s *savePath) render(scope *eval.Scope) (string, error) {
	dir, name, err := s.folder()
	if err != nil {
		return "", err
	}
	for _, part := range s.rest {
		text, err := pathPart(part, scope)
		if err != nil {
			return "", err
		}
		name += text
	}
	name = strings.TrimSuffix(name, "\n")
	for segment := range strings.SplitSeq(name, "/") {
		if segment == "" || segment == "." || segment == ".." || !filepath.IsLocal(segment) {
			err := fmt.Errorf("save (%s): %s is not the name of a file inside %s", line(s.pos), redactor(s.spec.Secrets().Redact).quote(name), dir)
			return "", &failure{reason: "bad save path", noRetry: true, err: err}
		}
	}
	return filepath.Join(dir, name), nil
}

// pathPart escapes a value for use in a file name. Slashes are kept only with raw().
func pathPart(part eval.Part, scope *eval.Scope) (string, error) {
	if part.Expr == nil {
		return part.Text, nil
	}
	val, err := part.Expr.Eval(scope)
	if err != nil {
		return "", err
	}
	text := value.Text(val)
	if text == "" {
		return "", part.Expr.Errorf("the value is empty, so files would overwrite one another; give it a default with ??")
	}
	var b strings.Builder
	for _, c := range []byte(text) {
		if c < ' ' || c == 0x7f || c == '\\' || c == '/' && !part.Raw {
			fmt.Fprintf(&b, "%%%02X", c)
		} else {
			b.WriteByte(c)
		}
	}
	return b.String(), nil
}
