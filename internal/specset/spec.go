package specset

import "crawlrun/runner/crawl"

// Spec is one spec of a set, as its process knows it. Its texts hold no secret.
type Spec struct {
	Path string
	// Plan is nil if the spec has never loaded. It is another pointer whenever the spec has changed.
	Plan *crawl.Plan
	// LoadError says why the file, as it is now, cannot be used. With a Plan, an earlier version goes on.
	LoadError string
	// RunError says why this process could not carry out the spec's last run. It is empty once another is under way.
	RunError string
}
