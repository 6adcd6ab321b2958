package value

import (
	"encoding/binary"
	"strings"
)

// Reference stands for Text, which is one spelling (the Form) of the value of
// the environment variable Name.
type Reference struct {
	Name string
	Form int
	Text string
}

// Mask writes values for the queue, with a reference wherever text holds an env
// value. References lie outside the text, so no site can forge one. A Reader
// puts back the values of its own environment. The nil Mask hides nothing.
type Mask []Reference

// AppendString is AppendValue for a string.
func (m Mask) AppendString(b []byte, s string) []byte {
	for i, ref := range m {
		if !strings.Contains(s, ref.Text) {
			continue
		}
		pieces := strings.Split(s, ref.Text)
		b = append(appendBytes(append(b, tagMasked), ref.Name), byte(ref.Form))
		b = binary.AppendUvarint(b, uint64(len(pieces)))
		for _, piece := range pieces {
			b = m[i+1:].AppendString(b, piece)
		}
		return b
	}
	return appendBytes(append(b, tagString), s)
}

func (r *Reader) masked() string {
	name, form := r.bytes(), int(r.Take(1)[0])
	if r.Err != nil || r.Reveal == nil {
		r.Fail(ErrDamaged)
		return ""
	}
	text, err := r.Reveal(name, form)
	if err != nil {
		r.Fail(err)
		return ""
	}
	var pieces []string
	for n := r.Count(); n > 0 && r.Err == nil; n-- {
		pieces = append(pieces, r.Text())
	}
	return strings.Join(pieces, text)
}
