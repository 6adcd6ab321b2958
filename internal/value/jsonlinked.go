package value

import "iter"

// ReadLinkedData is ReadJSON for a text in which, as in JSON-LD, one value and a list of one mean the same.
func ReadLinkedData(data []byte) (JSON, error) {
	j, err := ReadJSON(data)
	if err == nil {
		j.text.linked = true
	}
	return j, err
}

// IsLinkedData reports whether the value came from ReadLinkedData.
func (j JSON) IsLinkedData() bool { return j.text.linked }

// Properties yields the names and values of an object.
func (j JSON) Properties() iter.Seq2[string, JSON] {
	return func(yield func(string, JSON) bool) {
		var few [fewNames]JSON
		for _, key := range j.keys(few[:0]) {
			if !yield(key.string(), key.inner()) {
				return
			}
		}
	}
}
