package runner

import (
	"context"
	"log/slog"
	"strings"
	"sync"

	"crawlrun/internal/store"
)

const (
	loudFailures   = 3
	maxLoudReasons = 100
)

// A failureLog warns of the first few failures of each reason. The rest are
// logged at debug level, and counted in the summary.
type failureLog struct {
	log  *slog.Logger
	mu   sync.Mutex
	seen map[string]int
}

func (l *failureLog) report(f store.Failure, whereKey, where string) {
	l.mu.Lock()
	level := slog.LevelDebug
	if n, known := l.seen[f.Reason]; n < loudFailures && (known || len(l.seen) < maxLoudReasons) {
		l.seen[f.Reason]++
		level = slog.LevelWarn
	}
	l.mu.Unlock()
	var attrs []slog.Attr
	if !strings.Contains(f.Message, where) {
		attrs = append(attrs, slog.String(whereKey, where))
	}
	l.log.LogAttrs(context.Background(), level, "failed: "+f.Message, attrs...)
}
