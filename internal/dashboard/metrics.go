package dashboard

import (
	"net/http"
	"sync"
	"time"

	"github.com/prometheus/client_golang/prometheus"
	"github.com/prometheus/client_golang/prometheus/collectors"
	"github.com/prometheus/client_golang/prometheus/promhttp"

	"crawlrun/internal/report"
	"crawlrun/internal/runstate"
	"crawlrun/internal/store"
	"crawlrun/internal/terminal"
)

const (
	// maxReasons is how many reasons of one metric get a label of their own.
	maxReasons     = 30
	maxReasonRunes = 100
	otherReason    = "other"
)

// metrics makes its figures from the stores at each scrape.
type metrics func() []sight

func newMetrics(look func() []sight) http.Handler {
	registry := prometheus.NewRegistry()
	registry.MustRegister(metrics(look), collectors.NewProcessCollector(collectors.ProcessCollectorOpts{}))
	return promhttp.HandlerFor(registry, promhttp.HandlerOpts{})
}

// Describe declares nothing, since which metrics there are depends on the run.
func (metrics) Describe(chan<- *prometheus.Desc) {}

func (look metrics) Collect(ch chan<- prometheus.Metric) {
	for _, s := range look() {
		out := scrape{ch, prometheus.Labels{"spec": terminal.Safe(s.line.Name)}}
		out.gauge("needs_attention", "Whether status lists a problem for the spec.", truth(len(s.line.Problems) > 0))
		out.gauge("spec_broken", "Whether the spec's file, as it is now, cannot be used.", truth(s.broken))
		if s.line.State != report.Broken {
			out.gauge("store_up", "Whether the store could be read.", truth(s.err == nil))
		}
		if s.status == nil {
			continue
		}
		collectWork(out, s.status, s.watcher)
		collectQueue(out, s.status)
		collectProcesses(out, s.status)
		collectRun(out, s.status)
		collectLine(out, s.line)
	}
}

func collectLine(out scrape, l report.Line) {
	out.gauge("run_error", "Whether a live process could not carry out the last run.", truth(l.State == report.Failed))
	out.gauge("overdue", "Whether a run should have begun by now, or a batch have ended.", truth(l.Overdue))
	out.instant("next_run", "When the next run is due.", l.NextRun)
	if last := l.Last(); last != nil {
		out.instant("last_run_end", "When the last finished run ended.", last.Ended)
		out.gauge("last_run_passed", "Whether the last finished run passed, or was accepted.", truth(last.Passed()))
		out.gauge("last_run_items", "Items stored by the last finished run.", float64(last.Items))
	}
}

func collectWork(out scrape, s *report.Status, w *watcher) {
	out.counter("pages_total", "Pages done in this run.", s.Pages)
	for _, item := range s.Items {
		name := w.text(item.Name)
		out.counter("items_total", "Items stored in this run.", item.Count, "item", name)
		if item.Count == 0 {
			continue // a rate of nothing is not zero
		}
		for _, f := range item.Fields {
			out.gauge("field_fill_ratio", "The share of items in which the field has a value.", f.Rate, "item", name, "field", w.text(f.Field))
		}
	}
	for reason, n := range w.byLabel("retries", runstate.Groups(s.Counts)[runstate.Retried]) {
		out.counter("retries_total", "Retries in this run.", n, "reason", reason)
	}
	out.gauge("failed", "The size of the failed set.", float64(s.Failed))
	kinds := map[store.FailureKind][]runstate.Count{}
	for _, g := range s.Failures {
		kinds[g.Kind] = append(kinds[g.Kind], runstate.Count{Reason: g.Reason, N: g.Count})
	}
	for kind, counts := range kinds {
		for reason, n := range w.byLabel(string(kind), counts) {
			out.gauge("failures", "The failed set, by kind and reason.", float64(n), "kind", string(kind), "reason", reason)
		}
	}
}

// reasonLabels holds the reasons of each metric that have a label. None loses it, so no count moves between series.
type reasonLabels struct {
	mu       sync.Mutex
	byMetric map[string]map[string]bool
}

// byLabel sums counts by label, with at most maxReasons labels: sites and databases can give any number of reasons.
func (w *watcher) byLabel(metric string, counts []runstate.Count) map[string]int64 {
	labels := &w.reasons
	labels.mu.Lock()
	defer labels.mu.Unlock()
	if labels.byMetric == nil {
		labels.byMetric = map[string]map[string]bool{}
	}
	if labels.byMetric[metric] == nil {
		labels.byMetric[metric] = map[string]bool{}
	}
	known, sums := labels.byMetric[metric], map[string]int64{}
	for _, c := range counts {
		label := clip(maxReasonRunes, w.text(c.Reason))
		if known[label] || len(known) < maxReasons {
			known[label] = true
		} else {
			label = otherReason
		}
		sums[label] += c.N
	}
	return sums
}

func collectQueue(out scrape, s *report.Status) {
	for state, n := range map[string]int64{"ready": s.Pending - s.Leased - s.Delayed, "leased": s.Leased, "delayed": s.Delayed} {
		out.gauge("queue_requests", "Unfinished requests.", float64(n), "state", state)
	}
	out.gauge("outbox_entries", "Pages and task endings that wait to be stored.", float64(s.Outbox))
	out.gauge("outbox_bytes", "The size of the outbox.", float64(s.OutboxBytes))
	if t := s.Tasks; t != nil {
		for state, n := range map[string]int64{"open": t.Total - t.Done, "done": t.Done - t.Failed, "failed": t.Failed} {
			out.gauge("tasks", "Rows of the task table.", float64(n), "state", state)
		}
	}
}

func collectProcesses(out scrape, s *report.Status) {
	var workers, coordinators float64
	for _, p := range s.Processes {
		workers += truth(p.Worker != nil)
		coordinators += truth(p.Coordinator != nil)
	}
	out.gauge("workers", "Live workers.", workers)
	out.gauge("coordinators", "Live coordinators, standbys included.", coordinators)
	out.gauge("sink_down", "Whether a coordinator waits for a sink or database.", truth(s.SinkDown()))
}

func collectRun(out scrape, s *report.Status) {
	for _, state := range report.States {
		out.gauge("run_state", "1 for the state that the run is in.", truth(s.State == state), "state", string(state))
	}
	out.gauge("owed", "End hooks that are held back until the run passes.", float64(len(s.Owed)))
	out.gauge("failed_checks", "Checks that the finished run did not pass.", float64(len(s.FailedChecks)))
	out.instant("run_start", "When the run began.", s.Started)
	out.instant("run_expected_end", "When the run should end, at its present rate.", s.Finish)
	if s.Batch != nil {
		out.instant("batch_deadline", "When the batch is to be done.", s.Batch.Deadline)
	}
}

// A scrape collects metrics, with their labels as pairs of name and value.
type scrape struct {
	ch     chan<- prometheus.Metric
	common prometheus.Labels
}

func (s scrape) counter(name, help string, n int64, labels ...string) {
	s.put(prometheus.CounterValue, name, help, float64(n), labels)
}

func (s scrape) gauge(name, help string, value float64, labels ...string) {
	s.put(prometheus.GaugeValue, name, help, value, labels)
}

// instant adds a timestamp metric, unless the time is unknown.
func (s scrape) instant(name, help string, t time.Time) {
	if !t.IsZero() {
		s.gauge(name+"_timestamp_seconds", help, float64(t.Unix()))
	}
}

func (s scrape) put(kind prometheus.ValueType, name, help string, value float64, labels []string) {
	var names, values []string
	for i := 0; i < len(labels); i += 2 {
		names, values = append(names, labels[i]), append(values, labels[i+1])
	}
	s.ch <- prometheus.MustNewConstMetric(prometheus.NewDesc("crawlrun_"+name, help, names, s.common), kind, value, values...)
}

func truth(b bool) float64 {
	if b {
		return 1
	}
	return 0
}
