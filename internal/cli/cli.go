// Package cli is the command line: a file for each command.
//
// Data goes to standard output and all else to standard error. Whatever is
// printed about a spec's crawl is redacted and made safe for a terminal first.
package cli

import (
	"context"
	"errors"
	"fmt"
	"io"
	"log"
	"strings"

	"github.com/spf13/cobra"

	"crawlrun/internal/terminal"
)

// The exit codes.
const (
	exitDone        = 0
	exitCouldNotRun = 1
	exitUsage       = 2
	exitFailures    = 3
	exitInterrupted = 130
)

// An exit is an exit code, returned as an error by a command that has already printed its messages.
type exit int

func (e exit) Error() string { return fmt.Sprintf("exit code %d", int(e)) }

// A usageError is a mistake in the arguments that only a command can see.
type usageError struct{ error }

func usagef(format string, args ...any) error { return usageError{fmt.Errorf(format, args...)} }

// app is what the commands share.
type app struct {
	stdin          io.Reader
	stdout, stderr io.Writer
	logFlags       logFlags
	// redact hides the secrets of the spec that was last loaded.
	redact func(string) string
}

// Main runs one command line, and returns its exit code.
func Main(args []string, stdin io.Reader, stdout, stderr io.Writer) int {
	// net/http would print a site's unsolicited responses, which may hold secrets.
	log.SetOutput(io.Discard)
	a := &app{stdin: stdin, stdout: stdout, stderr: stderr, redact: func(s string) string { return s }}
	root := a.rootCommand()
	root.SetArgs(args)
	root.SetIn(stdin)
	root.SetOut(stdout)
	root.SetErr(stderr)
	parsed := false
	root.PersistentPreRun = func(*cobra.Command, []string) { parsed = true }

	cmd, err := root.ExecuteContextC(context.Background())
	if err == nil {
		return exitDone
	}
	if code, ok := errors.AsType[exit](err); ok {
		return int(code)
	}
	a.complain(err)
	if _, usage := errors.AsType[usageError](err); usage || !parsed {
		if !a.logFlags.json {
			fmt.Fprintf(stderr, "See `%s --help`.\n", cmd.CommandPath())
		}
		return exitUsage
	}
	return exitCouldNotRun
}

func (a *app) complain(err error) {
	if a.logFlags.json {
		a.newConsole().log.Error(err.Error())
		return
	}
	lines := strings.Split(strings.TrimSpace(a.redact(err.Error())), "\n")
	for i, line := range lines {
		lines[i] = terminal.Safe(strings.TrimLeft(line, "\t"))
	}
	fmt.Fprintln(a.stderr, "crawlrun: "+strings.Join(lines, "\n  "))
}

func (a *app) rootCommand() *cobra.Command {
	root := &cobra.Command{
		Use:   "crawlrun",
		Short: "Run crawlers that are written as YAML specs",
		Long: `crawlrun runs crawlers that are written as YAML specs, on a laptop or on a fleet.

Exit codes: 0 done; 1 could not run, or stopped by a rule; 2 bad spec or usage;
3 finished with failures or a failed check; 130 interrupted.`,
		Example: `  crawlrun learn books.yaml https://books.example/7 title="Knots" price=12.50
  crawlrun init books
  crawlrun validate books.yaml
  crawlrun try books.yaml
  crawlrun test books.yaml
  crawlrun run books.yaml -o books.csv`,
		Version:       version(),
		SilenceErrors: true,
		SilenceUsage:  true,
	}
	root.AddCommand(
		a.initCommand(),
		a.learnCommand(),
		a.tryCommand(),
		a.runCommand(),
		a.validateCommand(),
		a.testCommand(),
		a.statusCommand(),
		a.failedCommand(),
		a.retryCommand(),
		a.acceptCommand(),
		a.resetCommand(),
		a.schemaCommand(),
		a.versionCommand(),
	)
	return root
}
