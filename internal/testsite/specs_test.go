package testsite

import (
	"testing"

	"crawlrun/schema"
)

func TestSpecsLoad(t *testing.T) {
	const base = "http://127.0.0.1:1"
	for name, src := range map[string]string{"shelves": ShelvesSpec, "api": APISpec, "stocktake": BatchSpec} {
		spec, diags := schema.Parse("spec.yaml", []byte(src), schema.Options{Vars: map[string]string{"base": base}})
		if len(diags.List) > 0 || spec.Name != name || spec.Globals.Vars["base"] != base {
			t.Errorf("%s: %v", name, diags.List)
		}
	}
}
