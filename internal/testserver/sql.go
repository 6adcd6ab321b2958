package testserver

import (
	"path/filepath"
	"testing"
)

// SQLServer is a database server of any kind. Only one of a test's own may be killed.
type SQLServer interface {
	// NewDatabase creates an empty database, and returns its URL.
	NewDatabase(t testing.TB) string
	Addr() string
	Kill()
	Start()
}

// SQLKind is a kind of database server.
type SQLKind struct {
	Name string
	// Shared gives the server of a package's tests, and Own starts one whose commits outlast a Kill.
	Shared, Own func(testing.TB) SQLServer
}

// The kinds of database server.
var (
	MySQLKind = SQLKind{"mysql",
		func(t testing.TB) SQLServer { return MySQL(t) },
		func(t testing.TB) SQLServer { return OwnMySQL(t) },
	}
	PostgresKind = SQLKind{"postgres",
		func(t testing.TB) SQLServer { return Postgres(t) },
		func(t testing.TB) SQLServer { return OwnPostgres(t) },
	}
)

// EachSQLServer runs a subtest for each kind of server.
func EachSQLServer(t *testing.T, test func(t *testing.T, kind SQLKind)) {
	for _, kind := range []SQLKind{MySQLKind, PostgresKind} {
		t.Run(kind.Name, func(t *testing.T) { test(t, kind) })
	}
}

// EachDatabase runs a subtest with the URL of an empty database of each dialect.
func EachDatabase(t *testing.T, test func(t *testing.T, url string)) {
	t.Run("sqlite", func(t *testing.T) { test(t, "sqlite:"+filepath.Join(t.TempDir(), "a #1?.db")) })
	EachSQLServer(t, func(t *testing.T, kind SQLKind) { test(t, kind.Shared(t).NewDatabase(t)) })
}
