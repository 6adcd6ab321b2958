package sinks

import (
	"path/filepath"
	"strings"

	"crawlrun/internal/eval"
	"crawlrun/schema"
)

// filePath is where a file sink writes.
type filePath struct {
	fixed    string
	readsRun bool
}

func compilePath(_ *schema.Spec, src schema.Template, diags *schema.Diagnostics) *filePath {
	if strings.Contains(src.Value, "${{") {
		diags.Errorf(src.Pos, "a file's path cannot hold a placeholder")
	}
	return &filePath{fixed: src.Value}
}

func (p *filePath) render(dir string, _ eval.Run) (string, error) {
	if filepath.IsAbs(p.fixed) {
		return p.fixed, nil
	}
	return filepath.Join(dir, p.fixed), nil
}
