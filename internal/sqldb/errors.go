package sqldb

import (
	"database/sql"
	"database/sql/driver"
	"errors"
	"io"
	"net"
	"strings"

	"github.com/go-sql-driver/mysql"
	"modernc.org/sqlite"
	sqlite3 "modernc.org/sqlite/lib"
)

// MySQL's error numbers.
const (
	errDatabaseDenied         = 1044
	errAccessDenied           = 1045
	errUnknownDatabase        = 1049
	errDuplicate              = 1062
	errOverflow               = 1690
	errAccessDeniedNoPassword = 1698
)

var errNoAnswer = errors.New("no answer")

func errorNumber(err error) uint16 {
	if e, ok := errors.AsType[*mysql.MySQLError](err); ok {
		return e.Number
	}
	return 0
}

// sqliteCode is the extended result code, whose low byte is the primary one.
func sqliteCode(err error) int {
	if e, ok := errors.AsType[*sqlite.Error](err); ok {
		return e.Code()
	}
	return 0
}

// Transient reports whether err is an outage, a deadlock or a wait for a lock,
// so that the same work may succeed later. After a lost connection it is not
// known whether a commit took effect.
func Transient(err error) bool {
	switch errorNumber(err) {
	case 1205, 1213, 1020, 3572, // lock wait, deadlock, row changed since read, lock not free
		1040, 1203, 1226, // too many connections
		1053, 1047, 1317, 1927, 4031, // shutting down, node not ready, killed, idle too long
		1152, 1158, 1159, 1160, 1161, // the connection broke
		1290, 1792, 1836: // read-only, as during a failover
		return true
	}
	if code := sqliteCode(err) & 0xff; code == sqlite3.SQLITE_BUSY || code == sqlite3.SQLITE_LOCKED {
		return true
	}
	if op, ok := errors.AsType[*net.OpError](err); ok {
		// A TLS alert is the server's answer, not an outage.
		return op.Op != "remote error"
	}
	for _, lost := range []error{errNoAnswer, driver.ErrBadConn, mysql.ErrInvalidConn, sql.ErrConnDone, io.ErrUnexpectedEOF} {
		if errors.Is(err, lost) {
			return true
		}
	}
	return false
}

// Refusal says why a database would not take a row.
type Refusal struct {
	// Reason is one of a few, fit for counting.
	Reason  string
	Message string
}

func (r *Refusal) Error() string { return r.Message }

// The reasons of a Refusal.
const (
	reasonValue      = "value does not fit"
	reasonCollision  = "unique index"
	reasonConstraint = "constraint"
	reasonSize       = "row too large"
)

// Refused returns the Refusal that err stands for, or nil if the fault is not
// in the data. The statement had no effect, and its transaction can go on.
func Refused(err error) *Refusal {
	if r, ok := errors.AsType[*Refusal](err); ok {
		return r
	}
	if e, ok := errors.AsType[*mysql.MySQLError](err); ok {
		if reason := mysqlReason(e); reason != "" {
			return &Refusal{reason, e.Message}
		}
		return nil
	}
	switch code := sqliteCode(err); {
	case code == sqlite3.SQLITE_CONSTRAINT_UNIQUE, code == sqlite3.SQLITE_CONSTRAINT_PRIMARYKEY:
		return &Refusal{reasonCollision, err.Error()}
	case code == sqlite3.SQLITE_CONSTRAINT_DATATYPE, code == sqlite3.SQLITE_MISMATCH:
		return &Refusal{reasonValue, err.Error()}
	case code&0xff == sqlite3.SQLITE_CONSTRAINT:
		return &Refusal{reasonConstraint, err.Error()}
	case code == sqlite3.SQLITE_TOOBIG:
		return &Refusal{reasonSize, err.Error()}
	}
	return nil
}

func mysqlReason(e *mysql.MySQLError) string {
	state := string(e.SQLState[:])
	switch e.Number {
	case errDuplicate, 1586:
		return reasonCollision
	case 1118:
		return reasonSize
	case 1265, 1300, 1366, 3157, 3854, 3988: // truncated, bad characters, JSON too deep
		return reasonValue
	case 1526, 1644, 3819: // no partition, a trigger's SIGNAL, CHECK
		return reasonConstraint
	}
	switch {
	case strings.HasPrefix(state, "22"):
		return reasonValue
	case strings.HasPrefix(state, "23"):
		return reasonConstraint
	}
	return ""
}
