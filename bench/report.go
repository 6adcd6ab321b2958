package main

import (
	"fmt"
	"io"
	"runtime"
	"slices"

	"crawlrun/internal/xslices"
)

// report prints the medians of each side's samples.
func report(w io.Writer, title string, sides []side, samples [][]sample) {
	fmt.Fprintf(w, "### %s\n\nMedians; runs: %d; cores: %d, shared with the servers. Ratios are a page's, to the first row.\n\n", title, len(samples[0]), runtime.NumCPU())
	fmt.Fprintln(w, "| Side | Pages | Wall s | Range | CPU s | Peak MB | Pages/s | µs a page | Speed ratio | CPU ratio |")
	fmt.Fprintln(w, "|---|--:|--:|--:|--:|--:|--:|--:|--:|--:|")
	var firstWall, firstCPU float64
	for i, s := range sides {
		pages := float64(s.pages)
		walls := sorted(samples[i], func(s sample) float64 { return s.wall.Seconds() })
		wall := median(walls)
		cpu := median(sorted(samples[i], func(s sample) float64 { return s.cpu.Seconds() }))
		peak := median(sorted(samples[i], func(s sample) float64 { return float64(s.peak) }))
		if i == 0 {
			firstWall, firstCPU = wall/pages, cpu/pages
		}
		fmt.Fprintf(w, "| %s | %d | %.3f | %.2f–%.2f | %.2f | %.0f | %.0f | %.0f | %.2f | %.2f |\n", s.name, s.pages,
			wall, walls[0], walls[len(walls)-1], cpu, peak/1e6, pages/wall, wall/pages*1e6, firstWall/(wall/pages), cpu/pages/firstCPU)
	}
	fmt.Fprintln(w)
	reportCosts(w, sides, samples)
}

func reportCosts(w io.Writer, sides []side, samples [][]sample) {
	var lines string
	for i, s := range sides {
		for j, c := range samples[i][0].costs {
			total := median(sorted(samples[i], func(s sample) float64 { return s.costs[j].total }))
			lines += fmt.Sprintf("| %s | %s | %.3f |\n", s.name, c.name, total/float64(s.pages))
		}
	}
	if lines != "" {
		fmt.Fprintf(w, "| Side | Cost | A page |\n|---|---|--:|\n%s\n", lines)
	}
}

func sorted(samples []sample, figure func(sample) float64) []float64 {
	figures := xslices.Map(samples, figure)
	slices.Sort(figures)
	return figures
}

func median(rising []float64) float64 {
	return (rising[(len(rising)-1)/2] + rising[len(rising)/2]) / 2
}
