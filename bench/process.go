package main

import (
	"cmp"
	"context"
	"fmt"
	"io"
	"os"
	"os/exec"
	"runtime"
	"slices"
	"strings"
	"syscall"
	"time"

	"crawlrun/internal/testserver"
)

// command is a program to run. With no stdout, that stream joins its log.
type command struct {
	argv, env []string
	stdout    io.Writer
}

// child is a process that is killed when its context ends, or when this one dies.
type child struct {
	log    string
	exited chan struct{}
	// These are set once it has exited.
	used sample
	err  error
}

func (b *bench) start(ctx context.Context, c command) (*child, error) {
	log, err := os.CreateTemp(b.dir, "log")
	if err != nil {
		return nil, err
	}
	defer log.Close()
	cmd := exec.CommandContext(ctx, c.argv[0], c.argv[1:]...)
	cmd.Env = append(slices.DeleteFunc(os.Environ(), changesACrawl), c.env...)
	cmd.Stdout, cmd.Stderr = cmp.Or[io.Writer](c.stdout, log), log
	testserver.DieWithParent(cmd)
	began := time.Now()
	if err := cmd.Start(); err != nil {
		return nil, err
	}
	p := &child{log: log.Name(), exited: make(chan struct{})}
	b.children.Go(func() {
		defer close(p.exited)
		if err := cmd.Wait(); err != nil {
			p.err = p.explain(cmp.Or(context.Cause(ctx), err))
			return
		}
		state := cmd.ProcessState
		p.used = sample{wall: time.Since(began), cpu: state.UserTime() + state.SystemTime(), peak: peakBytes(state)}
	})
	return p, nil
}

// changesACrawl is true of variables that would tune a side, or send it to another server.
func changesACrawl(variable string) bool {
	name, _, _ := strings.Cut(strings.ToUpper(variable), "=")
	return name == "GOGC" || name == "GOMEMLIMIT" || strings.HasSuffix(name, "_PROXY") ||
		strings.HasPrefix(name, "CRAWLRUN_") || strings.HasPrefix(name, "COLLY_")
}

// peakBytes is never less than this process's own peak, which Linux passes on
// to a child. That is why answers are kept as a digest.
func peakBytes(state *os.ProcessState) int64 {
	peak := state.SysUsage().(*syscall.Rusage).Maxrss
	if runtime.GOOS == "darwin" {
		return peak
	}
	return peak << 10
}

// measure runs a command to its end.
func (b *bench) measure(ctx context.Context, c command) (sample, error) {
	p, err := b.start(ctx, c)
	if err != nil {
		return sample{}, err
	}
	<-p.exited
	return p.used, p.err
}

// await returns once ready gives nil.
func (p *child) await(ready func() error) error {
	if err := testserver.Await(ready, p.exited); err != nil {
		return p.explain(err)
	}
	return nil
}

// explain adds the end of the log to an error.
func (p *child) explain(err error) error {
	const shown = 2000
	output, _ := os.ReadFile(p.log)
	return fmt.Errorf("%w\n%s", err, output[max(0, len(output)-shown):])
}
