package sinks

import (
	"context"
	"fmt"
	"strings"
)

// sampleRows is how many rows of a table Sample reads.
const sampleRows = 2000

// A Fill says in how many rows of a sample a field has a value.
type Fill struct {
	Item, Field  string
	Rows, Filled int64
}

// Sample counts values in the tables whose rows a run would overwrite. fields has the names to count, by item.
func Sample(ctx context.Context, tables []Table, fields map[string][]string, opts Options) (all []Fill, _ error) {
	opts.databases = databases{}
	defer opts.databases.close() //nolint:errcheck // nothing was written
	for _, d := range tables {
		for _, item := range d.Items {
			if len(d.Key()) == 0 || len(fields[item]) == 0 {
				continue
			}
			fills, err := d.sample(ctx, item, fields[item], opts)
			if err != nil {
				return nil, sinkError(err)
			}
			all = append(all, fills...)
		}
	}
	return all, nil
}

func (d Table) sample(ctx context.Context, item string, fields []string, opts Options) (fills []Fill, _ error) {
	db, table, err := d.inspect(ctx, opts)
	if table == nil {
		return nil, err
	}
	var sums []string
	for _, field := range fields {
		if c, ok := table.Column(field); ok {
			sums = append(sums, fmt.Sprintf("COUNT(CASE WHEN %s NOT IN ('', '[]') THEN 1 END) AS n%d", db.AsText(c.Name), len(fills)))
			fills = append(fills, Fill{Item: item, Field: field})
		}
	}
	sums = append(sums, "COUNT(*) AS total")
	rows, err := db.ReadAll(ctx, db, fmt.Sprintf("SELECT %s FROM (SELECT * FROM %s LIMIT %d) AS first_rows", strings.Join(sums, ", "), db.QuoteTable(d.TableName), sampleRows))
	if err != nil {
		return nil, fmt.Errorf("cannot read the table %s in %s: %w", d.TableName, db, err)
	}
	total, _ := rows[0]["total"].(int)
	for i := range fills {
		filled, _ := rows[0][fmt.Sprint("n", i)].(int)
		fills[i].Rows, fills[i].Filled = int64(total), int64(filled)
	}
	return fills, nil
}
