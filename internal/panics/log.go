package panics

import "log/slog"

// Log calls work that a crawl can do without, and logs its panic under message.
func Log(log *slog.Logger, message string, work func()) {
	if err := Catch(func() error { work(); return nil }); err != nil {
		log.Error(message, "error", err)
	}
}
