// Package dashboard serves the status page, metrics and health check of one crawl, or of a Board of them.
//
// It only reads, and only from the store, so every process of a fleet shows the
// whole crawl. However many clients ask, the store is read at most once a second
// for them, and once every two seconds for the plots. A Board reads nothing until someone looks.
// Text from sites is redacted and passed through terminal.Safe before it is escaped as HTML or as a label.
package dashboard

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"net"
	"net/http"
	"strings"
	"sync"
	"time"

	"crawlrun/internal/report"
	"crawlrun/internal/specset"
	"crawlrun/internal/store"
	"crawlrun/internal/terminal"
	"crawlrun/runner/crawl"
)

const (
	clientTimeout = 10 * time.Second
	idleTimeout   = time.Minute
	maxHeader     = 64 << 10

	contentPolicy = "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self'; connect-src 'self'; " +
		"base-uri 'none'; form-action 'none'; frame-ancestors 'none'"
)

// Start serves one crawl, and logs where. stop returns once the store is no longer read.
func Start(address Address, plan *crawl.Plan, st store.Store, log *slog.Logger) (stop func(), err error) {
	ctx, cancel := context.WithCancel(context.Background())
	w := &watcher{plan: plan, ctx: ctx, store: func(_ context.Context, use func(store.Store) error) error { return use(st) }}
	stopServer, err := serve(address, routes(w, nil), log)
	if err != nil {
		cancel()
		return nil, err
	}
	var sampling sync.WaitGroup
	sampling.Go(func() { w.sample(func(store.Snapshot) bool { return true }) })
	return func() {
		cancel()
		stopServer()
		sampling.Wait()
	}, nil
}

func serve(address Address, handler http.Handler, log *slog.Logger) (stop func(), err error) {
	listener, err := address.listen()
	if err != nil {
		return nil, err
	}
	local := listener.Addr().(*net.TCPAddr).IP.IsLoopback()
	server := &http.Server{
		Handler:     guard(handler, local),
		ReadTimeout: clientTimeout, WriteTimeout: clientTimeout, IdleTimeout: idleTimeout, MaxHeaderBytes: maxHeader,
		ErrorLog: slog.NewLogLogger(log.Handler(), slog.LevelWarn),
	}
	var running sync.WaitGroup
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
		_ = server.Close() // no answer is worth waiting for
		running.Wait()
	}, nil
}

// routes serves one spec. onBoard is nil unless it is one of several.
func routes(w *watcher, onBoard func() sight) http.Handler {
	look := onBoard
	if look == nil {
		look = func() sight { return see(specset.Spec{Path: w.plan.Spec.Path, Plan: w.plan}, w.plan.Spec.Name, w) }
	}
	mux := commonRoutes(func() []sight { return []sight{look()} })
	mux.Handle("GET /{$}", newStatusPage(w, look, onBoard != nil))
	return mux
}

func commonRoutes(look func() []sight) *http.ServeMux {
	mux := http.NewServeMux()
	mux.Handle("GET /assets/{file}", http.FileServerFS(assets))
	mux.Handle("GET /metrics", newMetrics(look))
	mux.HandleFunc("GET /healthz", func(out http.ResponseWriter, _ *http.Request) { health(out, look()) })
	return mux
}

// health goes by the stores alone. A supervisor restarts what is unhealthy, and no restart mends a spec or a site.
func health(out http.ResponseWriter, sights []sight) {
	var faults []string
	for _, s := range sights {
		if s.line.State != report.StoreDown {
			continue
		}
		fault := storeDown + s.watcher.text(s.err.Error())
		if len(sights) > 1 {
			fault = terminal.Safe(s.line.Name) + ": " + fault
		}
		faults = append(faults, fault)
	}
	if len(faults) > 0 {
		http.Error(out, strings.Join(faults, "\n"), http.StatusServiceUnavailable)
		return
	}
	fmt.Fprintln(out, "ok")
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
