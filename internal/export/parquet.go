package export

import (
	"io"
	"math/big"
	"slices"
	"strings"
	"time"

	"github.com/parquet-go/parquet-go"

	"crawlrun/internal/value"
)

const (
	// A row group is held in memory until it is written, so its items are limited in size and number.
	rowGroupBytes = 32 << 20
	rowGroupRows  = 1 << 17
	// batchRows is how many rows are given to the writer at a time.
	batchRows = 64

	decimalBytes = 16
)

// Parquet writes items as one Parquet file. It reads them twice: first to find the columns' types.
func Parquet(out io.Writer, table Table, items Items) error {
	row, err := inferRow(table, items)
	if err != nil {
		return err
	}
	w := parquet.NewWriter(out, parquet.NewSchema(table.Name, row.node()), parquet.Compression(&parquet.Snappy),
		parquet.MaxRowsPerRowGroup(rowGroupRows), parquet.DataPageVersion(1), parquet.DefaultEncoding(&parquet.Plain))
	var (
		s          shredder
		rows       = make([]parquet.Row, batchRows)
		n, inGroup int
	)
	err = items(func(item value.Item, size int) (err error) {
		rows[n] = s.shred(rows[n][:0], row, item)
		n, inGroup = n+1, inGroup+size
		if n == batchRows || inGroup >= rowGroupBytes {
			_, err = w.WriteRows(rows[:n])
			n = 0
		}
		if err == nil && inGroup >= rowGroupBytes {
			inGroup, err = 0, w.Flush()
		}
		return err
	})
	if err == nil {
		_, err = w.WriteRows(rows[:n])
	}
	if err != nil {
		return err
	}
	return w.Close()
}

// node gives the type in Parquet's terms. Every field and element may be null.
func (t *dataType) node() parquet.Node {
	switch t.kind {
	case boolKind:
		return parquet.Leaf(parquet.BooleanType)
	case intKind:
		return parquet.Int(64)
	case floatKind:
		return parquet.Leaf(parquet.DoubleType)
	case decimalKind:
		return parquet.Decimal(t.places, decimalDigits, parquet.FixedLenByteArrayType(decimalBytes))
	case dateKind:
		return parquet.Date()
	case timeKind:
		return parquet.TimestampAdjusted(parquet.Microsecond, t.zoned || !t.zoneless)
	case jsonKind:
		return parquet.JSON()
	case listKind:
		return parquet.List(parquet.Optional(t.element.node()))
	case objectKind:
		group := parquet.Group{}
		for i, name := range t.names {
			group[name] = parquet.Optional(t.fields[i].node())
		}
		fields := group.Fields()
		slices.SortFunc(fields, func(a, b parquet.Field) int { return slices.Index(t.names, a.Name()) - slices.Index(t.names, b.Name()) })
		return orderedGroup{group, fields}
	}
	return parquet.String()
}

// orderedGroup keeps its fields in the spec's order, where a parquet.Group sorts them by name.
type orderedGroup struct {
	parquet.Group
	fields []parquet.Field
}

func (g orderedGroup) Fields() []parquet.Field { return g.fields }

// A shredder takes items apart into the values of leaf columns.
type shredder struct {
	leaves [][]parquet.Value
	// leaf is the column that gets the next value.
	leaf int
}

// levels places a value in its item, as the Parquet format defines it.
type levels struct {
	repetition, definition int
	// lists is how many lists the value is inside.
	lists int
}

func (s *shredder) shred(row parquet.Row, t *dataType, item value.Item) parquet.Row {
	s.leaf = 0
	s.addFields(t, item.Fields, levels{})
	for i, values := range s.leaves {
		row, s.leaves[i] = append(row, values...), values[:0]
	}
	return row
}

func (s *shredder) addFields(t *dataType, fields value.Object, at levels) {
	for i, name := range t.names {
		s.add(t.fields[i], field(fields, i, name), at)
	}
}

func (s *shredder) add(t *dataType, v any, at levels) {
	if v != nil {
		at.definition++
	}
	switch t.kind {
	case objectKind:
		fields, _ := value.Fields(v)
		s.addFields(t, fields, at)
	case listKind:
		list, _ := v.([]any)
		if len(list) == 0 {
			s.add(t.element, nil, at)
			return
		}
		at.definition++
		at.lists++
		first := s.leaf
		for _, element := range list {
			s.leaf = first
			s.add(t.element, element, at)
			at.repetition = at.lists
		}
	default:
		if s.leaf == len(s.leaves) {
			s.leaves = append(s.leaves, nil)
		}
		s.leaves[s.leaf] = append(s.leaves[s.leaf], t.leafValue(v).Level(at.repetition, at.definition, s.leaf))
		s.leaf++
	}
}

func (t *dataType) leafValue(v any) parquet.Value {
	switch {
	case v == nil:
		return parquet.NullValue()
	case t.kind == jsonKind:
		return parquet.ByteArrayValue(value.AppendJSON(nil, v))
	case t.kind == textKind:
		return parquet.ByteArrayValue([]byte(strings.ToValidUTF8(value.Text(v), "\uFFFD")))
	case t.kind == decimalKind:
		return parquet.FixedLenByteArrayValue(unscaled(value.Text(v), t.places))
	}
	switch v := v.(type) {
	case int:
		if t.kind == floatKind {
			return parquet.DoubleValue(float64(v))
		}
		return parquet.Int64Value(int64(v))
	case value.Decimal:
		return parquet.DoubleValue(v.Float())
	case value.Date:
		return parquet.Int32Value(int32(v.Time().Unix() / (24 * 60 * 60)))
	case time.Time:
		return parquet.Int64Value(v.UnixMicro())
	}
	return parquet.ValueOf(v)
}

// unscaled gives a number times ten to the power of scale, in big-endian two's complement.
func unscaled(number string, scale int) []byte {
	whole, places := splitNumber(number)
	var n big.Int
	n.SetString("0"+whole+places+strings.Repeat("0", scale-len(places)), 10)
	if number[0] == '-' && n.Sign() != 0 {
		n.Sub(new(big.Int).Lsh(big.NewInt(1), 8*decimalBytes), &n)
	}
	return n.FillBytes(make([]byte, decimalBytes))
}
