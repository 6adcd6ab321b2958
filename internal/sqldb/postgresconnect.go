package sqldb

import (
	"cmp"
	"context"
	"database/sql"
	"database/sql/driver"
	"errors"
	"fmt"
	"io"
	"net"
	"path/filepath"
	"strings"
	"time"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgconn"
	"github.com/jackc/pgx/v5/stdlib"
)

const (
	// postgresMaxBytes is half of the longest message that a server reads.
	postgresMaxBytes      = 512 << 20
	postgresMaxArgs       = 65535
	postgresWrongPassword = "28P01"
	// The moment at which a server started tells it from its replicas, which share all else.
	postgresPrimaryQuery = `SELECT extract(epoch FROM pg_postmaster_start_time())::text, current_setting('transaction_read_only')::bool`
	// postgresSession makes values and types be written and read back exactly, a commit last through a crash, a
	// lock show the row as it is now, and a wait for a lock end, as it does in MySQL.
	postgresSession = `SET standard_conforming_strings = on; SET DateStyle = ISO; SET extra_float_digits = 3;
		SET array_nulls = on; SET bytea_output = hex; SET quote_all_identifiers = off;
		SET default_transaction_isolation = 'read committed';
		SELECT set_config('synchronous_commit', 'local', false) WHERE current_setting('synchronous_commit') = 'off';
		SELECT set_config('lock_timeout', '50s', false) WHERE current_setting('lock_timeout') = '0';`
	// postgresLease ends a session whose client has stopped sending, or receiving.
	postgresLease = "SET idle_in_transaction_session_timeout = %[1]d; SET tcp_user_timeout = %[1]d;"
)

func (d postgresDialect) open(ctx context.Context, t *target, at address, baseDir string, _ Options) (*DB, error) {
	db := &DB{Dialect: d, MaxBytes: postgresMaxBytes, MaxArgs: postgresMaxArgs, label: "postgres://" + cmp.Or(at.socket, at.host) + "/" + at.database}
	config, err := d.config(at, baseDir)
	if err != nil {
		return nil, fmt.Errorf("cannot connect to %s: %w", db, err)
	}
	session := postgresSession
	if at.searchPath != "" {
		session += "SELECT set_config('search_path', " + string(appendText(nil, at.searchPath)) + ", false);"
	}
	for _, password := range at.passwords {
		// With none in the URL, the driver has looked in PGPASSWORD and ~/.pgpass.
		config.Password = cmp.Or(password, config.Password)
		pool := t.pool.open(sessions{connector: d.connector(config, session, t), private: true})
		db.Zone, err = d.readZone(ctx, pool)
		_ = pool.Close() // nothing was written
		if postgresCode(err) != postgresWrongPassword {
			break
		}
	}
	if err != nil {
		return nil, d.explainConnect(db, at, err)
	}
	db.sessions = func(lease time.Duration) (plain, fenced sessions, err error) {
		plain.connector = d.connector(config, session, t)
		fenced.connector = d.connector(config, session+fmt.Sprintf(postgresLease, lease.Milliseconds()), t)
		return plain, fenced, nil
	}
	return db, nil
}

func (postgresDialect) connector(config *pgx.ConnConfig, session string, t *target) driver.Connector {
	return t.primary.follow(postgresConnector{stdlib.GetConnector(*config,
		// The pool asks its own question of each connection that it uses again.
		stdlib.OptionShouldPing(func(context.Context, stdlib.ShouldPingParams) bool { return false }),
	), session, config.TLSConfig != nil && config.Fallbacks == nil}, postgresPrimaryQuery)
}

func (postgresDialect) readZone(ctx context.Context, db *sql.DB) (Zone, error) {
	ctx, cancel := context.WithTimeout(ctx, connectLimit)
	defer cancel()
	var name string
	if err := db.QueryRowContext(ctx, "SHOW TimeZone").Scan(&name); err != nil {
		return nil, err
	}
	return probeZone(name, func(instants []int64) (walls []int64, err error) {
		var wall int64
		err = each(ctx, db, `SELECT extract(epoch FROM to_timestamp(t::bigint)::timestamp)::bigint
			FROM unnest(string_to_array(?, ' ')) WITH ORDINALITY u (t, n) ORDER BY n`,
			[]any{strings.Trim(fmt.Sprint(instants), "[]")}, []any{&wall}, func() { walls = append(walls, wall) })
		return walls, err
	})
}

func (postgresDialect) explainConnect(db *DB, at address, err error) error {
	switch {
	case postgresCode(err) == postgresWrongPassword:
		return userRefused(db, at)
	case postgresCode(err) == "3D000":
		return noDatabase(db, at)
	}
	return explainOutage(db, err)
}

func (postgresDialect) config(at address, baseDir string) (*pgx.ConnConfig, error) {
	host, port, _ := net.SplitHostPort(at.host)
	if at.socket != "" {
		// The driver wants the folder, and names the socket in it by the port.
		folder, number, _ := strings.Cut(at.socket, "/.s.PGSQL.")
		path, err := filepath.Abs(resolve(baseDir, folder))
		if err != nil {
			return nil, err
		}
		host, port = path, cmp.Or(number, port)
	}
	// What is stated here, the PG… variables cannot change.
	quote := strings.NewReplacer(`\`, `\\`, `'`, `\'`).Replace
	config, err := pgx.ParseConfig(fmt.Sprintf("host='%s' port='%s' user='%s' dbname='%s' channel_binding='%s' "+
		"sslmode=disable sslrootcert='' sslcert='' sslkey='' sslnegotiation=postgres target_session_attrs=any",
		quote(host), quote(port), quote(at.user), quote(at.database), quote(cmp.Or(at.channelBinding, "prefer"))))
	if err != nil {
		return nil, err
	}
	config.RuntimeParams = map[string]string{"client_encoding": "UTF8", "application_name": "crawlrun"}
	config.ConnectTimeout, config.DefaultQueryExecMode = connectLimit, pgx.QueryExecModeSimpleProtocol
	config.Fallbacks = nil
	mode := cmp.Or(at.sslMode, at.defaultSSLMode())
	switch {
	case mode == "disabled":
		return config, nil
	case mode == "preferred":
		config.Fallbacks = []*pgconn.FallbackConfig{{Host: config.Host, Port: config.Port}}
	case mode == "required" && at.ca != "":
		mode = "verify-ca" // as in PostgreSQL's own client
	}
	config.TLSConfig, err = at.tlsConfig(mode, baseDir)
	return config, err
}

// postgresConnector runs session on each new connection.
type postgresConnector struct {
	driver.Connector
	session  string
	needsTLS bool
}

func (c postgresConnector) Connect(ctx context.Context) (driver.Conn, error) {
	raw, err := c.Connector.Connect(ctx)
	if err != nil {
		return nil, c.cause(err)
	}
	conn := postgresConn{raw.(*stdlib.Conn)}
	if _, err := conn.Conn.ExecContext(ctx, c.session, nil); err != nil {
		_ = raw.Close() // nothing was written
		return nil, err
	}
	return conn, nil
}

// cause picks the error that matters from the driver's tries: at each address of the host, with TLS and perhaps without.
func (c postgresConnector) cause(err error) error {
	if answer, ok := errors.AsType[*pgconn.PgError](err); ok {
		return answer
	}
	var tries interface{ Unwrap() []error }
	if errors.As(err, &tries) {
		for _, err = range tries.Unwrap() {
			// An address that failed at TLS says more than one where nothing listens.
			if op, ok := errors.AsType[*net.OpError](err); c.needsTLS && (!ok || op.Op != "dial") {
				break
			}
		}
	}
	if errors.Is(err, io.EOF) || pgconn.Timeout(err) {
		return errNoAnswer
	} else if op, ok := errors.AsType[*net.OpError](err); ok {
		return op
	}
	return err
}

// postgresConn sends a statement and its arguments as one message. A server times
// an idle transaction only until the first message of a statement has arrived, so a
// client that froze before it had sent a second would keep its locks for ever.
type postgresConn struct{ *stdlib.Conn }

func (c postgresConn) IsValid() bool { return !c.Conn.Conn().IsClosed() }

func (c postgresConn) ExecContext(ctx context.Context, query string, args []driver.NamedValue) (driver.Result, error) {
	query, err := c.fill(query, args)
	if err != nil {
		return nil, err
	}
	// The driver's own ExecContext would search the whole text for placeholders again.
	results, err := c.Conn.Conn().PgConn().Exec(ctx, query).ReadAll()
	if err != nil || len(results) == 0 {
		return driver.ResultNoRows, err
	}
	return driver.RowsAffected(results[len(results)-1].CommandTag.RowsAffected()), nil
}

func (c postgresConn) QueryContext(ctx context.Context, query string, args []driver.NamedValue) (driver.Rows, error) {
	query, err := c.fill(query, args)
	if err != nil {
		return nil, err
	}
	return c.Conn.QueryContext(ctx, query, nil)
}

func (c postgresConn) fill(query string, args []driver.NamedValue) (string, error) {
	// With other settings, the server would see quotes end elsewhere than fillPlaceholders does.
	setting := c.Conn.Conn().PgConn().ParameterStatus
	if setting("client_encoding") != "UTF8" || setting("standard_conforming_strings") != "on" {
		return "", errors.New("a statement has changed client_encoding or standard_conforming_strings, so values cannot be bound; remove that SET")
	}
	return fillPlaceholders(query, args)
}
