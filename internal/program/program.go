// Package program runs the programs that a spec names. No shell reads their
// arguments, so a value is always one argument.
package program

import (
	"bytes"
	"context"
	"fmt"
	"io"
	"os/exec"
	"path/filepath"
	"strings"
	"time"
)

// Command is a program with its arguments, and the folder that it runs in.
type Command struct {
	Argv []string
	Dir  string
}

// Check reports a program that cannot be found or run.
func (c Command) Check() error {
	name := c.Argv[0]
	if filepath.Base(name) != name && !filepath.IsAbs(name) {
		name = c.Dir + string(filepath.Separator) + name
	}
	_, err := exec.LookPath(name)
	return err
}

// Run waits for the program to exit. It gives the end of what the program printed, which
// an error holds too. stdin may be nil.
func (c Command) Run(ctx context.Context, stdin io.Reader) (said string, err error) {
	output := &tail{}
	cmd := exec.CommandContext(ctx, c.Argv[0], c.Argv[1:]...)
	cmd.Dir, cmd.Stdin, cmd.Stdout, cmd.Stderr, cmd.WaitDelay = c.Dir, stdin, output, output, time.Second
	err = cmd.Run()
	if said = strings.TrimSpace(string(output.kept)); err != nil {
		err = fmt.Errorf("%s: %s", c.Argv[0], strings.TrimSuffix(err.Error()+": "+said, ": "))
	}
	return said, err
}

// A tail keeps up to the last 2,000 bytes of what is written to it.
type tail struct{ kept []byte }

func (t *tail) Write(p []byte) (int, error) {
	t.kept = append(t.kept, p...)
	if extra := len(t.kept) - 2000; extra > 0 {
		// Whole lines go, so that no secret is left in part.
		_, t.kept, _ = bytes.Cut(t.kept[extra:], []byte("\n"))
	}
	return len(p), nil
}
