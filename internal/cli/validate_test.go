package cli

import (
	"flag"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"
)

var update = flag.Bool("update", false, "rewrite the files that hold expected output")

// validated runs validate, and gives its exit code and all that it printed.
func validated(args ...string) (code int, output string) {
	var out strings.Builder
	code = Main(append([]string{"validate"}, args...), strings.NewReader(""), &out, &out)
	return code, out.String()
}

// expectValidation compares what validate prints with a file.
func expectValidation(t *testing.T, file string, wantCode int, args ...string) {
	t.Helper()
	code, got := validated(args...)
	if code != wantCode {
		t.Errorf("exit code %d, want %d", code, wantCode)
	}
	if *update {
		if err := os.WriteFile(file, []byte(got), 0o644); err != nil {
			t.Fatal(err)
		}
	}
	if want, err := os.ReadFile(file); err != nil || got != string(want) {
		t.Errorf("got:\n%s\nwant (%v):\n%s\nIf the change is meant, run go test ./internal/cli -update", got, err, want)
	}
}

// Each NAME.yaml has its messages in NAME.txt. Those named warn-* are legal.
func TestValidateMessages(t *testing.T) {
	t.Chdir("testdata/validate")
	specs, err := filepath.Glob("*.yaml")
	if err != nil || len(specs) == 0 {
		t.Fatalf("no specs: %v", err)
	}
	for _, spec := range specs {
		name, code := strings.TrimSuffix(spec, ".yaml"), exitUsage
		if strings.HasPrefix(name, "warn-") {
			code = exitDone
		}
		t.Run(name, func(t *testing.T) { expectValidation(t, name+".txt", code, spec) })
	}
}

func TestValidateGivesOneJSONArray(t *testing.T) {
	t.Chdir("testdata/validate")
	expectValidation(t, "together.json", exitUsage, "--json", "expr-chinese.yaml", "extends-both-wrong.yaml", "warn-unreachable.yaml")
}

// hugeSpec writes nearly 1 MB of fields, each of which reads some of 1,000 vars.
func hugeSpec(tb testing.TB, prefix string, readsPerField int) string {
	var spec strings.Builder
	spec.WriteString("start: https://shop.example.com/\nvars:\n")
	for i := range 1000 {
		fmt.Fprintf(&spec, "  v%d: %[1]d\n", i)
	}
	spec.WriteString("parsers:\n  p:\n    items:\n      i:\n        fields:\n")
	for field := 0; spec.Len() < 1_000_000; field++ {
		fmt.Fprintf(&spec, "          f%d:\n            expr: 0", field)
		for i := range readsPerField {
			fmt.Fprintf(&spec, "+%s%d", prefix, (field+i)%1000)
		}
		spec.WriteString("\n")
	}
	path := filepath.Join(tb.TempDir(), "huge.yaml")
	if err := os.WriteFile(path, []byte(spec.String()), 0o644); err != nil {
		tb.Fatal(err)
	}
	return path
}

func TestValidateStopsAtAFloodOfMistakes(t *testing.T) {
	code, output := validated(hugeSpec(t, "vars.w", 100))
	if n := strings.Count(output, "vars has no"); code != exitUsage || n != 500 || !strings.Contains(output, "the rest are not checked") {
		t.Errorf("exit code %d, with %d mistakes, ending:\n%s", code, n, output[max(0, len(output)-1000):])
	}
}

func BenchmarkValidateHugeSpec(b *testing.B) {
	for _, reads := range []int{1, 100} {
		b.Run(fmt.Sprint(reads, " reads a field"), func(b *testing.B) {
			path := hugeSpec(b, "vars.v", reads)
			for b.Loop() {
				if code, output := validated(path); code != exitDone {
					b.Fatal(output)
				}
			}
		})
	}
}
