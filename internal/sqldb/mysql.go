package sqldb

import (
	"cmp"
	"context"
	"database/sql"
	"encoding/json"
	"errors"
	"fmt"
	"math"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/go-sql-driver/mysql"

	"crawlrun/internal/value"
)

type mysqlDialect struct{}

func (mysqlDialect) syntax() *syntax { return &mysqlSyntax }

var mysqlSyntax = syntax{
	schemes: []string{"mysql", "mariadb"}, exampleURL: "mysql://user:password@host/database", port: "3306",
	// JSON is text, since MySQL's own JSON type rounds long numbers.
	types: map[string]string{
		"": "LONGTEXT", "string": "LONGTEXT", "url": "LONGTEXT", "json": "LONGTEXT", "int": "BIGINT", "float": "DOUBLE",
		"decimal": "DECIMAL(38,18)", "bool": "BOOLEAN", "date": "DATE", "datetime": "DATETIME(6)",
		Bytes: "LONGBLOB", Serial: "INT UNSIGNED NOT NULL AUTO_INCREMENT PRIMARY KEY", WallTime: "DATETIME",
	},
	quote: "`", insert: "INSERT INTO ", forUpdate: " FOR UPDATE", asText: "CAST(%s AS CHAR)",
	tableOptions: " ENGINE=InnoDB ROW_FORMAT=DYNAMIC DEFAULT CHARSET=utf8mb4",
	now:          "SELECT TIMESTAMPDIFF(MICROSECOND, '1970-01-01', UTC_TIMESTAMP(6))",
	tableNames:   "SELECT table_name FROM information_schema.tables WHERE table_schema = DATABASE()",
	leadingColumns: `SELECT COALESCE(i.column_name, '')
		FROM information_schema.statistics i JOIN information_schema.statistics later USING (table_schema, table_name, index_name)
		WHERE table_schema = DATABASE() AND table_name = ? AND later.seq_in_index = i.seq_in_index + 1`,
}

const (
	connectLimit      = 15 * time.Second
	mysqlMaxArgs      = 65535
	mysqlAccessDenied = 1045
	// packetSlack is room for what the protocol adds to a statement.
	packetSlack = 1024
	strictModes = "STRICT_ALL_TABLES,NO_ENGINE_SUBSTITUTION,NO_AUTO_VALUE_ON_ZERO"
)

func (d mysqlDialect) open(ctx context.Context, at address, baseDir string, opts Options) (*DB, error) {
	db := &DB{Dialect: d, MaxArgs: mysqlMaxArgs, label: "mysql://" + cmp.Or(at.socket, at.host) + "/" + at.database}
	config, err := d.config(at, baseDir)
	if err != nil {
		return nil, fmt.Errorf("cannot connect to %s: %w", db, err)
	}
	for _, config.Passwd = range at.passwords {
		if err = d.readSettings(ctx, db, config); !isMySQLError(err, mysqlAccessDenied) {
			break
		}
	}
	if err != nil {
		return nil, d.explainConnect(db, at, err)
	}

	modes := strictModes
	if !isMariaDB(db) {
		// MySQL would round 23:59:59.6 into the next day, where MariaDB cuts.
		modes += ",TIME_TRUNCATE_FRACTIONAL"
	}
	config.MaxAllowedPacket = db.MaxBytes + packetSlack
	config.Params = map[string]string{
		"autocommit": "1",
		"sql_mode":   "CONCAT_WS(',', NULLIF(@@sql_mode, ''), '" + modes + "')",
	}
	if db.DB, err = d.newPool(config); err != nil {
		return nil, err
	}
	// A paused client falls silent between statements, or in the middle of one.
	seconds := strconv.Itoa(int(math.Ceil(opts.Lease.Seconds())))
	for _, name := range []string{"wait_timeout", "net_read_timeout", "net_write_timeout"} {
		config.Params[name] = seconds
	}
	// After a failover, connections to the old primary must be dropped.
	config.RejectReadOnly = true
	if db.fenced, err = d.newPool(config); err != nil {
		return nil, errors.Join(err, db.DB.Close())
	}
	db.fenced.SetConnMaxIdleTime(opts.Lease / 2)
	return db, nil
}

func (mysqlDialect) newPool(config *mysql.Config) (*sql.DB, error) {
	connector, err := mysql.NewConnector(config)
	if err != nil {
		return nil, err
	}
	return sql.OpenDB(connector), nil
}

func isMariaDB(db *DB) bool { return strings.Contains(db.serverVersion, "MariaDB") }

// readSettings asks the server for what is needed to set up the pools.
func (d mysqlDialect) readSettings(ctx context.Context, db *DB, config *mysql.Config) error {
	ctx, cancel := context.WithTimeout(ctx, connectLimit)
	defer cancel()
	pool, err := d.newPool(config)
	if err != nil {
		return err
	}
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
		return fmt.Errorf("%s refused the user %q; check the user and password in the database URL", db, at.user)
	case isMySQLError(err, 1044): // access to the database denied
		return fmt.Errorf("%s: the database does not exist, or the user %q has no rights to it; create it and grant them", db, at.user)
	case isMySQLError(err, 1049): // unknown database
		return fmt.Errorf("%s: the server has no database %q; create it, or correct the database URL", db, at.database)
	case errors.Is(err, context.DeadlineExceeded):
		err = fmt.Errorf("%w in %s", errNoAnswer, connectLimit)
	}
	if Transient(err) {
		return fmt.Errorf("cannot reach %s: %w; check that the server is running at that address", db, err)
	}
	return fmt.Errorf("cannot connect to %s: %w", db, err)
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

var mysqlKinds = map[string]columnKind{
	"char": kindText, "varchar": kindText, "tinytext": kindText, "text": kindText, "mediumtext": kindText, "longtext": kindText,
	"tinyint": kindExact, "smallint": kindExact, "mediumint": kindExact, "int": kindExact, "bigint": kindExact, "decimal": kindExact,
	"enum": kindText, "set": kindText, "float": kindFloat32, "double": kindFloat64, "date": kindDate, "json": kindJSON,
}

func (mysqlDialect) describe(ctx context.Context, db *DB, t *Table) error {
	const ofTable = " WHERE table_schema = DATABASE() AND table_name = ?"
	args := []any{t.Name}
	err := db.QueryRowContext(ctx, `SELECT COALESCE(t.engine, 'view'), COALESCE(e.transactions = 'YES', 0)
		FROM information_schema.tables t LEFT JOIN information_schema.engines e ON e.engine = t.engine`+ofTable,
		args...).Scan(&t.Engine, &t.Transactional)
	if err != nil {
		return err
	}
	var c Column
	var dataType string
	err = each(ctx, db, `SELECT column_name, LOWER(column_type), LOWER(data_type), is_nullable = 'NO',
			(column_default IS NOT NULL AND column_default <> 'NULL') OR extra LIKE '%auto_increment%',
			COALESCE(generation_expression, '') <> '',
			COALESCE(character_maximum_length, -1), COALESCE(numeric_scale, -1)
		FROM information_schema.columns`+ofTable+" ORDER BY ordinal_position",
		args, []any{&c.Name, &c.Type, &dataType, &c.NotNull, &c.Filled, &c.Generated, &c.length, &c.scale}, func() {
			c.kind, c.maxBytes = mysqlKinds[dataType], math.MaxUint16
			c.HoldsIntegers = strings.Contains(c.Type, "int") && !containsAny(c.Type, "unsigned", "'")
			switch dataType {
			case "char", "varchar":
				c.maxBytes = 0
			case "binary", "varbinary", "tinytext", "tinyblob":
				c.maxBytes = c.length
			}
			t.Columns = append(t.Columns, c)
		})
	if err != nil {
		return err
	}
	return db.readIndexes(ctx, t, "SELECT index_name, COALESCE(column_name, '') FROM information_schema.statistics"+
		ofTable+" AND non_unique = 0 ORDER BY index_name, seq_in_index")
}

// keyType shares among the key's text columns the room that its other columns
// leave. utf8mb4_bin would not do: it ignores trailing spaces.
func (mysqlDialect) keyType(db *DB, key []value.Column) string {
	// In characters of four bytes: InnoDB's longest key, and the longest number.
	const room, perNumber = 3072 / 4, 5
	numbers := len(slices.DeleteFunc(slices.Clone(key), db.isText))
	collation := "utf8mb4_0900_bin"
	if isMariaDB(db) {
		collation = "utf8mb4_nopad_bin"
	}
	return fmt.Sprintf("VARCHAR(%d) COLLATE %s", (room-numbers*perNumber)/(len(key)-numbers), collation)
}

func (mysqlDialect) onConflict(db *DB, key, overwrite []string) string {
	same := db.perColumn(key, "CAST(%[1]s AS BINARY) <=> CAST(VALUES(%[1]s) AS BINARY)", " AND ")
	return fmt.Sprintf(" ON DUPLICATE KEY UPDATE %[1]s = IF(~0 + (NOT (%[2]s)), %[1]s, %[1]s)", db.Quote(key[0]), same) +
		db.perColumn(overwrite, ", %[1]s = VALUES(%[1]s)", "")
}

func isMySQLError(err error, n uint16) bool { return errors.Is(err, &mysql.MySQLError{Number: n}) }

func (mysqlDialect) classify(err error) errorClass {
	e, ok := errors.AsType[*mysql.MySQLError](err)
	if !ok {
		return errorClass{transient: errors.Is(err, mysql.ErrInvalidConn)}
	}
	// Where the number is not listed below, the class of the SQLSTATE decides.
	reason := map[string]string{"22": reasonValue, "23": reasonConstraint}[string(e.SQLState[:2])]
	switch e.Number {
	case 1205, 1213, 1020, 3572, // lock wait, deadlock, row changed since read, lock not free
		1040, 1203, 1226, // too many connections
		1053, 1047, 1317, 1927, 4031, // shutting down, node not ready, killed, idle too long
		1152, 1158, 1159, 1160, 1161, // the connection broke
		1290, 1792, 1836: // read-only, as during a failover
		return errorClass{transient: true}
	case 1062, 1586:
		reason = reasonCollision
	case 1118:
		reason = reasonSize
	case 1265, 1300, 1366, 3157, 3854, 3988: // truncated, bad characters, JSON too deep
		reason = reasonValue
	case 1526, 1644, 3819: // no partition, a trigger's SIGNAL, CHECK
		reason = reasonConstraint
	}
	if reason == "" {
		return errorClass{}
	}
	return errorClass{refusal: &Refusal{reason, e.Message}, overflow: e.Number == 1690}
}

func (mysqlDialect) encodeDecimal(digits string) any { return digits }

// decode leaves JSON as text, since MariaDB does not tell it from other text.
func (mysqlDialect) decode(db *DB, scanned any, columnType string) (any, error) {
	if t, ok := scanned.(time.Time); ok && !t.IsZero() && columnType != "DATE" {
		return db.Zone.At(t), nil
	}
	switch raw, ok := scanned.([]byte); {
	case ok && strings.HasSuffix(columnType, "DECIMAL"):
		return value.ParseDecimal(string(raw))
	case ok && strings.HasSuffix(columnType, "BIGINT"):
		return value.ParseNumber(string(raw))
	case ok && columnType == "BIT":
		var n int
		for _, b := range raw {
			n = n<<8 | int(b)
		}
		return n, nil
	}
	return scanned, nil
}
