package sqldb

import (
	"cmp"
	"context"
	"database/sql/driver"
	"encoding/json"
	"fmt"
	"math"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/go-sql-driver/mysql"
)

const (
	mysqlMaxArgs      = 65535
	mysqlAccessDenied = 1045
	// packetSlack is room for what the protocol adds to a statement.
	packetSlack = 1024
	strictModes = "STRICT_ALL_TABLES,NO_ENGINE_SUBSTITUTION,NO_AUTO_VALUE_ON_ZERO"
	// mysqlPrimaryQuery counts read_only even for a user whom it does not bind, since
	// what that user writes to a demoted primary is lost. MariaDB may give it as a word.
	mysqlPrimaryQuery = `SELECT CONCAT_WS(' ', @@server_id, @@hostname, @@port), CONCAT_WS(' ', @@read_only, @@innodb_read_only
		/*!50720 , @@transaction_read_only */ /*M!110100 , @@transaction_read_only */) REGEXP '1|ON|LOCK'`
)

func (d mysqlDialect) open(ctx context.Context, t *target, at address, baseDir string, _ Options) (*DB, error) {
	db := &DB{Dialect: d, MaxArgs: mysqlMaxArgs, label: "mysql://" + cmp.Or(at.socket, at.host) + "/" + at.database}
	config, err := d.config(at, baseDir)
	if err != nil {
		return nil, fmt.Errorf("cannot connect to %s: %w", db, err)
	}
	for _, config.Passwd = range at.passwords {
		if err = d.readSettings(ctx, db, config, t); !isMySQLError(err, mysqlAccessDenied) {
			break
		}
	}
	if err != nil {
		return nil, d.explainConnect(db, at, err)
	}

	modes := strictModes
	if isMySQLFrom(db, 8, 0, 1) {
		// MySQL would round 23:59:59.6 into the next day, where MariaDB cuts. For
		// versions that lack this mode, Fit cuts.
		modes += ",TIME_TRUNCATE_FRACTIONAL"
	}
	config.MaxAllowedPacket = db.MaxBytes + packetSlack
	config.Params = map[string]string{
		"autocommit": "1",
		"sql_mode":   "CONCAT_WS(',', NULLIF(@@sql_mode, ''), '" + modes + "')",
	}
	db.sessions = func(lease time.Duration) (plain, fenced sessions, err error) {
		if plain.connector, err = d.connector(config, t); err != nil {
			return plain, fenced, err
		}
		// A paused client falls silent between statements, or in the middle of one.
		timed := config.Clone()
		for _, name := range []string{"wait_timeout", "net_read_timeout", "net_write_timeout"} {
			timed.Params[name] = strconv.Itoa(int(math.Ceil(lease.Seconds())))
		}
		fenced.idleLimit = lease / 2
		fenced.connector, err = d.connector(timed, t)
		return plain, fenced, err
	}
	return db, nil
}

func (mysqlDialect) connector(config *mysql.Config, t *target) (driver.Connector, error) {
	connector, err := mysql.NewConnector(config)
	return t.primary.follow(connector, mysqlPrimaryQuery), err
}

func isMariaDB(db *DB) bool { return strings.Contains(db.serverVersion, "MariaDB") }

// isMySQLFrom reports whether the server is MySQL, of this version or a later one.
func isMySQLFrom(db *DB, version ...int) bool {
	own := make([]int, 3)
	_, _ = fmt.Sscanf(db.serverVersion, "%d.%d.%d", &own[0], &own[1], &own[2]) // what it lacks counts as 0
	return !isMariaDB(db) && slices.Compare(own, version) >= 0
}

// readSettings asks the server for what is needed to set up the sessions.
func (d mysqlDialect) readSettings(ctx context.Context, db *DB, config *mysql.Config, t *target) error {
	ctx, cancel := context.WithTimeout(ctx, connectLimit)
	defer cancel()
	connector, err := d.connector(config, t)
	if err != nil {
		return err
	}
	pool := t.pool.open(sessions{connector: connector, private: true})
	defer pool.Close()
	var zone string
	err = pool.QueryRowContext(ctx, "SELECT VERSION(), @@max_allowed_packet, @@time_zone").Scan(&db.serverVersion, &db.MaxBytes, &zone)
	if err != nil {
		return err
	}
	db.MaxBytes -= packetSlack
	db.Zone, err = probeZone(zone, func(instants []int64) (walls []int64, err error) {
		var query, list []byte
		for _, t := range instants {
			query = fmt.Appendf(query, ",TIMESTAMPDIFF(SECOND,'1970-01-01',FROM_UNIXTIME(%d))", t)
		}
		if err := pool.QueryRowContext(ctx, "SELECT CONCAT('[', CONCAT_WS(','"+string(query)+"), ']')").Scan(&list); err != nil {
			return nil, err
		}
		if json.Unmarshal(list, &walls) != nil || len(walls) != len(instants) {
			return nil, fmt.Errorf("the server converted %d of %d times to its zone", len(walls), len(instants))
		}
		return walls, nil
	})
	return err
}

func (mysqlDialect) explainConnect(db *DB, at address, err error) error {
	switch {
	case isMySQLError(err, mysqlAccessDenied), isMySQLError(err, 1698): // with a password, and without
		return userRefused(db, at)
	case isMySQLError(err, 1044): // access to the database denied
		return fmt.Errorf("%s: the database does not exist, or the user %q has no rights to it; create it and grant them", db, at.user)
	case isMySQLError(err, 1049): // unknown database
		return noDatabase(db, at)
	case strings.Contains(err.Error(), "unsupported protocol version"):
		return fmt.Errorf("%s has only a TLS older than 1.2; upgrade it (MySQL 5.7.28 will do), or accept that with ssl-mode=preferred", db)
	}
	return explainOutage(db, err)
}

func (mysqlDialect) config(at address, baseDir string) (*mysql.Config, error) {
	config := mysql.NewConfig()
	config.User, config.DBName, config.Net, config.Addr = at.user, at.database, "tcp", at.host
	if at.socket != "" {
		config.Net, config.Addr = "unix", resolve(baseDir, at.socket)
	}
	config.Timeout, config.Logger = connectLimit, &mysql.NopLogger{}
	config.ParseTime, config.ClientFoundRows = true, true
	// One round trip for a statement, where preparing it takes three.
	config.InterpolateParams = true
	if err := config.Apply(mysql.Charset("utf8mb4", "")); err != nil {
		return nil, err
	}
	mode := cmp.Or(at.sslMode, at.defaultSSLMode())
	if mode == "disabled" {
		return config, nil
	}
	config.AllowFallbackToPlaintext = mode == "preferred"
	var err error
	config.TLS, err = at.tlsConfig(mode, baseDir)
	return config, err
}
