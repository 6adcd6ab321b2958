package sqlitestore

import (
	_ "embed" // the schema
	"fmt"
)

// format is the version of what is stored.
const format = 2

var (
	//go:embed schema.sql
	format1 string
	//go:embed format2.sql
	format2 string
)

// migrations[n] takes a store from format n to format n+1. Format 0 is an empty file.
var migrations = [format]string{format1, format2}

// migrate brings a store to the current format, inside a transaction. An existing store is migrated
// only by a new leader, since until then an older crawlrun may be running on it. So what needs no
// lead, such as Snapshot, must read every format.
func migrate(c *conn) {
	for version := c.number(`PRAGMA user_version`); version < format; version++ {
		c.exec(fmt.Sprintf("%s PRAGMA user_version = %d", migrations[version], version+1))
	}
}
