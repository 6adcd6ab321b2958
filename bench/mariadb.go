package main

import (
	"context"
	"database/sql"
	"fmt"
	"os"
	"os/exec"
	"slices"
	"strings"

	_ "github.com/go-sql-driver/mysql"

	"crawlrun/internal/testserver"
)

const (
	database = "bench"
	// insertSize is how many tasks one statement adds.
	insertSize = 5_000
)

type sqlServer struct {
	url string
	// db has one connection, so that USE lasts.
	db *sql.DB
}

// startMariaDB runs a server with default settings, which sync each commit, until ctx ends.
func (b *bench) startMariaDB(ctx context.Context) (*sqlServer, error) {
	dir, err := os.MkdirTemp(b.dir, "sql")
	if err != nil {
		return nil, err
	}
	program, err := exec.LookPath("mariadbd")
	if err != nil {
		program = "/usr/sbin/mariadbd" // Debian has it on root's PATH only
	}
	at, args, err := testserver.InstallMySQL(ctx, program, dir)
	if err != nil {
		return nil, err
	}
	server, err := b.start(ctx, command{argv: slices.Concat([]string{program}, args, []string{"--userstat"})})
	if err != nil {
		return nil, err
	}
	db, err := sql.Open("mysql", "root@unix("+at.Socket+")/")
	if err != nil {
		return nil, err
	}
	db.SetMaxOpenConns(1)
	context.AfterFunc(ctx, func() { _ = db.Close() })
	return &sqlServer{"mysql://root@" + at.Addr() + "/" + database, db}, server.await(func() error { return db.PingContext(ctx) })
}

// reset leaves a database that has only a task for each answer.
func (s *sqlServer) reset(ctx context.Context, p batchProfile, right rows) error {
	for _, statement := range []string{
		"drop database if exists " + database, "create database " + database + " character set utf8mb4", "use " + database, p.Create,
	} {
		if _, err := s.db.ExecContext(ctx, statement); err != nil {
			return fmt.Errorf("%s: %w", statement, err)
		}
	}
	var ids []any
	if err := right(func(r row) { ids = append(ids, fmt.Sprint(r["id"])) }); err != nil {
		return err
	}
	for some := range slices.Chunk(ids, insertSize) {
		if _, err := s.db.ExecContext(ctx, "insert into "+p.Tasks+" (id) values (?)"+strings.Repeat(",(?)", len(some)-1), some...); err != nil {
			return err
		}
	}
	return nil
}

// usage is how many statements clients have sent so far, BEGIN and COMMIT
// included, and the seconds that those took, syncs included.
func (s *sqlServer) usage(ctx context.Context) (statements, busy float64, err error) {
	err = s.db.QueryRowContext(ctx, `select variable_value, (select sum(busy_time) from information_schema.user_statistics)
		from information_schema.global_status where variable_name = 'QUESTIONS'`).Scan(&statements, &busy)
	return statements, busy, err
}

func (s *sqlServer) items(ctx context.Context, p batchProfile) rows {
	pairs := make([]string, len(p.Columns))
	for i, column := range p.Columns {
		pairs[i] = fmt.Sprintf("'%s', `%[1]s`", column)
	}
	return func(each func(row)) error {
		found, err := s.db.QueryContext(ctx, "select json_object("+strings.Join(pairs, ", ")+") from "+p.Items)
		if err != nil {
			return err
		}
		defer found.Close()
		for found.Next() {
			var text string
			if err := found.Scan(&text); err != nil {
				return err
			}
			if err := decodeRows(strings.NewReader(text), each); err != nil {
				return err
			}
		}
		return found.Err()
	}
}

func (s *sqlServer) allDone(ctx context.Context, p batchProfile) error {
	var open int
	err := s.db.QueryRowContext(ctx, "select count(*) from "+p.Tasks+" where state <> 1").Scan(&open)
	if err == nil && open > 0 {
		return fmt.Errorf("%d tasks are not in state 1", open)
	}
	return err
}
