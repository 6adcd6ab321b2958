package cli

import (
	"encoding/json"
	"encoding/xml"
	"os"
	"strings"
	"testing"

	"github.com/jstemmer/go-junit-report/v2/junit"

	"crawlrun/internal/report"
)

const titleSpec = "start: https://a.example/\nparsers: {p: {items: {i: {fields: {t: h1}}}}}\n"

func inFolderOf(t *testing.T, files map[string]string) {
	t.Chdir(t.TempDir())
	for name, text := range files {
		if err := os.WriteFile(name, []byte(text), 0o644); err != nil {
			t.Fatal(err)
		}
	}
}

// expectCommand runs a command line, checks its exit code and messages, and gives its standard output.
func expectCommand(t *testing.T, line string, wantCode int, texts ...string) string {
	t.Helper()
	var stdout, stderr strings.Builder
	if code := Main(strings.Fields(line), strings.NewReader(""), &stdout, &stderr); code != wantCode {
		t.Errorf("%s: exit code %d, want %d\n%s", line, code, wantCode, &stderr)
	}
	for _, text := range texts {
		if all := stdout.String() + stderr.String(); !strings.Contains(all, text) {
			t.Errorf("%s: no %q in:\n%s", line, text, all)
		}
	}
	return stdout.String()
}

func TestAVarGoesToTheSpecsThatDeclareIt(t *testing.T) {
	inFolderOf(t, map[string]string{
		"base.yaml": "vars: {out: a}", "a.yaml": "extends: base.yaml\nsinks: [{file: '${{ vars.out }}.csv'}]\n" + titleSpec, "b.yaml": "sinks: [{file: b.csv}]\n" + titleSpec,
	})
	expectCommand(t, "validate .", exitDone, "base.yaml: passed over, as it is only a base", "2 specs: 2 ok")
	expectCommand(t, "validate . --var out=c", exitDone)
	expectCommand(t, "validate . --var out=b", exitUsage, "b.yaml:1:16: a.yaml and b.yaml would share the output b.csv", "a.yaml: ok")
	expectCommand(t, "validate . --var uot=b", exitUsage, "--var uot names no var of any")
	expectCommand(t, "validate b.yaml --var out=b", exitUsage, "--var out names no var of this spec")
}

func TestJUnit(t *testing.T) {
	tested := titleSpec + "tests:\n- {name: 'same <&>', file: same.html}\n- {name: changed, file: changed.html}\n"
	inFolderOf(t, map[string]string{"a.yaml": "start: [", "b.yaml": tested, "c.yaml": titleSpec, "same.html": "<h1>a</h1>", "changed.html": "<h1>a</h1>"})
	expectCommand(t, "test b.yaml --update", exitDone)
	for name, text := range map[string]string{"changed.html": "<meta charset=utf-8><h1>]]&gt;\x1b\uffff</h1>", "b.yaml": tested + "- {name: missing, file: gone.html}\n"} {
		if err := os.WriteFile(name, []byte(text), 0o644); err != nil {
			t.Fatal(err)
		}
	}
	expectCommand(t, "test b.yaml c.yaml", exitFailures)
	expectCommand(t, "test --junit a.yaml b.yaml", exitUsage, "--junit takes the file to write")
	expectCommand(t, "test . --junit out/report.xml", exitUsage, "1 passed, 2 failed, 1 spec with mistakes")

	var got junit.Testsuites
	data, err := os.ReadFile("out/report.xml")
	if err == nil {
		err = xml.Unmarshal(data, &got)
	}
	if err != nil || got.Tests != 4 || got.Failures != 1 || got.Errors != 2 || len(got.Suites) != 3 {
		t.Fatalf("%v:\n%s", err, data)
	}
	broken, tests := got.Suites[0].Testcases[0], got.Suites[1].Testcases
	if !strings.HasPrefix(broken.Error.Message, "a.yaml:1:") || tests[0].Name != "same <&>" || tests[0].Classname != "b.yaml" ||
		!strings.Contains(tests[1].Failure.Data, "]]>") || !strings.Contains(tests[2].Error.Message, "gone.html") {
		t.Errorf("got:\n%s", data)
	}
}

func TestStatusGivesEverySpecALine(t *testing.T) {
	t.Setenv("WORD", "s3cr3t-word")
	inFolderOf(t, map[string]string{
		"broken.yaml": "start: [", "new.yaml": "schedule: '0 3 * * *'\n" + titleSpec,
		"damaged.yaml": titleSpec, "damaged.db": strings.Repeat("not a store", 100),
		"unnamed.yaml": "queue: {redis: 'redis://:${{ env.WORD }}@${{ env.NO_SUCH_HOST }}'}\n" + titleSpec,
	})
	expectCommand(t, "status new.yaml damaged.yaml", exitDone)
	expectCommand(t, "status new.yaml damaged.yaml --state-dir .", exitCouldNotRun, "! damaged  store down", "the file is damaged", "Attention, 1 of 2 specs")
	var lines []report.Line
	printed := expectCommand(t, "status . --state-dir . --json", exitUsage, "NO_SUCH_HOST", "broken.yaml:1:")
	if err := json.Unmarshal([]byte(printed), &lines); err != nil || len(lines) != 4 || strings.Contains(printed, "s3cr3t") {
		t.Fatalf("%v:\n%s", err, printed)
	}
	for i, want := range []report.State{report.Broken, report.StoreDown, report.NeverRun, report.StoreDown} {
		if l := lines[i]; l.State != want || (len(l.Problems) == 0) != (want == report.NeverRun) || l.NextRun.IsZero() == (want == report.NeverRun) {
			t.Errorf("got %+v; want %s", l, want)
		}
	}
	if _, err := os.Stat(".crawlrun"); err == nil {
		t.Error("status made a state folder")
	}
}

func TestFilesThatAreNamedMayShareAnOutput(t *testing.T) {
	spec := "sinks: [{file: a.csv}]\n" + titleSpec
	inFolderOf(t, map[string]string{"dev.yaml": spec, "live.yaml": spec})
	expectCommand(t, "validate dev.yaml live.yaml", exitDone, "warning: dev.yaml and live.yaml would share the output a.csv")
	expectCommand(t, "validate .", exitUsage, "would share the output a.csv")
}

func TestAMistakeInABaseIsShownOnce(t *testing.T) {
	spec := "extends: base.yaml\n" + titleSpec
	inFolderOf(t, map[string]string{"base.yaml": "http: {rtae: 1/s}", "a.yaml": spec, "b.yaml": spec})
	expectCommand(t, "validate .", exitUsage, `unknown key "rtae"`, "b.yaml: has a mistake that is shown above", "2 with mistakes")
}
