package dashboard

import (
	"fmt"
	"math"
	"slices"
	"strconv"
	"strings"
	"time"

	"crawlrun/internal/report"
)

// The size of a plot's viewBox in page.html.
const plotWidth, plotHeight = 1000, 100

// A plot is rates over time, as steps: each is the mean between two points.
type plot struct {
	Title  string
	Series []series
	// The labels of the axes, from the top and from the left.
	Y, X []string
}

type series struct {
	Name string
	// Path is the line, in SVG, without what closes it into an area.
	Path  string
	rates []float64
}

func plots(points []point) []plot {
	return []plot{
		newPlot("Pages a second", points, newSeries("pages", points, time.Second, func(p point) int64 { return p.pages })),
		newPlot("Errors a minute", points,
			newSeries("retries", points, time.Minute, func(p point) int64 { return p.retries }),
			newSeries("failures", points, time.Minute, func(p point) int64 { return p.failures })),
	}
}

func newSeries(name string, points []point, unit time.Duration, count func(point) int64) series {
	s := series{Name: name}
	for i := 1; i < len(points); i++ {
		from, to := points[i-1], points[i]
		s.rates = append(s.rates, float64(count(to)-count(from))*float64(unit)/float64(to.at.Sub(from.at)))
	}
	return s
}

func newPlot(title string, points []point, all ...series) plot {
	p := plot{Title: title}
	if len(points) < 2 {
		return p
	}
	peak := 0.0
	for _, s := range all {
		peak = max(peak, slices.Max(s.rates))
	}
	top := roundUp(peak)
	began := points[0].at
	span := points[len(points)-1].at.Sub(began)
	for _, s := range all {
		var path strings.Builder
		for i, rate := range s.rates {
			fmt.Fprintf(&path, "V%.1fH%.1f", plotHeight*(1-rate/top), plotWidth*float64(points[i+1].at.Sub(began))/float64(span))
		}
		s.Path = fmt.Sprintf("M0 %.1f%s", plotHeight*(1-s.rates[0]/top), &path)
		p.Series = append(p.Series, s)
	}
	p.Y = []string{axisLabel(top), axisLabel(top / 2), "0"}
	layout := time.TimeOnly
	if span > 12*time.Hour {
		layout = "Jan 2 15:04"
	}
	for _, at := range []time.Duration{0, span / 2, span} {
		p.X = append(p.X, began.Add(at).Local().Format(layout))
	}
	return p
}

// roundUp gives the top of an axis: a round number, whose half is round too.
func roundUp(peak float64) float64 {
	if peak == 0 {
		return 2
	}
	power := math.Pow(10, math.Floor(math.Log10(peak)))
	for _, factor := range []float64{1, 1.2, 1.6, 2, 3, 4, 6, 8} {
		if factor*power >= peak {
			return factor * power
		}
	}
	return 10 * power
}

func axisLabel(v float64) string {
	if v >= 10 {
		return report.Number(int64(math.Round(v)))
	}
	return strconv.FormatFloat(v, 'g', 2, 64)
}
