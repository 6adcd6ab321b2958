package changes

import (
	"encoding/binary"
	"errors"
	"fmt"
	"slices"
	"strings"

	"crawlrun/internal/value"
)

// A change is one or more of the values of _change. The numbers are stored.
type change int

const (
	isNew change = 1 << iota
	isChanged
	isGone
)

var changeNames = map[change]string{isNew: "new", isChanged: "changed", isGone: "gone"}

// A row is the stored form of an item's fields, or empty for none. Most are only ever compared as bytes.
type row string

func rowOf(fields value.Object) row { return row(value.AppendItem(nil, value.Item{Fields: fields})) }

func (r row) fields() (value.Object, error) {
	if r == "" {
		return nil, nil
	}
	item, _, err := value.ReadItem([]byte(r))
	return item.Fields, err
}

// A record is what is remembered of one key for one sink.
type record struct {
	// seen is the row as of the run seenIn. told is what the sink knows, which is nothing before
	// the key is new and after it is gone. It equals seen unless their compared fields differ.
	seen, told row
	seenIn     string
	// definitions has a tag for each of the latest definitions under which the key was seen.
	definitions string
	// gone says that the sink was told so. The record stays until a later run, for this one's counts.
	gone bool
	// news is what the run toldIn has told. For a Deferred sink, prior is told as it was before that.
	toldIn string
	news   change
	prior  row
	// reports counts the Reports that had a row for the key, so that no two of their entries share an ID.
	reports int
}

const (
	recordFormat = 1

	tagSize         = 8
	keptDefinitions = 4
)

// The flags of a stored record.
const (
	toldAsSeen = 1 << iota
	goneFlag
)

func (r *record) bytes() []byte {
	flags, told := 0, r.told
	if told == r.seen {
		flags, told = toldAsSeen, ""
	}
	if r.gone {
		flags |= goneFlag
	}
	b := make([]byte, 0, 80+len(r.seen)+len(told)+len(r.prior))
	for _, n := range [...]int{recordFormat, flags, int(r.news), r.reports} {
		b = binary.AppendVarint(b, int64(n))
	}
	for _, text := range [...]string{r.seenIn, r.toldIn, r.definitions, string(r.seen), string(told), string(r.prior)} {
		b = append(binary.AppendUvarint(b, uint64(len(text))), text...)
	}
	return b
}

// readRecord gives the zero record for no bytes.
func readRecord(b []byte) (*record, error) {
	r, in := new(record), value.Reader{Rest: b}
	if len(b) == 0 {
		return r, nil
	}
	if in.Int() != recordFormat {
		in.Fail(errors.New("another version of crawlrun wrote it"))
	}
	text := func() string { return in.Take(in.Count()) }
	flags := in.Int()
	r.gone, r.news, r.reports = flags&goneFlag != 0, change(in.Int()), in.Int()
	r.seenIn, r.toldIn, r.definitions = text(), text(), text()
	if r.seen, r.told, r.prior = row(text()), row(text()), row(text()); flags&toldAsSeen != 0 {
		r.told = r.seen
	}
	if in.Err != nil {
		return nil, fmt.Errorf("what `changes` remembers cannot be read: %w; `crawlrun reset --seen` forgets it", in.Err)
	}
	return r, nil
}

func tagOf(definition string) string { return (definition + "--------")[:tagSize] }

func (r *record) wasSeenUnder(definition string) bool {
	return strings.Contains(r.definitions, tagOf(definition))
}

// see notes an item. Fields that its parser does not have keep the values that another gave them.
func (r *record) see(k *Kind, item value.Item, run, definition string) error {
	fields := value.Object(item.Fields)
	if !slices.EqualFunc(fields, k.columns, func(f value.Field, name string) bool { return f.Name == name }) {
		last, err := r.seen.fields()
		if err != nil {
			return err
		}
		if r.gone {
			last = nil
		}
		fields = pick(slices.Concat(fields, last), k.columns)
	}
	if r.toldIn != run {
		r.toldIn, r.news, r.prior = "", 0, ""
	}
	r.seen, r.seenIn, r.gone = rowOf(fields), run, false
	if tag := tagOf(definition); !strings.HasSuffix(r.definitions, tag) {
		all := strings.Replace(r.definitions, tag, "", 1) + tag
		r.definitions = all[max(0, len(all)-keptDefinitions*tagSize):]
	}
	return nil
}

// tell notes that the sink has been given a row.
func (r *record) tell(f *Feed, run string, what change, now row) {
	if r.toldIn != run {
		if r.toldIn, r.news, r.prior = run, 0, ""; f.Deferred {
			r.prior = r.told
		}
	}
	if r.news, r.told = r.news|what, now; what == isGone {
		r.told, r.gone = "", true
	}
}
