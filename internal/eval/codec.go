package eval

import (
	"encoding/binary"
	"errors"
	"math"
	"time"
)

// The tags are stored, so their numbers never change. The record that holds a
// value carries the format's version.
const (
	tagNull byte = iota
	tagFalse
	tagTrue
	tagString
	tagInt
	tagFloat
	tagDecimal
	tagDate
	tagTime
	tagList
	tagMap
	tagObject
	tagMasked
	tagDuration
)

// maxStoredDepth leaves room for what a spec wraps around the deepest JSON.
const maxStoredDepth = 5 * MaxDepth

var errDamaged = errors.New("the stored data is damaged")

// AppendValue adds a value's binary form to b. The form keeps types, and equal
// values have equal forms, so it is fit for fingerprints.
func AppendValue(b []byte, v any) []byte { return (*Mask)(nil).AppendValue(b, v) }

// AppendItem adds an item's binary form to b.
func AppendItem(b []byte, it Item) []byte {
	return (*Mask)(nil).appendFields(appendBytes(b, it.Name), it.Fields)
}

// AppendValue is the function of that name, with references in place of env values.
func (m *Mask) AppendValue(b []byte, v any) []byte {
	switch v := v.(type) {
	case nil:
		return append(b, tagNull)
	case bool:
		if v {
			return append(b, tagTrue)
		}
		return append(b, tagFalse)
	case string:
		return m.AppendString(b, v)
	case int:
		return binary.AppendVarint(append(b, tagInt), int64(v))
	case float64:
		return binary.BigEndian.AppendUint64(append(b, tagFloat), math.Float64bits(v))
	case Decimal:
		return appendBytes(append(b, tagDecimal), v.String())
	case Date:
		return binary.AppendVarint(append(b, tagDate), int64(v.days))
	case time.Time:
		_, offset := v.Zone()
		b = binary.AppendVarint(append(b, tagTime), v.Unix())
		return binary.AppendVarint(binary.AppendVarint(b, int64(v.Nanosecond())), int64(offset))
	case time.Duration:
		return binary.AppendVarint(append(b, tagDuration), int64(v))
	case []any:
		b = binary.AppendUvarint(append(b, tagList), uint64(len(v)))
		for _, element := range v {
			b = m.AppendValue(b, element)
		}
		return b
	case map[string]any:
		fields, _ := Fields(v)
		return m.appendFields(append(b, tagMap), fields)
	case Object:
		return m.appendFields(append(b, tagObject), v)
	}
	return m.AppendString(b, Text(v))
}

func (m *Mask) appendFields(b []byte, fields []Field) []byte {
	b = binary.AppendUvarint(b, uint64(len(fields)))
	for _, f := range fields {
		b = m.AppendValue(m.AppendString(b, f.Name), f.Value)
	}
	return b
}

func appendBytes(b []byte, s string) []byte {
	return append(binary.AppendUvarint(b, uint64(len(s))), s...)
}

// ReadValue reads what AppendValue wrote, and returns the bytes after it.
func ReadValue(b []byte) (v any, rest []byte, err error) {
	r := Reader{Rest: b}
	if v = r.Value(); r.Err != nil {
		return nil, nil, r.Err
	}
	return v, r.Rest, nil
}

// ReadItem reads what AppendItem wrote, and returns the bytes after it.
func ReadItem(b []byte) (Item, []byte, error) {
	r := Reader{Rest: b}
	it := Item{Name: r.bytes(), Fields: r.fields(0)}
	if r.Err != nil {
		return Item{}, nil, r.Err
	}
	return it, r.Rest, nil
}

// Reader takes values off the front of Rest. After a fault it gives zero
// values, so Err needs checking only at the end. Nothing read aliases Rest.
type Reader struct {
	Rest []byte
	Err  error
	// Globals gives back the env values that a Mask took out.
	Globals *Globals
}

// Fail ends the reading. The first fault is the one that is kept.
func (r *Reader) Fail(err error) {
	if r.Rest = nil; r.Err == nil {
		r.Err = err
	}
}

// Int reads what binary.AppendVarint wrote.
func (r *Reader) Int() int {
	n, size := binary.Varint(r.Rest)
	if size <= 0 {
		r.Fail(errDamaged)
		return 0
	}
	r.Rest = r.Rest[size:]
	return int(n)
}

// Count reads, as binary.AppendUvarint wrote it, the number of things that follow.
func (r *Reader) Count() int {
	n, size := binary.Uvarint(r.Rest)
	if size <= 0 || n > uint64(len(r.Rest)-size) {
		r.Fail(errDamaged)
		return 0
	}
	r.Rest = r.Rest[size:]
	return int(n)
}

// Take reads a fixed number of bytes.
func (r *Reader) Take(n int) string {
	if n > len(r.Rest) {
		r.Fail(errDamaged)
		return string(make([]byte, n))
	}
	s := string(r.Rest[:n])
	r.Rest = r.Rest[n:]
	return s
}

func (r *Reader) bytes() string { return r.Take(r.Count()) }

// Text reads a value that must be a string.
func (r *Reader) Text() string { return r.text(r.Take(1)[0]) }

func (r *Reader) text(tag byte) string {
	switch tag {
	case tagString:
		return r.bytes()
	case tagMasked:
		return r.masked()
	}
	r.Fail(errDamaged)
	return ""
}

// Value reads one value.
func (r *Reader) Value() any { return r.value(0) }

func (r *Reader) value(depth int) any {
	if depth > maxStoredDepth {
		r.Fail(errTooDeep)
	}
	switch tag := r.Take(1)[0]; tag {
	case tagNull:
		return nil
	case tagFalse, tagTrue:
		return tag == tagTrue
	case tagInt:
		return r.Int()
	case tagFloat:
		return math.Float64frombits(binary.BigEndian.Uint64([]byte(r.Take(8))))
	case tagDecimal:
		d, err := ParseDecimal(r.bytes())
		if err != nil {
			r.Fail(errDamaged)
		}
		return d
	case tagDate:
		return Date{r.Int()}
	case tagTime:
		return r.time()
	case tagDuration:
		return time.Duration(r.Int())
	case tagList:
		return r.list(depth)
	case tagObject:
		return Object(r.fields(depth))
	case tagMap:
		return Object(r.fields(depth)).toMap()
	default:
		return r.text(tag)
	}
}

func (r *Reader) time() time.Time {
	t, offset := time.Unix(int64(r.Int()), int64(r.Int())), r.Int()
	if offset == 0 {
		return t.UTC()
	}
	return t.In(time.FixedZone("", offset))
}

// maxPrealloc keeps a damaged count from reserving memory at every level.
const maxPrealloc = 64

func (r *Reader) list(depth int) []any {
	n := r.Count()
	list := make([]any, 0, min(n, maxPrealloc))
	for ; n > 0 && r.Err == nil; n-- {
		list = append(list, r.value(depth+1))
	}
	return list
}

func (r *Reader) fields(depth int) []Field {
	n := r.Count()
	fields := make([]Field, 0, min(n, maxPrealloc))
	for ; n > 0 && r.Err == nil; n-- {
		fields = append(fields, Field{r.Text(), r.value(depth + 1)})
	}
	return fields
}

func (o Object) toMap() map[string]any {
	m := make(map[string]any, len(o))
	for _, f := range o {
		m[f.Name] = f.Value
	}
	return m
}
