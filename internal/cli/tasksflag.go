package cli

import (
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"crawlrun/internal/tasktable"
	"crawlrun/internal/xslices"
	"crawlrun/runner/crawl"
)

// addTasks adds --tasks, which turns a run into a retry of the rows that it names.
func (f *crawlFlags) addTasks(cmd *cobra.Command) {
	named := cmd.Flags().StringSlice("tasks", nil, "reopen the last run, and crawl just the task rows with these `IDS` again, such as 3,7,9")
	cmd.PreRunE = func(cmd *cobra.Command, args []string) error {
		if !cmd.Flags().Changed("tasks") {
			return nil
		}
		ids := slices.DeleteFunc(xslices.Map(*named, strings.TrimSpace), func(id string) bool { return id == "" })
		set, err := f.findSpecs(args)
		switch {
		case err != nil:
			return err
		case set.Several:
			return usagef("--tasks names rows of one spec's task table; give one spec")
		case len(ids) == 0:
			return usagef("--tasks needs the ids of task rows, as in --tasks 3,7,9")
		case len(ids) > tasktable.MaxNamed:
			return usagef("--tasks takes at most %d ids; for more, set their rows to state 0, and run without it", tasktable.MaxNamed)
		case f.opts.Fresh || f.opts.KeepAlive:
			return usagef("--tasks reopens the last run, once; leave out --fresh and --keep-alive")
		case f.replay || f.output != "" && f.opts.Limit > 0:
			return usagef("--tasks reopens the last run, which a trial cannot do; to look at one task, use `crawlrun try --task ID`")
		case cmd.Flag("role").Value.String() == string(crawl.RoleWorker):
			return usagef("--tasks is for the coordinator")
		}
		f.opts.Retry = &crawl.Retry{Tasks: ids}
		return nil
	}
}
