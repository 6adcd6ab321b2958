package textfile

import (
	"strings"
	"testing"
)

func TestDecode(t *testing.T) {
	long := strings.Repeat("茶", 5000)
	for data, want := range map[string]string{
		"": "", "a": "a", long: long, "\uFEFF" + long: long, "caf\xE9": "caf\xE9", "\uFEFFcaf\xE9": "caf\xE9",
		"\xFF\xFE\x36\x83": "茶", "\xFE\xFF\x83\x36": "茶", "\xFF\xFE\x36\x83a": "茶\uFFFD",
	} {
		if got := string(Decode([]byte(data))); got != want {
			t.Errorf("%.20q gives %.20q, want %.20q", data, got, want)
		}
	}
}
