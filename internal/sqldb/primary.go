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

// A primary keeps the connections to one address on the server that takes its writes.
// After a switchover the old server's connections stay open, and still answer
// reads, with rows that are out of date. So a connection is used again only if
// its server is writable, and is the one that the newest connection reached.
type primary struct {
	// replicaWillDo allows a new connection to a read-only server.
	replicaWillDo bool
	newest        atomic.Pointer[string]
}

// follow makes connections that keep to the primary. query gives a name for the server, and whether it is read-only.
func (p *primary) follow(c driver.Connector, query string) driver.Connector {
	return primaryConnector{c, p, query}
}

type primaryConnector struct {
	driver.Connector
	primary *primary
	query   string
}

func (c primaryConnector) Connect(ctx context.Context) (driver.Conn, error) {
	raw, err := c.Connector.Connect(ctx)
	if err != nil {
		return nil, err
	}
	conn := primaryConn{raw.(driverConn), raw.(driver.NamedValueChecker), c}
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
	driver.NamedValueChecker
	from primaryConnector
}

// ResetSession is called each time that the connection is used again.
func (c primaryConn) ResetSession(ctx context.Context) error {
	if err := c.driverConn.ResetSession(ctx); err != nil {
		return err
	}
	if server, readOnly, err := c.ask(ctx); err != nil || readOnly || server != *c.from.primary.newest.Load() {
		return driver.ErrBadConn
	}
	return nil
}

func (c primaryConn) ask(ctx context.Context) (server string, readOnly bool, err error) {
	rows, err := c.QueryContext(ctx, c.from.query, nil)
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
