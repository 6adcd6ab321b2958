package sqldb

import (
	"cmp"
	"context"
	"crypto/tls"
	"crypto/x509"
	"database/sql"
	"errors"
	"fmt"
	"math"
	"net"
	"os"
	"strconv"
	"strings"
	"time"

	"github.com/go-sql-driver/mysql"
)

const (
	connectLimit = 15 * time.Second
	mysqlMaxArgs = 65535
	// packetSlack is room for what the protocol adds to a statement.
	packetSlack = 1024
	strictModes = "STRICT_ALL_TABLES,NO_ENGINE_SUBSTITUTION,NO_AUTO_VALUE_ON_ZERO"
)

func openMySQL(ctx context.Context, at address, baseDir string, lease time.Duration) (*DB, error) {
	db := &DB{Dialect: MySQL, MaxArgs: mysqlMaxArgs, label: "mysql://" + cmp.Or(at.socket, at.host) + "/" + at.database}
	config, err := at.config(baseDir)
	if err != nil {
		return nil, fmt.Errorf("cannot connect to %s: %w", db, err)
	}
	for _, config.Passwd = range at.passwords {
		if err = db.survey(ctx, config); errorNumber(err) != errAccessDenied {
			break
		}
	}
	if err != nil {
		return nil, explainConnect(db, at, err)
	}

	modes := strictModes
	if !db.mariaDB {
		// MySQL would round 23:59:59.6 into the next day, where MariaDB cuts.
		modes += ",TIME_TRUNCATE_FRACTIONAL"
	}
	config.Loc, config.MaxAllowedPacket = db.Zone, db.MaxBytes+packetSlack
	config.Params = map[string]string{
		"autocommit": "1",
		"sql_mode":   "CONCAT_WS(',', NULLIF(@@sql_mode, ''), '" + modes + "')",
	}
	if db.DB, err = newPool(config); err != nil {
		return nil, err
	}
	// A paused client falls silent between statements, or in the middle of one.
	seconds := strconv.Itoa(int(math.Ceil(lease.Seconds())))
	for _, name := range []string{"wait_timeout", "net_read_timeout", "net_write_timeout"} {
		config.Params[name] = seconds
	}
	// After a failover, connections to the old primary must be dropped.
	config.RejectReadOnly = true
	if db.fenced, err = newPool(config); err != nil {
		return nil, errors.Join(err, db.DB.Close())
	}
	db.fenced.SetConnMaxIdleTime(lease / 2)
	return db, nil
}

func newPool(config *mysql.Config) (*sql.DB, error) {
	connector, err := mysql.NewConnector(config)
	if err != nil {
		return nil, err
	}
	return sql.OpenDB(connector), nil
}

// survey asks the server for what the lasting connections are set up with.
func (db *DB) survey(ctx context.Context, config *mysql.Config) error {
	ctx, cancel := context.WithTimeout(ctx, connectLimit)
	defer cancel()
	pool, err := newPool(config)
	if err != nil {
		return err
	}
	defer pool.Close()
	var version, zone string
	err = pool.QueryRowContext(ctx, "SELECT VERSION(), @@max_allowed_packet, @@time_zone").Scan(&version, &db.MaxBytes, &zone)
	if err != nil {
		return err
	}
	db.MaxBytes -= packetSlack
	db.mariaDB = strings.Contains(version, "MariaDB")
	db.Zone, err = readZone(ctx, pool, zone)
	return err
}

func explainConnect(db *DB, at address, err error) error {
	switch errorNumber(err) {
	case errAccessDenied, errAccessDeniedNoPassword:
		return fmt.Errorf("%s refused the user %q; check the user and password in the database URL", db, at.user)
	case errDatabaseDenied:
		return fmt.Errorf("%s: the database does not exist, or the user %q has no rights to it; create it and grant them", db, at.user)
	case errUnknownDatabase:
		return fmt.Errorf("%s: the server has no database %q; create it, or correct the database URL", db, at.database)
	}
	if errors.Is(err, context.DeadlineExceeded) {
		err = fmt.Errorf("%w in %s", errNoAnswer, connectLimit)
	}
	if Transient(err) {
		return fmt.Errorf("cannot reach %s: %w; check that the server is running at that address", db, err)
	}
	return fmt.Errorf("cannot connect to %s: %w", db, err)
}

func (at address) config(baseDir string) (*mysql.Config, error) {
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

// defaultSSLMode follows MySQL's own client, but checks the name where there is a CA to check it by.
func (at address) defaultSSLMode() string {
	switch {
	case at.ca != "":
		return "verify-identity"
	case at.cert != "":
		return "required"
	case at.socket != "":
		return "disabled"
	}
	return "preferred"
}

func (at address) tlsConfig(mode, baseDir string) (*tls.Config, error) {
	config := &tls.Config{InsecureSkipVerify: mode != "verify-identity"}
	config.ServerName, _, _ = net.SplitHostPort(at.host)
	if at.ca != "" {
		pem, err := os.ReadFile(resolve(baseDir, at.ca))
		if err != nil {
			return nil, fmt.Errorf("ssl-ca: %w", err)
		}
		if config.RootCAs = x509.NewCertPool(); !config.RootCAs.AppendCertsFromPEM(pem) {
			return nil, fmt.Errorf("ssl-ca: %s holds no PEM certificate", at.ca)
		}
	}
	if at.cert != "" {
		pair, err := tls.LoadX509KeyPair(resolve(baseDir, at.cert), resolve(baseDir, at.key))
		if err != nil {
			return nil, fmt.Errorf("ssl-cert and ssl-key: %w", err)
		}
		config.Certificates = []tls.Certificate{pair}
	}
	if mode == "verify-ca" {
		config.VerifyConnection = func(state tls.ConnectionState) error {
			options := x509.VerifyOptions{Roots: config.RootCAs, Intermediates: x509.NewCertPool()}
			for _, cert := range state.PeerCertificates[1:] {
				options.Intermediates.AddCert(cert)
			}
			_, err := state.PeerCertificates[0].Verify(options)
			return err
		}
	}
	return config, nil
}
