package sqldb

import (
	"context"
	"errors"
	"fmt"
	"math"
	"slices"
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
	safeTable: "a plain table with ENGINE=InnoDB", sizeAdvice: "; raise its max_allowed_packet",
	tableOptions: " ENGINE=InnoDB ROW_FORMAT=DYNAMIC DEFAULT CHARSET=utf8mb4",
	rowKey:       "crawlrun_row BIGINT UNSIGNED NOT NULL AUTO_INCREMENT /*!80023 INVISIBLE */ /*M!100303 INVISIBLE */ PRIMARY KEY",
	now:          "SELECT TIMESTAMPDIFF(MICROSECOND, '1970-01-01', UTC_TIMESTAMP(6))",
	tableNames:   "SELECT table_name FROM information_schema.tables WHERE table_schema = DATABASE()",
	leadingColumns: `SELECT COALESCE(i.column_name, '')
		FROM information_schema.statistics i JOIN information_schema.statistics later USING (table_schema, table_name, index_name)
		WHERE table_schema = DATABASE() AND table_name = ? AND later.seq_in_index = i.seq_in_index + 1`,
}

var mysqlKinds = map[string]columnKind{
	"char": kindText, "varchar": kindText, "tinytext": kindText, "text": kindText, "mediumtext": kindText, "longtext": kindText,
	"tinyint": kindExact, "smallint": kindExact, "mediumint": kindExact, "int": kindExact, "bigint": kindExact, "decimal": kindExact,
	"enum": kindText, "set": kindText, "float": kindFloat32, "double": kindFloat64, "date": kindDate, "json": kindJSON,
	"datetime": kindDatetime, "timestamp": kindDatetime,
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
			COALESCE(character_maximum_length, -1), COALESCE(numeric_scale, datetime_precision, -1)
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
// leave. utf8mb4_bin ignores trailing spaces, so it serves only where there is
// nothing better. onConflict then refuses a key that differs in those alone.
func (mysqlDialect) keyType(db *DB, key []value.Column) string {
	// In characters of four bytes: InnoDB's longest key, and the longest number.
	const room, perNumber = 3072 / 4, 5
	numbers := len(slices.DeleteFunc(slices.Clone(key), db.isText))
	collation := "utf8mb4_bin"
	if isMariaDB(db) {
		collation = "utf8mb4_nopad_bin"
	} else if isMySQLFrom(db, 8, 0, 17) {
		collation = "utf8mb4_0900_bin"
	}
	return fmt.Sprintf("VARCHAR(%d) COLLATE %s", (room-numbers*perNumber)/(len(key)-numbers), collation)
}

func (mysqlDialect) onConflict(db *DB, _ string, key, overwrite []string) string {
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
		1053, 1047, 1317, 1927, 4031, // shutting down, node not ready, killed, idle too long
		1152, 1158, 1159, 1160, 1161, // the connection broke
		1792, 1836: // read-only, as during a failover
		return errorClass{transient: true}
	case 1290: // some option forbids the statement, as a rule read_only
		return errorClass{transient: !containsAny(e.Message, "secure-file-priv", "skip-grant-tables")}
	case 1040, 1203, 1226: // for the server, for any user, for this user
		return errorClass{transient: true, crowded: true}
	case 1142:
		return errorClass{denied: true}
	case 1173, 3750: // innodb_force_primary_key, sql_require_primary_key
		return errorClass{needsKey: true}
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
	return errorClass{refusal: &Refusal{reason, e.Message}, otherKey: e.Number == 1690}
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
