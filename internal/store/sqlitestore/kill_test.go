package sqlitestore

import (
	"bufio"
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"testing"
	"time"

	"crawlrun/internal/store"
	"crawlrun/internal/store/storetest"
	"crawlrun/internal/testserver"
)

const crawlerPath = "CRAWLRUN_TEST_STORE"

// TestMain turns the process into one that crawls a chain of pages until it is killed.
func TestMain(m *testing.M) {
	if path := os.Getenv(crawlerPath); path != "" {
		fmt.Println(crawlChain(path))
		os.Exit(1)
	}
	m.Run()
}

func TestKillsLoseAndRepeatNothing(t *testing.T) {
	s := open(t, filepath.Join(t.TempDir(), "store.db"))
	l, err := s.Lead(t.Context(), 0)
	must(t, err)
	must(t, l.Begin(t.Context(), store.Run{ID: "run", Open: true}))
	_, err = l.Seed(t.Context(), 1, []store.Seed{{Requests: storetest.Requests("0")}}, nil)
	must(t, err)
	must(t, l.Resign(t.Context()))

	for round := range 5 {
		cmd := exec.Command(os.Args[0])
		cmd.Env = append(os.Environ(), crawlerPath+"="+s.path)
		testserver.DieWithParent(cmd)
		output, err := cmd.StdoutPipe()
		must(t, err)
		must(t, cmd.Start())
		lines := bufio.NewScanner(output)
		for range 10 + 7*round {
			if !lines.Scan() || lines.Text() != "turn" {
				t.Fatalf("the crawler said %q", lines.Text())
			}
		}
		during, err := s.Snapshot(t.Context())
		must(t, errors.Join(err, cmd.Process.Kill()))
		_ = cmd.Wait() // it was killed
		after, err := s.Snapshot(t.Context())
		must(t, err)
		if !during.HasLeader || after.HasLeader || during.Pending != 1 || after.Pending != 1 {
			t.Fatalf("during: %+v\nafter: %+v", during, after)
		}
	}

	l, err = s.Lead(t.Context(), 0)
	must(t, err)
	entries, err := l.Peek(t.Context(), 1<<30, 1<<30)
	must(t, err)
	if len(entries) < 100 {
		t.Fatalf("only %d pages were committed", len(entries))
	}
	for i, e := range entries {
		if string(e.Items[0]) != strconv.Itoa(i) {
			t.Fatalf("entry %d is page %s", i, e.Items[0])
		}
	}
}

func crawlChain(path string) error {
	ctx := context.Background()
	s, err := Open(ctx, path, Options{})
	if err != nil {
		return err
	}
	if _, err := s.Lead(ctx, 0); err != nil {
		return err
	}
	for turn := (store.Turn{Worker: strconv.Itoa(os.Getpid()), Run: "run", Claim: 1, Lease: time.Hour}); ; turn.Seq++ {
		reply, err := s.Exchange(ctx, turn)
		if err != nil || len(reply.Leases) != 1 {
			return fmt.Errorf("leases %v: %w", reply.Leases, err)
		}
		n, _ := strconv.Atoi(string(reply.Leases[0].Payload))
		turn.Outcomes = []store.Outcome{storetest.Done(reply.Leases[0], storetest.Requests(strconv.Itoa(n+1))...)}
		fmt.Println("turn")
	}
}
