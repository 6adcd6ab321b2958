package terminal

import (
	"encoding/json"
	"errors"
	"fmt"
	"log/slog"
	"math/rand/v2"
	"net/url"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"testing"
	"testing/slogtest"
	"time"
	"unicode/utf8"
)

func TestSafe(t *testing.T) {
	for in, want := range map[string]string{
		`茶 "é" C:\dir 👩‍🔬`:           `茶 "é" C:\dir 👩‍🔬`,
		"\x1b]0;title\a\x1b[2J":      `\x1b]0;title\a\x1b[2J`,
		"a\r\nb\tc\x00\x7f":          `a\r\nb\tc\x00\x7f`,
		"\u009b31m\u202egpj\u2066":   `\u009b31m\u202egpj\u2066`,
		"\xff\xe8\x8c\ufffd\u2028ok": `\xff\xe8\x8c` + "\ufffd" + `\u2028ok`,
	} {
		if got := Safe(in); got != want {
			t.Errorf("Safe(%q) = %q, want %q", in, got, want)
		}
	}
}

func TestAnyTextGivesOneSafeLine(t *testing.T) {
	random := rand.New(rand.NewPCG(3, 4))
	pieces := []string{"\x1b", "\n", "\r", "\x7f", "\xc2", "\x9b", "\u202e", "\u200f", "茶", " ", `"`, `\`, "a"}
	for range 500 {
		var text string
		for range random.IntN(8) {
			text += pieces[random.IntN(len(pieces))]
		}
		var human, machine strings.Builder
		slog.New(slog.NewMultiHandler(NewHandler(&human, Options{}), NewJSONHandler(&machine, Options{}))).Info(text, "k"+text, text)
		for _, out := range []string{Safe(text) + "\n", human.String(), machine.String()} {
			if line, ended := strings.CutSuffix(out, "\n"); !ended || !utf8.ValidString(line) || strings.ContainsAny(line, "\x1b\n\r\x7f\u009b\u202e\u200f") {
				t.Fatalf("%q gave %q", text, out)
			}
		}
		var record struct{ Msg string }
		if err := json.Unmarshal([]byte(machine.String()), &record); err != nil || record.Msg != string([]rune(text)) {
			t.Fatalf("%q came back from JSON as %q, %v", text, record.Msg, err)
		}
	}
}

func TestFormat(t *testing.T) {
	r := slog.NewRecord(time.Date(2025, 1, 2, 14, 3, 7, 0, time.UTC), slog.LevelWarn, "host paused", 0)
	r.Add("reason", "status 503", "wait", 1500*time.Millisecond, "url", "/a?b=c", "note", "")
	for color, want := range map[bool]string{
		false: `14:03:07 WARN  host paused reason="status 503" wait=1.5s url=/a?b=c note=""` + "\n",
		true:  "\x1b[2m14:03:07\x1b[0m \x1b[33mWARN\x1b[0m  host paused \x1b[2mreason=\x1b[0m",
	} {
		var out strings.Builder
		if err := NewHandler(&out, Options{Color: color}).Handle(t.Context(), r); err != nil || !strings.HasPrefix(out.String(), want) {
			t.Errorf("got %q, %v", out.String(), err)
		}
	}
}

func TestLevel(t *testing.T) {
	var out strings.Builder
	slog.New(NewHandler(&out, Options{})).Debug("hidden")
	slog.New(NewJSONHandler(&out, Options{Level: slog.LevelError})).Warn("hidden")
	slog.New(NewHandler(&out, Options{Level: slog.LevelDebug})).Debug("shown")
	if got := out.String(); strings.Contains(got, "hidden") || !strings.HasSuffix(got, " DEBUG shown\n") {
		t.Errorf("got %q", got)
	}
}

func TestHandlerKeepsSlogsRules(t *testing.T) {
	var out strings.Builder
	slogtest.Run(t, func(*testing.T) slog.Handler {
		out.Reset()
		return NewHandler(&out, Options{})
	}, func(*testing.T) map[string]any {
		record, words := map[string]any{}, strings.Fields(out.String())
		if strings.Contains(words[0], ":") {
			record[slog.TimeKey], words = words[0], words[1:]
		}
		record[slog.LevelKey], record[slog.MessageKey] = words[0], words[1]
		for _, word := range words[2:] {
			key, value, _ := strings.Cut(word, "=")
			put(record, key, value)
		}
		return record
	})
}

func put(record map[string]any, key, value string) {
	group, rest, nested := strings.Cut(key, ".")
	if !nested {
		record[key] = value
		return
	}
	if record[group] == nil {
		record[group] = map[string]any{}
	}
	put(record[group].(map[string]any), rest, value)
}

func TestSecretsAreRemovedEverywhere(t *testing.T) {
	const secret = "hush\"\n1"
	opts := Options{Redact: strings.NewReplacer(secret, "***", "hush-2", "***", "987654", "***").Replace}
	var human, machine strings.Builder
	log := slog.New(slog.NewMultiHandler(NewHandler(&human, opts), NewJSONHandler(&machine, opts)))
	log.With("early", secret).WithGroup("g").Error("at "+secret, secret, 1, "err", errors.New(secret), "bytes", []byte(secret),
		"list", []string{secret}, "url", &url.URL{Host: "hush-2"}, "pin", 987654, slog.Group("inner", "time", secret), "pages", 12)
	for _, out := range []string{human.String(), machine.String()} {
		if strings.Contains(out, "hush") || strings.Count(out, "***") != 9 {
			t.Errorf("got %s", out)
		}
	}
	if got := machine.String(); !strings.Contains(got, `"pages":12`) || !strings.Contains(got, `"level":"ERROR"`) {
		t.Errorf("types were lost: %s", got)
	}
}

// screen gives what a terminal shows after output.
func screen(output string) string {
	lines := strings.Split(output, "\n")
	for i, line := range lines {
		parts := strings.Split(line, eraseLine)
		lines[i] = parts[len(parts)-1]
	}
	return strings.Join(lines, "\n")
}

func TestLine(t *testing.T) {
	var out strings.Builder
	l := &Line{w: &out, columns: func() int { return 10 }}
	for i, step := range []struct {
		do   func()
		want string
	}{
		{func() { l.Set("0123456789abc") }, "012345678"},
		{func() { l.Set("茶馆里的地图") }, "茶馆里的"},
		{func() { l.Set("a\nb") }, `a\nb`},
		{func() { fmt.Fprint(l, "one\n") }, "one\n" + `a\nb`},
		{func() { fmt.Fprint(l, "tw") }, "one\ntw"},
		{func() { l.Set("7 pages") }, "one\ntw"},
		{func() { fmt.Fprint(l, "o\n") }, "one\ntwo\n7 pages"},
		{l.Clear, "one\ntwo\n"},
		{func() { fmt.Fprint(l, "end\n") }, "one\ntwo\nend\n"},
	} {
		if step.do(); screen(out.String()) != step.want {
			t.Fatalf("step %d shows %q, want %q", i, screen(out.String()), step.want)
		}
	}
}

func TestLineFromManyGoroutines(t *testing.T) {
	var out strings.Builder
	l := &Line{w: &out, columns: func() int { return defaultColumns }}
	var writers sync.WaitGroup
	for range 100 {
		writers.Go(func() { l.Set("status") })
		writers.Go(func() { fmt.Fprintln(l, "log") })
	}
	writers.Wait()
	if got := screen(out.String()); got != strings.Repeat("log\n", 100)+"status" {
		t.Errorf("got %q", got)
	}
}

func TestFileGetsNoStatus(t *testing.T) {
	f, err := os.Create(filepath.Join(t.TempDir(), "log"))
	if err != nil {
		t.Fatal(err)
	}
	defer f.Close()
	l := NewLine(f)
	l.Set("status")
	fmt.Fprintln(l, "log")
	l.Clear()
	if got, _ := os.ReadFile(f.Name()); string(got) != "log\n" || l.Live() || WantsColor(f) {
		t.Errorf("got %q", got)
	}
}

func TestWidth(t *testing.T) {
	for text, want := range map[string]int{"tea": 3, "茶ａ": 4, "e\u0301": 1, "1\u20dd": 1, "a\u200bb": 2} {
		if got := Width(text); got != want {
			t.Errorf("%q takes %d columns, want %d", text, got, want)
		}
	}
}
