package value

import (
	"encoding/binary"
	"errors"
	"math"
	"time"

	"crawlrun/internal/xslices"
)

// maxStoredDepth leaves room for what a spec wraps around the deepest JSON.
const maxStoredDepth = 5 * MaxDepth

// ErrDamaged means that bytes are not what this package wrote.
var ErrDamaged = errors.New("the stored data is damaged")

// ReadValue reads what AppendValue wrote, and returns the bytes after it.
func ReadValue(b []byte) (v any, rest []byte, err error) {
	r := Reader{Rest: b}
	if v = r.Value(); r.Err != nil {
		return nil, nil, r.Err
	}
	return v, r.Rest, nil
}

// ReadItem reads what AppendItem wrote, and returns the bytes after it.
func ReadItem(b []byte) (Item, []byte, error) { return new(ItemReader).Read(b) }

// An ItemReader reads items that will be dropped together. They share blocks of memory, which saves allocations.
type ItemReader struct {
	reader Reader
	text   xslices.TextSlab
}

// Read is ReadItem.
func (ir *ItemReader) Read(b []byte) (Item, []byte, error) {
	r := &ir.reader
	r.Rest, r.Err, r.copied = b, nil, ir.text.Copy(b)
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
	// Reveal gives back the text that a Mask took out for a Reference.
	Reveal func(name string, form int) (string, error)
	// copied, if set, ends with Rest. Strings are then parts of it, and cost no allocation each.
	copied    string
	listRoom  xslices.Slab[any]
	fieldRoom xslices.Slab[Field]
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
		r.Fail(ErrDamaged)
		return 0
	}
	r.Rest = r.Rest[size:]
	return int(n)
}

// Count reads, as binary.AppendUvarint wrote it, the number of things that follow.
func (r *Reader) Count() int {
	n, size := binary.Uvarint(r.Rest)
	if size <= 0 || n > uint64(len(r.Rest)-size) {
		r.Fail(ErrDamaged)
		return 0
	}
	r.Rest = r.Rest[size:]
	return int(n)
}

// Take reads a fixed number of bytes.
func (r *Reader) Take(n int) string {
	if n > len(r.Rest) {
		r.Fail(ErrDamaged)
		return string(make([]byte, n))
	}
	taken := r.Rest[:n]
	if r.Rest = r.Rest[n:]; r.copied == "" {
		return string(taken)
	}
	end := len(r.copied) - len(r.Rest)
	return r.copied[end-n : end]
}

func (r *Reader) tag() byte {
	if len(r.Rest) == 0 {
		r.Fail(ErrDamaged)
		return tagNull
	}
	tag := r.Rest[0]
	r.Rest = r.Rest[1:]
	return tag
}

func (r *Reader) bytes() string { return r.Take(r.Count()) }

// Text reads a value that must be a string.
func (r *Reader) Text() string { return r.text(r.tag()) }

func (r *Reader) text(tag byte) string {
	switch tag {
	case tagString:
		return r.bytes()
	case tagMasked:
		return r.masked()
	}
	r.Fail(ErrDamaged)
	return ""
}

// Value reads one value.
func (r *Reader) Value() any { return r.value(0) }

func (r *Reader) value(depth int) any {
	if depth > maxStoredDepth {
		r.Fail(errTooDeep)
	}
	switch tag := r.tag(); tag {
	case tagNull:
		return nil
	case tagFalse, tagTrue:
		return tag == tagTrue
	case tagInt:
		return r.Int()
	case tagFloat:
		return math.Float64frombits(binary.BigEndian.Uint64([]byte(r.Take(8))))
	case tagDecimal:
		digits := r.bytes()
		if isPlainDecimal(digits) {
			return Decimal{digits}
		}
		d, err := ParseDecimal(digits)
		if err != nil {
			r.Fail(ErrDamaged)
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
	seconds, nanos, offset := int64(r.Int()), int64(r.Int()), r.Int()
	t := time.Unix(seconds, nanos)
	if nanos >= int64(time.Second) {
		return t.In(NoZone)
	}
	if offset == 0 {
		return t.UTC()
	}
	return t.In(time.FixedZone("", offset))
}

// maxPrealloc keeps a damaged count from reserving memory at every level.
const maxPrealloc = 64

func (r *Reader) list(depth int) []any {
	n := r.Count()
	list := r.listRoom.Make(min(n, maxPrealloc))
	for ; n > 0 && r.Err == nil; n-- {
		list = append(list, r.value(depth+1))
	}
	return list
}

func (r *Reader) fields(depth int) []Field {
	n := r.Count()
	fields := r.fieldRoom.Make(min(n, maxPrealloc))
	for ; n > 0 && r.Err == nil; n-- {
		fields = append(fields, Field{r.Text(), r.value(depth + 1)})
	}
	return fields
}
