package value

import (
	"fmt"
	"strings"
	"testing"
)

func TestValuesOutliveTheirText(t *testing.T) {
	var texts []string
	var values []any
	for n := range 300 {
		text := fmt.Sprintf(`[%s{"n":%d.50},[]]`, strings.Repeat(fmt.Sprintf(`["é%d","a\nb"],`, n), n*7%50), n+1)
		data := []byte(text)
		j, err := ReadJSON(data)
		if err != nil {
			t.Fatal(err)
		}
		texts, values = append(texts, text), append(values, j.Value())
		j.Close()
		j.Close()
		clear(data)
	}
	for i, v := range values {
		if got := Text(v); got != texts[i] {
			t.Fatalf("got %s, want %s", got, texts[i])
		}
	}
}
