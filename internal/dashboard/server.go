// Package dashboard serves a crawl's status page, metrics and health check.
//
// It only reads, and only from the store, so every process of a fleet shows the
// whole crawl. However many clients ask, the store is read at most once a second
// for them, and once every two seconds for the plots. Text from sites is redacted
// and passed through terminal.Safe before it is escaped as HTML or as a label.
package dashboard

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"net"
	"net/http"
	"sync"
	"time"
)

const (
	clientTimeout = 10 * time.Second
	idleTimeout   = time.Minute
	maxHeader     = 64 << 10

	contentPolicy = "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self'; connect-src 'self'; " +
		"base-uri 'none'; form-action 'none'; frame-ancestors 'none'"
)

// Start serves, and logs where. stop returns once the store is no longer read.
func Start(address Address, crawl Crawl, log *slog.Logger) (stop func(), err error) {
	listener, err := address.listen()
	if err != nil {
		return nil, err
	}
	local := listener.Addr().(*net.TCPAddr).IP.IsLoopback()
	ctx, cancel := context.WithCancel(context.Background())
	w := &watcher{Crawl: crawl, ctx: ctx}
	server := &http.Server{
		Handler:     guard(routes(w), local),
		ReadTimeout: clientTimeout, WriteTimeout: clientTimeout, IdleTimeout: idleTimeout, MaxHeaderBytes: maxHeader,
		ErrorLog: slog.NewLogLogger(log.Handler(), slog.LevelWarn),
	}
	var running sync.WaitGroup
	running.Go(w.sample)
	running.Go(func() {
		if err := server.Serve(listener); !errors.Is(err, http.ErrServerClosed) {
			log.Error("the status page has stopped", "error", err)
		}
	})
	log.Info("serving the status page", "url", "http://"+listener.Addr().String()+"/")
	if !local {
		log.Warn("the status page has no login: whoever can reach this address can read it")
	}
	return func() {
		cancel()
		_ = server.Close() // no answer is worth waiting for
		running.Wait()
	}, nil
}

func routes(w *watcher) http.Handler {
	mux := http.NewServeMux()
	mux.Handle("GET /{$}", newStatusPage(w))
	mux.Handle("GET /assets/{file}", http.FileServerFS(assets))
	mux.Handle("GET /metrics", newMetrics(w))
	mux.HandleFunc("GET /healthz", func(out http.ResponseWriter, _ *http.Request) {
		if err := w.latest().err; err != nil {
			http.Error(out, "the store cannot be read: "+w.text(err.Error()), http.StatusServiceUnavailable)
			return
		}
		fmt.Fprintln(out, "ok")
	})
	return mux
}

// guard refuses other Host names when listening on loopback. Otherwise a site open in the operator's
// browser could read the page by pointing its own name at 127.0.0.1.
func guard(next http.Handler, local bool) http.Handler {
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		header := w.Header()
		header.Set("Content-Security-Policy", contentPolicy)
		header.Set("X-Content-Type-Options", "nosniff")
		header.Set("Cache-Control", "no-store")
		if local && !namesLoopback(r.Host) {
			http.Error(w, "this server answers only to localhost and loopback addresses; --listen HOST:PORT serves others", http.StatusForbidden)
			return
		}
		next.ServeHTTP(w, r)
	})
}
