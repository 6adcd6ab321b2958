package seed

import (
	"encoding/json"
	"errors"
	"fmt"
	"io"

	"crawlrun/internal/tabular"
)

// jsonList reads the elements of a JSON array one at a time, so that the file may be of any size.
type jsonList struct {
	file *fileReader
	// in is allowed another tabular.MaxRow bytes for each element.
	in      io.LimitedReader
	decoder *json.Decoder
	count   int
}

func newJSONList(f *fileReader, text io.Reader) (*jsonList, error) {
	l := &jsonList{file: f, in: io.LimitedReader{R: text, N: tabular.MaxRow}}
	l.decoder = json.NewDecoder(&l.in)
	_, err := l.decoder.Token()
	return l, err
}

func (l *jsonList) row() (Row, error) {
	if l.decoder == nil {
		return Row{}, io.EOF
	}
	l.in.N = tabular.MaxRow
	if !l.decoder.More() {
		return Row{}, l.end()
	}
	l.count++
	where := fmt.Sprintf("%s, element %d", l.file.name, l.count)
	var element json.RawMessage
	if err := l.decoder.Decode(&element); l.in.N == 0 && err != nil {
		return Row{}, fmt.Errorf("%s: it is longer than %d MB", where, tabular.MaxRow>>20)
	} else if errors.Is(err, io.EOF) {
		return Row{}, fmt.Errorf("%s: the JSON is cut off", where)
	} else if err != nil {
		return Row{}, fmt.Errorf("%s: the JSON is not valid (%w)", where, err)
	}
	if element[0] == '"' && l.file.readsOnlyURL() {
		return jsonRow(`{"`+urlColumn+`":`+string(element)+"}", where, l.file.columns), nil
	}
	return jsonRow(string(element), where, l.file.columns), nil
}

// end gives io.EOF if the array is closed and nothing follows it.
func (l *jsonList) end() error {
	if _, err := l.decoder.Token(); err != nil {
		return fmt.Errorf("%s: the JSON array is not closed after element %d", l.file.name, l.count)
	}
	l.in.N = tabular.MaxRow
	rest, err := io.ReadAll(io.MultiReader(l.decoder.Buffered(), &l.in))
	if err != nil {
		return fmt.Errorf("%s: %w", l.file.name, err)
	}
	if l.in.N == 0 || !tabular.IsFiller(tabular.Trim(string(rest))) {
		return fmt.Errorf("%s: more text follows the JSON array; a start file is one array, or has one JSON object on each line", l.file.name)
	}
	l.decoder = nil
	return io.EOF
}
