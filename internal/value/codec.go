package value

import (
	"encoding/binary"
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

// AppendValue adds a value's binary form to b. The form keeps types, and equal
// values have equal forms, so it is fit for fingerprints.
func AppendValue(b []byte, v any) []byte { return Mask(nil).AppendValue(b, v) }

// AppendItem adds an item's binary form to b.
func AppendItem(b []byte, it Item) []byte {
	return encoder{keepsNoZone: true}.appendFields(appendBytes(b, it.Name), it.Fields)
}

// AppendValue is the function of that name, with references in place of env values.
func (m Mask) AppendValue(b []byte, v any) []byte { return encoder{Mask: m}.appendValue(b, v) }

// AppendStored is AppendValue for a value that will be read back. Like AppendItem,
// it tells a time in NoZone from one in UTC, which a fingerprint does not.
func (m Mask) AppendStored(b []byte, v any) []byte {
	return encoder{Mask: m, keepsNoZone: true}.appendValue(b, v)
}

type encoder struct {
	Mask
	keepsNoZone bool
}

func (m encoder) appendValue(b []byte, v any) []byte {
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
		seconds, nanos := v.Unix(), int64(v.Nanosecond())
		if m.keepsNoZone && v.Location() == NoZone {
			// A whole second among the nanoseconds marks it. To a reader that does
			// not know the mark, as in a fleet being upgraded, it is the same time in UTC.
			seconds, nanos = seconds-1, nanos+int64(time.Second)
		}
		b = binary.AppendVarint(append(b, tagTime), seconds)
		return binary.AppendVarint(binary.AppendVarint(b, nanos), int64(offset))
	case time.Duration:
		return binary.AppendVarint(append(b, tagDuration), int64(v))
	case []any:
		b = binary.AppendUvarint(append(b, tagList), uint64(len(v)))
		for _, element := range v {
			b = m.appendValue(b, element)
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

func (m encoder) appendFields(b []byte, fields []Field) []byte {
	b = binary.AppendUvarint(b, uint64(len(fields)))
	for _, f := range fields {
		b = m.appendValue(m.AppendString(b, f.Name), f.Value)
	}
	return b
}

func appendBytes(b []byte, s string) []byte {
	return append(binary.AppendUvarint(b, uint64(len(s))), s...)
}
