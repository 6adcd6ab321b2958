package terminal

import (
	"context"
	"io"
	"log/slog"
	"slices"
	"strconv"
	"strings"
	"sync"
	"time"
)

// Options are the settings of both log handlers.
type Options struct {
	// Level is the least level that is written. Nil is Info.
	Level slog.Leveler
	// Redact removes secrets from each message, key and value. It may be nil.
	Redact func(string) string
	// Color is for NewHandler only; see WantsColor.
	Color bool
	// Dated makes NewHandler write the day before the time, for logs that are kept.
	Dated bool
}

func (o Options) withDefaults() Options {
	if o.Level == nil {
		o.Level = slog.LevelInfo
	}
	if o.Redact == nil {
		o.Redact = func(s string) string { return s }
	}
	return o
}

// NewHandler returns a handler that writes each record for people, in one Write:
//
//	14:03:07 WARN  host paused host=books.example reason="status 503"
func NewHandler(w io.Writer, opts Options) slog.Handler {
	return &handler{opts: opts.withDefaults(), mu: new(sync.Mutex), w: w}
}

type handler struct {
	opts Options
	mu   *sync.Mutex
	w    io.Writer

	group string // the open groups, each with a dot after it
	// attrs have their full keys. They are formatted for each record, so that
	// a secret learned later is removed from them too.
	attrs []slog.Attr
}

func (h *handler) Enabled(_ context.Context, level slog.Level) bool {
	return level >= h.opts.Level.Level()
}

func (h *handler) WithAttrs(attrs []slog.Attr) slog.Handler {
	child := *h
	child.attrs = flatten(slices.Clip(h.attrs), h.group, attrs...)
	return &child
}

func (h *handler) WithGroup(name string) slog.Handler {
	child := *h
	child.group = inGroup(h.group, name)
	return &child
}

func (h *handler) Handle(_ context.Context, r slog.Record) error {
	attrs := slices.Clip(h.attrs)
	r.Attrs(func(a slog.Attr) bool {
		attrs = flatten(attrs, h.group, a)
		return true
	})

	var b strings.Builder
	if !r.Time.IsZero() {
		layout := time.TimeOnly
		if h.opts.Dated {
			layout = time.DateTime
		}
		b.WriteString(Paint(h.opts.Color, faint, r.Time.Format(layout)) + " ")
	}
	level := r.Level.String()
	b.WriteString(Paint(h.opts.Color, levelColor(r.Level), level) + strings.Repeat(" ", max(1, 6-len(level))))
	b.WriteString(Safe(h.opts.Redact(r.Message)))
	for _, a := range attrs {
		b.WriteString(" " + Paint(h.opts.Color, faint, h.word(a.Key)+"=") + h.word(valueText(a.Value)))
	}
	b.WriteByte('\n')

	h.mu.Lock()
	defer h.mu.Unlock()
	_, err := io.WriteString(h.w, b.String())
	return err
}

// word quotes text that could otherwise be read as several attributes.
func (h *handler) word(s string) string {
	s = h.opts.Redact(s)
	if s == "" || strings.ContainsAny(s, ` "`) || Safe(s) != s {
		return strconv.Quote(s)
	}
	return s
}

func flatten(list []slog.Attr, group string, attrs ...slog.Attr) []slog.Attr {
	for _, a := range attrs {
		a.Value = a.Value.Resolve()
		switch {
		case a.Value.Kind() == slog.KindGroup:
			list = flatten(list, inGroup(group, a.Key), a.Value.Group()...)
		case a.Key != "" || a.Value.Any() != nil:
			list = append(list, slog.Attr{Key: group + a.Key, Value: a.Value})
		}
	}
	return list
}

func inGroup(group, name string) string {
	if name == "" {
		return group
	}
	return group + name + "."
}

func valueText(v slog.Value) string {
	switch x := v.Any().(type) {
	case time.Time:
		return x.Format(time.RFC3339)
	case []byte:
		return string(x)
	}
	return v.String()
}

// Select Graphic Rendition parameters.
const (
	faint  = "2"
	red    = "31"
	green  = "32"
	yellow = "33"
)

func levelColor(level slog.Level) string {
	switch {
	case level >= slog.LevelError:
		return red
	case level >= slog.LevelWarn:
		return yellow
	case level >= slog.LevelInfo:
		return green
	}
	return faint
}

// Paint wraps text in the escapes for a Select Graphic Rendition code, such as "31" for red, if on is set.
func Paint(on bool, code, text string) string {
	if !on || code == "" || text == "" {
		return text
	}
	return "\x1b[" + code + "m" + text + "\x1b[0m"
}
