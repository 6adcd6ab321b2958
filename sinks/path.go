package sinks

import (
	"path/filepath"

	"crawlrun/internal/eval"
	"crawlrun/internal/value"
	"crawlrun/schema"
)

// filePath is where a file sink writes: a template from the spec, or else a flag's path.
type filePath struct {
	template *eval.Template
	fixed    string
}

// compilePath leaves out now(), since a resumed run must find the same file.
func compilePath(spec *schema.Spec, src schema.Template, diags *schema.Diagnostics) *filePath {
	return &filePath{template: diags.Template(src, spec.Names(eval.Settings|eval.NameRun|eval.NameBatch))}
}

func (p *filePath) readsRun() bool {
	return p.template != nil && p.template.Uses()&(eval.NameRun|eval.NameBatch) != 0
}

func (p *filePath) render(dir string, run value.Run) (string, error) {
	if p.template == nil {
		return p.fixed, nil
	}
	path, err := p.template.Render(&eval.Scope{Run: run})
	if err != nil || filepath.IsAbs(path) {
		return path, err
	}
	return filepath.Join(dir, path), nil
}
