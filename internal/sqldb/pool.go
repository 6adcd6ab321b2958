package sqldb

import (
	"context"
	"database/sql"
	"database/sql/driver"
	"errors"
	"fmt"
	"sync/atomic"
)

// errReadOnly is an outage once a run has begun, as a switchover passes through it.
var errReadOnly = errors.New("the server is read-only")

// keptIdle is how many unused connections a pool keeps.
const keptIdle = 2

// A primary keeps the pools of one DB on the server that takes its writes.
// After a switchover the old server's connections stay open, and still answer
// reads, with rows that are out of date. So a connection is used again only if
// its server is writable, and is the one that the newest connection reached.
type primary struct {
	// query gives a name for the server, and whether it is read-only.
	query string
	// replicaWillDo allows a new connection to a read-only server.
	replicaWillDo bool
	newest        atomic.Pointer[string]
}

func (p *primary) pool(c driver.Connector) *sql.DB {
	pool := sql.OpenDB(primaryConnector{c, p})
	pool.SetMaxIdleConns(keptIdle)
	return pool
}

// driverConn is all that database/sql looks for in a connection.
type driverConn interface {
	driver.Conn
	driver.ConnBeginTx
	driver.ConnPrepareContext
	driver.ExecerContext
	driver.QueryerContext
	driver.NamedValueChecker
	driver.SessionResetter
	driver.Validator
}

type primaryConnector struct {
	driver.Connector
	primary *primary
}

func (c primaryConnector) Connect(ctx context.Context) (driver.Conn, error) {
	raw, err := c.Connector.Connect(ctx)
	if err != nil {
		return nil, err
	}
	conn := primaryConn{raw.(driverConn), c.primary}
	server, readOnly, err := conn.ask(ctx)
	if err == nil && readOnly && !c.primary.replicaWillDo {
		err = errReadOnly
	}
	if err != nil {
		_ = raw.Close() // nothing was written
		return nil, err
	}
	c.primary.newest.Store(&server)
	return conn, nil
}

type primaryConn struct {
	driverConn
	primary *primary
}

// ResetSession is called each time that the connection is taken from its pool again.
func (c primaryConn) ResetSession(ctx context.Context) error {
	if err := c.driverConn.ResetSession(ctx); err != nil {
		return err
	}
	if server, readOnly, err := c.ask(ctx); err != nil || readOnly || server != *c.primary.newest.Load() {
		return driver.ErrBadConn
	}
	return nil
}

func (c primaryConn) ask(ctx context.Context) (server string, readOnly bool, err error) {
	rows, err := c.QueryContext(ctx, c.primary.query, nil)
	if err != nil {
		return "", false, err
	}
	defer rows.Close()
	row := make([]driver.Value, 2)
	if err := rows.Next(row); err != nil {
		return "", false, err
	}
	var flag sql.NullBool
	err = flag.Scan(row[1])
	return fmt.Sprintf("%s", row[0]), flag.Bool, err
}

// CloseIdle closes the connections that are not in use. Processes that wait for
// a crowded server must do so, or each could hold what another needs.
func (db *DB) CloseIdle() {
	for _, pool := range []*sql.DB{db.DB, db.fenced} {
		pool.SetMaxIdleConns(0)
		pool.SetMaxIdleConns(keptIdle)
	}
}
