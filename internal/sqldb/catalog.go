package sqldb

import "context"

// TableNames lists the database's tables.
func (db *DB) TableNames(ctx context.Context) ([]string, error) {
	if db.Dialect == SQLite {
		return db.names(ctx, "SELECT name FROM sqlite_schema WHERE type = 'table'")
	}
	return db.names(ctx, "SELECT table_name FROM information_schema.tables WHERE table_schema = DATABASE()")
}

// LeadingColumns lists the columns that come before another in some index of a table.
func (db *DB) LeadingColumns(ctx context.Context, table string) ([]string, error) {
	if db.Dialect == SQLite {
		return db.names(ctx, `SELECT coalesce(i.name, '')
			FROM pragma_index_list(?) l, pragma_index_info(l.name) i, pragma_index_info(l.name) later
			WHERE later.seqno = i.seqno + 1`, table)
	}
	return db.names(ctx, `SELECT COALESCE(i.column_name, '')
		FROM information_schema.statistics i JOIN information_schema.statistics later USING (table_schema, table_name, index_name)
		WHERE table_schema = DATABASE() AND table_name = ? AND later.seq_in_index = i.seq_in_index + 1`, table)
}

func (db *DB) names(ctx context.Context, query string, args ...any) (names []string, err error) {
	var name string
	err = each(ctx, db, query, args, []any{&name}, func() { names = append(names, name) })
	return names, err
}
