package eval

import "testing"

func TestFromBase64TakesEitherAlphabetAndNoPadding(t *testing.T) {
	for text, want := range map[string]any{"YT8+Pw==": "a?>?", "YT8-Pw": "a?>?", "YT8+\nPw==\n": "a?>?", "a*b": nil} {
		if got, err := fromBase64([]any{text}); got != want || (err != nil) != (want == nil) {
			t.Errorf("%q gives %v, %v", text, got, err)
		}
	}
}
