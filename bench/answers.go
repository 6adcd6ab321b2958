package main

import (
	"encoding/json"
	"errors"
	"fmt"
	"hash/maphash"
	"io"
	"math/big"
	"os"
)

// row is parsed JSON whose numbers are json.Number.
type row = map[string]any

// rows can be read any number of times.
type rows func(each func(row)) error

func inFile(path string) rows {
	return func(each func(row)) error {
		file, err := os.Open(path)
		if err != nil {
			return err
		}
		defer file.Close()
		return decodeRows(file, each)
	}
}

func decodeRows(r io.Reader, each func(row)) error {
	decoder := json.NewDecoder(r)
	decoder.UseNumber()
	for {
		var next row
		if err := decoder.Decode(&next); errors.Is(err, io.EOF) {
			return nil
		} else if err != nil {
			return err
		}
		each(next)
	}
}

// only keeps some of each row's fields.
func (all rows) only(fields []string) rows {
	return func(each func(row)) error {
		return all(func(whole row) {
			part := row{}
			for _, name := range fields {
				part[name] = whole[name]
			}
			each(part)
		})
	}
}

// digest stands for a multiset of rows, in constant memory.
type digest struct {
	count int
	sum   uint64
}

var digestSeed = maphash.MakeSeed()

func (all rows) digest() (d digest, err error) {
	err = all(func(r row) {
		d.count++
		d.sum += maphash.String(digestSeed, canonical(r))
	})
	return d, err
}

// canonical is the same for rows that differ only in the order of keys, or as 1.50 does from 1.5.
func canonical(r row) string {
	text, _ := json.Marshal(shortest(r)) // what was JSON can be JSON again
	return string(text)
}

// shortest rewrites the numbers in v with no needless digit.
func shortest(v any) any {
	switch v := v.(type) {
	case row:
		for key := range v {
			v[key] = shortest(v[key])
		}
	case []any:
		for i := range v {
			v[i] = shortest(v[i])
		}
	case json.Number:
		if exact, ok := new(big.Rat).SetString(v.String()); ok {
			digits, _ := exact.FloatPrec()
			return json.Number(exact.FloatString(digits))
		}
	}
	return v
}

// answers are the rows that a crawl must give, each as often, in any order.
type answers struct {
	rows rows
	digest
}

func newAnswers(right rows) (answers, error) {
	d, err := right.digest()
	if err == nil && d.count == 0 {
		err = errors.New("there are none")
	}
	if err != nil {
		return answers{}, fmt.Errorf("reading the answers: %w", err)
	}
	return answers{right, d}, nil
}

func (a answers) check(got rows) error {
	d, err := got.digest()
	if err != nil || d == a.digest {
		return err
	}
	surplus := map[string]int{}
	err = errors.Join(got(func(r row) { surplus[canonical(r)]++ }), a.rows(func(r row) { surplus[canonical(r)]-- }))
	missing, extra := "none", "none"
	for text, n := range surplus {
		switch {
		case n < 0 && (missing == "none" || text < missing):
			missing = text
		case n > 0 && (extra == "none" || text < extra):
			extra = text
		}
	}
	return errors.Join(fmt.Errorf("wrong rows: got %d, want %d\nfirst missing: %s\nfirst extra:   %s", d.count, a.count, missing, extra), err)
}
