package sqldb

import (
	"context"

	"crawlrun/internal/value"
)

// Dialect is all that differs between kinds of database. Each is one file and
// an entry in dialects. Only tests ask which dialect a DB has.
type Dialect interface {
	syntax() *syntax
	// open reads the database's settings, and gives a DB that has sessions but no
	// connections yet. The sessions are strict, and take ? for each argument.
	open(ctx context.Context, t *target, at address, baseDir string, opts Options) (*DB, error)
	// describe fills in the table that t names, or returns sql.ErrNoRows.
	describe(ctx context.Context, db *DB, t *Table) error
	// keyType is the type of a text column of key. It compares bytes.
	keyType(db *DB, key []value.Column) string
	// onConflict is the clause that turns an INSERT into an upsert. It must
	// make an error of arithmetic if the row that it hits has another key, byte for
	// byte: SQL has no other way to fail there.
	onConflict(db *DB, table string, key, overwrite []string) string
	// classify gives the zero class for an error that is not its driver's.
	classify(err error) errorClass
	// encodeDecimal gives an argument that has exactly the value of digits.
	encodeDecimal(digits string) any
	// decode corrects a scanned value that the driver has left raw.
	decode(db *DB, scanned any, columnType string) (any, error)
}

// The dialects. MySQL covers MariaDB.
var (
	MySQL    Dialect = mysqlDialect{}
	Postgres Dialect = postgresDialect{}
	SQLite   Dialect = sqliteDialect{}

	dialects = []Dialect{MySQL, Postgres, SQLite}
)

// syntax is the part of a Dialect that is constant.
type syntax struct {
	// schemes begin its URLs, such as exampleURL. With no port, a URL names a file.
	schemes          []string
	exampleURL, port string
	// quote encloses a name.
	quote string
	// types has the column type for each field type, and for Bytes, Serial and WallTime.
	types map[string]string
	// insert begins an INSERT that fails on a collision. tableOptions ends a
	// CREATE TABLE, and forUpdate a SELECT that locks its rows.
	insert, tableOptions, forUpdate string
	// rowKey defines a hidden primary key, for a server that takes no table without one.
	rowKey string
	// asText and typeOf are formats for a value as text, and for the name of its
	// type. typeOf is empty if a column holds only its declared type.
	asText, typeOf string
	// These queries give the Unix time in microseconds, TableNames and LeadingColumns.
	now, tableNames, leadingColumns string
	// savepoint sets the savepoint "try", where a refused statement may be left half done, or abort its transaction.
	savepoint string
	// release, if set, goes after such a statement to release the savepoint, which saves a round trip.
	release string
	// skipSerial takes a number, a table and a column. It is empty if a Serial column moves past a given number by itself.
	skipSerial string
	// questionMark is how to write a ? that is no placeholder, where that is an operator.
	questionMark string
	// safeTable describes a table that keeps its commits, and sizeAdvice says how to raise MaxBytes.
	safeTable, sizeAdvice string
	// schemas says that a table's name may begin with a schema and a dot.
	schemas bool
	// strictTypes says that only text is converted to a column's type, and never holds a NUL.
	strictTypes bool
	// timeOffsets says that a time may be written with its offset, which a column with no zone ignores.
	timeOffsets bool
	// keyOnce says that one upsert cannot write a key twice.
	keyOnce bool
}

// errorClass is what a driver's error means.
type errorClass struct {
	// otherKey may be the error that onConflict makes.
	transient, otherKey bool
	// crowded is too many connections, denied a right that the user lacks, and
	// needsKey a table refused for having no primary key.
	crowded, denied, needsKey bool
	refusal                   *Refusal
}
