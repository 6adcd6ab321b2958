package terminal

import (
	"encoding/json"
	"fmt"
	"io"
	"log/slog"
	"os"
	"unicode/utf8"

	"golang.org/x/term"
)

// NewJSONHandler returns slog's JSON handler with secrets removed. Numbers,
// booleans, times and groups keep their types. Any other value is written as
// its text, so that nothing inside it escapes Redact.
func NewJSONHandler(w io.Writer, opts Options) slog.Handler {
	opts = opts.withDefaults()
	replace := func(groups []string, a slog.Attr) slog.Attr {
		if isStamp(groups, a) {
			return a
		}
		text := valueText(a.Value)
		if clean := opts.Redact(text); clean != text || a.Value.Kind() == slog.KindAny && a.Value.Any() != nil {
			a.Value = slog.StringValue(clean)
		}
		if len(groups) > 0 || a.Key != slog.MessageKey {
			a.Key = opts.Redact(a.Key)
		}
		return a
	}
	return slog.NewJSONHandler(jsonEscaper{w}, &slog.HandlerOptions{Level: opts.Level, ReplaceAttr: replace})
}

// NewJSONEncoder returns an encoder of JSON Lines whose output is safe to print on a terminal.
func NewJSONEncoder(w io.Writer) *json.Encoder {
	encoder := json.NewEncoder(jsonEscaper{w})
	encoder.SetEscapeHTML(false)
	return encoder
}

// GuardJSON returns w or, if that is a terminal, a writer that escapes in JSON what the terminal would obey.
func GuardJSON(w io.Writer) io.Writer {
	if f, ok := w.(*os.File); ok && term.IsTerminal(int(f.Fd())) {
		return jsonEscaper{w}
	}
	return w
}

// isStamp reports whether a is the record's time or level, which log readers rely on.
func isStamp(groups []string, a slog.Attr) bool {
	_, isLevel := a.Value.Any().(slog.Level)
	return len(groups) == 0 && (isLevel && a.Key == slog.LevelKey || a.Value.Kind() == slog.KindTime && a.Key == slog.TimeKey)
}

// jsonEscaper escapes what JSON allows in a string but a terminal obeys.
// It is handed whole records of valid UTF-8.
type jsonEscaper struct{ w io.Writer }

func (e jsonEscaper) Write(record []byte) (int, error) {
	out := make([]byte, 0, len(record))
	for _, r := range string(record) {
		if r != '\n' && isControl(r) {
			out = fmt.Appendf(out, `\u%04x`, r)
		} else {
			out = utf8.AppendRune(out, r)
		}
	}
	if _, err := e.w.Write(out); err != nil {
		return 0, err
	}
	return len(record), nil
}
