package value

import (
	"reflect"
	"strings"
	"testing"
)

func TestItemReaderLeavesEarlierItemsAlone(t *testing.T) {
	var reader ItemReader
	var want, got []Item
	var stored []byte
	for i := range 500 {
		text := strings.Repeat(string(rune('a'+i%26)), i*i%9000)
		item := Item{Name: "book", Fields: []Field{{"id", i}, {"list", []any{text, []any{}, Object{{"n", i}}}}}}
		stored = AppendItem(stored[:0], item)
		if _, _, err := reader.Read(stored[:len(stored)-1]); err == nil {
			t.Fatalf("item %d was read though cut short", i)
		}
		read, _, err := reader.Read(stored)
		if err != nil {
			t.Fatal(err)
		}
		want, got = append(want, item), append(got, read)
	}
	if !reflect.DeepEqual(got, want) {
		t.Error("the items came back changed")
	}
}
